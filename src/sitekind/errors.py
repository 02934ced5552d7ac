"""What sitekind raises. Each message says what was wrong and what to do."""


class SitekindError(Exception):
    """The base of all the others."""


class InputError(SitekindError, ValueError):
    """A file, column or option cannot be used as given."""


class OutputError(SitekindError):
    """The result cannot be written. Whatever was at the path is still there."""


class ModelError(SitekindError):
    """A model folder is missing, damaged or newer than this version of sitekind."""


class MissingExtraError(SitekindError, ImportError):
    """An optional part of sitekind is not installed."""


def printable(text: str) -> str:
    """Without the control characters that a terminal would take for commands."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
