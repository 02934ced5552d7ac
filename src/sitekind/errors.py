"""What sitekind raises. Each message says what was wrong and what to do."""


class SitekindError(Exception):
    """The base of all the others."""


class InputError(SitekindError, ValueError):
    """A file, column or option cannot be used as given."""


class OutputError(SitekindError):
    """The result cannot be written. Whatever was at the path is still there."""


class ModelError(SitekindError):
    """A model folder is missing, damaged or newer than this version of sitekind."""
