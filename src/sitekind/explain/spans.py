"""An explanation, and its forms in a table and on a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from sitekind.errors import printable

_SHOWN = 12  # spans in a terminal's cell
_NOTABLE = 0.2  # of the largest importance, to be highlighted


@dataclass(frozen=True, slots=True)
class Span:
    """A word or another part of the input, which is `text[start:end]` of its `column`."""

    column: str
    start: int
    end: int
    text: str
    importance: float
    """How far the answer's log-odds fall without it. Below 0, it speaks against the answer."""


Explanation = tuple[Span, ...]
"""In the order of the input."""

_TYPES = {str: pl.String, int: pl.Int32, float: pl.Float64}
SPANS = pl.List(pl.Struct({each.name: _TYPES[each.type] for each in fields(Span)}))  # type: ignore[index]


def reason_of(spans: Explanation) -> str | None:
    """The text that speaks most for the answer."""
    best = max(spans, key=lambda span: span.importance, default=None)
    return best.text if best and best.importance > 0 else None


def as_columns(explanations: Sequence[Explanation]) -> list[pl.Series]:
    """`reason` and `explanation`."""
    names = [each.name for each in fields(Span)]
    cells = [[{name: getattr(s, name) for name in names} for s in each] for each in explanations]
    return [
        pl.Series("reason", map(reason_of, explanations), pl.String),
        pl.Series("explanation", cells, SPANS),
    ]


def highlighted(spans: Iterable[Mapping[str, Any]], colour: bool) -> str:
    """The weightiest spans in order: in green and red, or else with their importances."""
    spans = list(spans)
    sizes = [abs(span["importance"]) for span in spans]
    shown = []
    for at in sorted(sorted(range(len(spans)), key=lambda at: -sizes[at])[:_SHOWN]):
        text, importance = printable(spans[at]["text"][:40]), spans[at]["importance"]
        if sizes[at] > _NOTABLE * max(sizes):
            style = f"{int(sizes[at] > max(sizes) / 2)};{32 if importance > 0 else 31}"
            text = f"\x1b[{style}m{text}\x1b[0m" if colour else f"{text}({importance:+.1f})"
        shown.append(text)
    return " ".join(shown) or "-"
