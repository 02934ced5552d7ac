"""Options that are declared once, as a dataclass's fields, for Python and the command line."""

import difflib
from collections.abc import Mapping
from dataclasses import field
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from sitekind.errors import InputError

Options = TypeVar("Options")

_COUNTS = (1, 100_000_000)


def option(meaning: str, default: Any = None, **more: Any) -> Any:
    """A field with its line of help.

    A whole number is a count, and any other number a share, unless `within` gives its range.
    """
    return field(default=default, metadata={"help": meaning, **more})


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def item_type(annotation: Any) -> Any:
    """`int` for `int`, `int | None` and `Sequence[int]`."""
    return next(iter(get_args(annotation)), annotation)


def build(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """The options, or an error that names the one that does not exist."""
    known = _declared(kind)
    for name in given.keys() - known:
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
        raise InputError(f'There is no option "{name}". Did you mean "{nearest}"?')
    return kind(**given)


def apart(kind: type[Options], given: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    """A step's own options, and the others."""
    own = _declared(kind)
    others = {name: value for name, value in given.items() if name not in own}
    return kind(**{name: value for name, value in given.items() if name in own}), others


def check(options: Any) -> None:
    """Stop at a number of the wrong kind or size. NumPy's numbers become Python's."""
    for name, each in _declared(type(options)).items():
        value = getattr(options, name)
        if value is each.default or (kind := item_type(each.type)) not in (int, float):
            continue
        low, high = each.metadata.get("within", _COUNTS if kind is int else (0, 1))
        for number in value if isinstance(each.default, tuple) else [value]:
            if (
                not isinstance(number, Integral if kind is int else Real)
                or not low <= number <= high
            ):
                noun = "a whole number" if kind is int else "a number"
                raise InputError(
                    f"{flag_of(name)} takes {noun} from {low:,} to {high:,}, not {number!r}."
                )
        plain = tuple(map(kind, value)) if isinstance(value, tuple) else kind(value)
        object.__setattr__(options, name, plain)


def _declared(kind: Any) -> dict[str, Any]:
    return dict(kind.__dataclass_fields__)
