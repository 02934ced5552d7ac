"""Labels and tags as people write them."""

from collections.abc import Sequence

import polars as pl

from sitekind.errors import InputError

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,\[\]][^,\[\]]*"""


def as_cells(column: pl.Series) -> pl.Series:
    """Single values of any type as text. A blank one is null, and the number 1.0 is `1`."""
    if column.dtype in (pl.List, pl.Array):
        column = column.cast(pl.List(pl.String)).list.join(" ")
    elif column.dtype.is_nested():
        raise InputError(f"The column {column.name} holds records, and not plain values.")
    elif column.dtype.is_float():
        column = column.fill_nan(None)
    cells = column.cast(pl.String).str.replace(r"^(-?\d+)\.0$", "$1")
    return cells.set(~cells.str.contains(r"\S").fill_null(False), None)


def folded(values: pl.Series) -> pl.Series:
    """What is left when letter case and spacing do not count."""
    plain = values.str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace_all(r"\s+", " ").str.strip_chars()


def has_several(column: pl.Series) -> bool:
    """Whether any row holds a list of more than one label."""
    return _is_listed(column) and bool((as_lists(column).list.len() > 1).any())


def as_labels(column: pl.Series) -> pl.Series:
    """Each row's one label, which may stand alone in a list."""
    if has_several(column):
        raise InputError(f"The column {column.name} has several labels in a row, as only tags may.")
    labels = as_lists(column).list.first() if _is_listed(column) else as_cells(column)
    return labels.str.normalize("NFC")


def as_lists(column: pl.Series, separator: str | None = None) -> pl.Series:
    """Each row's tags, from lists, or from text such as `a|b`, `a, b` or `["a", "b"]`."""
    if column.dtype not in (pl.List, pl.Array):
        cells = as_cells(column)
        if separator is None and _is_bracketed(cells):
            inner = pl.element().str.replace(r"""^'(.*)'$|^"(.*)"$""", "$1$2")
            unescaped = ('"' + inner + '"').str.json_path_match("$").fill_null(inner)
            column = cells.str.extract_all(_QUOTED).list.eval(unescaped)
        else:
            marks = (mark for mark in "|;," if cells.str.contains(mark, literal=True).any())
            column = cells.str.split(separator or next(marks, "|"))
    tag = pl.element().str.strip_chars().str.normalize("NFC")
    tags = column.cast(pl.List(pl.String)).list.eval(tag.filter(tag != ""))
    return tags.list.unique(maintain_order=True).fill_null([])


def _is_listed(column: pl.Series) -> bool:
    return column.dtype in (pl.List, pl.Array) or _is_bracketed(as_cells(column))


def _is_bracketed(cells: pl.Series) -> bool:
    return cells.count() > 0 and cells.str.contains(r"(?s)^\s*\[.*\]\s*$").all()


def distinct(column: pl.Series) -> pl.DataFrame:
    """Each `label` of a column of labels or lists, commonest first, with its `rows`."""
    labels = (column.explode() if column.dtype == pl.List else column).drop_nulls().alias("label")
    return labels.value_counts(name="rows").sort("rows", "label", descending=[True, False])


def spelled_like(column: pl.Series, other: pl.Series) -> pl.Series:
    """Labels in the spelling that is commonest in another column, or in their own."""
    return respelled(column, distinct(other)["label"].to_list())


def respelled(column: pl.Series, labels: Sequence[str]) -> pl.Series:
    """Labels or lists of them, each spelled as the first of `labels` that differs only in form."""
    known = pl.Series(labels, dtype=pl.String)
    spellings = dict(zip(folded(known).reverse(), known.reverse(), strict=True))
    given = distinct(column)["label"]
    new = folded(given).replace_strict(spellings, default=given, return_dtype=pl.String)
    if column.dtype != pl.List:
        return column.replace(given, new)
    return column.list.eval(pl.element().replace(given, new)).list.unique(maintain_order=True)
