"""Finding the header and the wanted columns in the first rows of a table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from sitekind.errors import InputError

SAMPLE_ROWS = 1000
_TITLE_ROWS = 20

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Wanted:
    """The column that a command reads."""

    noun: str
    """What it holds, for messages."""
    fits: Callable[[str], bool]
    """Whether a cell looks like one of its values."""
    titles: re.Pattern[str]
    """What people call it in a header."""
    column: str | None = None
    """Its name, if the user gave one."""

    def is_title(self, cell: str) -> bool:
        return self.is_named(cell) or bool(self.titles.fullmatch(cell.strip().casefold()))

    def is_named(self, cell: str) -> bool:
        return self.column is not None and _folded(cell) == _folded(self.column)


@dataclass(frozen=True)
class Named:
    """Columns that a command reads by their titles, as any value could stand in them."""

    columns: Sequence[str]
    or_list: bool = False
    """Whether a file with none of the titles may be a plain list of texts."""
    noun = "these columns"

    def fits(self, cell: str) -> bool:
        return has_column(cell, self.columns)

    def titles_in(self, rows: Rows) -> list[int]:
        """How many of the titles each of the first rows has."""
        return [len(set(map(_folded, filter(self.fits, row)))) for row in rows[:_TITLE_ROWS]]


def find_header(rows: Rows, wanted: Wanted | Named) -> int | None:
    """Which row is the header, if any is. Rows above it are a title, and not data."""
    if isinstance(wanted, Named):
        return _named_header(rows, wanted)
    first_value = next(
        (at for at, row in enumerate(rows) if any(map(wanted.fits, row))),
        min(len(rows), _TITLE_ROWS),
    )
    above = rows[:first_value]
    # A column may be named like one of its values, so a given name is sought a row further.
    for at, row in enumerate(rows[: first_value + 1]):
        if any(map(wanted.is_named, row)) and _filled(row) >= min(2, max(map(_filled, rows))):
            return at
    if _has_dotted_titles(rows[first_value:], wanted):
        return first_value
    if not above:
        return None
    if max(map(_filled, rows)) <= 1:
        # In a plain list any odd line could be a bad value, which deserves its row.
        titled = (at for at, row in enumerate(above) if any(map(wanted.is_title, row)))
        return max(titled, default=None)

    def likeness(at: int) -> tuple[bool, int]:
        words = [cell for cell in rows[at] if _has_words(cell)]
        return len(words) > 1 and any(map(wanted.is_title, words)), len(words)

    header = max(range(len(above)), key=likeness)
    if any(map(wanted.is_title, rows[header])) or first_value == len(rows):
        return header
    # With no telling title, it takes a word above the first value to be a header.
    place = next((at for at, cell in enumerate(rows[first_value]) if wanted.fits(cell)), 0)
    worded = any(map(_has_words, rows[header][place : place + 1]))
    return header if worded and _filled(rows[header]) > 1 else None


def _named_header(rows: Rows, wanted: Named) -> int | None:
    filled = [_filled(row) for row in rows[:_TITLE_ROWS]]
    counts = wanted.titles_in(rows)
    if max(filled, default=0) <= 1:  # in a list, a line above a title could be a text too
        return next((at if counts[at] else None for at, cells in enumerate(filled) if cells), None)
    if any(counts):
        return max(range(len(counts)), key=lambda at: (counts[at], filled[at] > 1))
    if all(re.fullmatch(r"column_\d+", column) for column in wanted.columns):
        return None
    return next(at for at, cells in enumerate(filled) if cells > max(1, max(filled) // 2))


def _has_dotted_titles(rows: Rows, wanted: Wanted) -> bool:
    """Titles such as `company.name` pass for values, but have no values beneath them."""
    if len(rows) < 2 or _filled(rows[0]) < 2:
        return False
    return (
        any(wanted.is_title(cell.rpartition(".")[2]) for cell in rows[0])
        and any(
            wanted.fits(cell) and not any(wanted.fits(row[at]) for row in rows[1:] if at < len(row))
            for at, cell in enumerate(rows[0])
        )
        and any(any(map(wanted.fits, row)) for row in rows[1:])
    )


def column_names(header: Sequence[str], width: int) -> list[str]:
    """A distinct name for each of `width` columns."""
    names: dict[str, None] = {}
    for at in range(width):
        given = header[at].strip() if at < len(header) else ""
        name = given or f"column_{at + 1}"
        while name in names:
            name = f"{name}_{at + 1}"
        names[name] = None
    return list(names)


def find_column(names: Sequence[str], rows: Rows, wanted: Wanted, label: str) -> str:
    """The column that the user named, or else the only one that fits."""
    listed = f"Its columns are: {', '.join(names)}. Use --column."
    if wanted.column is not None:
        return column_called(wanted.column, names, label, " Use --column.")
    if len(names) == 1:
        return names[0]
    shares = {}
    for at, name in enumerate(names):
        cells = [row[at] for row in rows if at < len(row) and row[at].strip()]
        shares[name] = sum(map(wanted.fits, cells)) / max(1, len(cells))
    fitting = (
        [name for name in names if shares[name] >= 0.5]
        or [name for name in names if shares[name] > 0]
        or list(filter(wanted.is_title, names))
    )
    if not fitting:
        raise InputError(f"{label} has no column of {wanted.noun}. {listed}")
    if len(fitting) > 1:
        raise InputError(f"{label} has {wanted.noun} in {' and in '.join(fitting)}. {listed}")
    return fitting[0]


def has_column(column: str, names: Sequence[str]) -> bool:
    """Whether any of the names is this one, in any letter case."""
    return _folded(column) in map(_folded, names)


def column_called(column: str, names: Sequence[str], label: str, advice: str = "") -> str:
    """The name that the user means, in any letter case."""
    alike = [name for name in names if _folded(name) == _folded(column)]
    if column not in names and len(alike) != 1:
        listed = ", ".join(name[:60] for name in names[:100])
        raise InputError(f'{label} has no column "{column}". Its columns are: {listed}.{advice}')
    return column if column in names else alike[0]


def without_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    """The rows that have more than white space in some cell."""
    empty = pl.all().cast(pl.String).str.strip_chars().fill_null("") == ""
    return table.filter(~pl.all_horizontal(empty))


def used_width(row: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)


def _folded(title: str) -> str:
    return " ".join(title.replace("_", " ").split()).casefold()


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_words(cell: str) -> bool:
    return any(map(str.isalpha, cell))
