"""Numbers as people and spreadsheets write them."""

import polars as pl

from sitekind.errors import InputError
from sitekind.texts.labels import as_cells

_MISSING = r"(?i)^(?:|[-?.]|#?n/?a|nan|null|none|\\N)$"
_DECORATION = r"[\s'’%\p{Sc}]"
_FORM = r"^[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:{0}\d{{3}})+)(?:{1}\d*)?|{1}\d+)(?:[eE][+-]?\d+)?$"
_LARGEST = 1e30


def is_numeric(column: pl.Series) -> bool:
    """Whether nearly all the values are numbers, so that the others must be mistakes."""
    if column.dtype.is_numeric():
        return True
    cells = _cells(column).drop_nulls()
    numbers = _read(cells, ",", ".").fill_null(_read(cells, ".", ","))
    return numbers.count() > 0.9 * len(cells)


def as_numbers(column: pl.Series) -> pl.Series:
    """The values as floats, with a decimal point or comma, whichever the column shows it has."""
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64)
    else:
        cells = _cells(column)
        with_point, with_comma = _read(cells, ",", "."), _read(cells, ".", ",")
        numbers = max(with_point, with_comma, key=pl.Series.count)
        if len(bad := column.filter(numbers.is_null() & cells.is_not_null())):
            raise InputError(
                f'"{bad[0]}" in the column {column.name} is not a number. Correct or empty it, or '
                f"train with --category {column.name}."
            )
        unclear = column.filter(cells.str.contains(",") & (with_point != with_comma))
        if with_point.count() == with_comma.count() and len(unclear):
            raise InputError(
                f'The comma of "{unclear[0]}" in the column {column.name} could mark thousands or '
                "decimals. Save the numbers with a decimal point and no other mark."
            )
    return numbers.fill_nan(None).clip(-_LARGEST, _LARGEST)


def _cells(column: pl.Series) -> pl.Series:
    cells = as_cells(column).str.normalize("NFKC")
    cells = cells.str.replace_all(_DECORATION, "").str.replace("−", "-")
    return cells.set(cells.str.contains(_MISSING).fill_null(False), None)


def _read(cells: pl.Series, thousands: str, decimal: str) -> pl.Series:
    fits = cells.str.contains(_FORM.format(f"[{thousands}]", f"[{decimal}]")).fill_null(False)
    plain = cells.str.replace_all(thousands, "", literal=True).str.replace(",", ".", literal=True)
    return plain.set(~fits, None).cast(pl.Float64, strict=False)
