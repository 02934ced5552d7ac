"""Values as the cells of a spreadsheet, in which text stays text."""

import polars as pl

LIST_SEPARATOR = "|"
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?$"


def is_risky(column: pl.Series) -> bool:
    """Whether `inert` might change any cell, which is far quicker to tell than to do."""
    return column.dtype == pl.String and column.str.contains(_FORMULA).any()


def inert(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)


def as_written(cells: pl.Series) -> pl.Series:
    """Cells of a file that sitekind wrote, without the apostrophes that it added."""
    return cells.str.replace(f"^'({_FORMULA[1:]})", "$1")


def flat(batch: pl.DataFrame) -> pl.DataFrame:
    """The batch with only what a spreadsheet cell can hold."""
    columns = []
    for name, dtype in batch.schema.items():
        column = pl.col(name)
        if dtype == pl.List(pl.String):
            column = column.list.join(LIST_SEPARATOR).replace("", None)
        elif dtype.is_nested():
            encoded = pl.struct(column.alias("v")).struct.json_encode()
            column = pl.when(column.is_not_null()).then(encoded.str.slice(5).str.head(-1))
        elif dtype == pl.Binary:
            column = column.bin.encode("hex")
        elif dtype == pl.Duration:
            column = column.dt.to_string()
        elif dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        columns.append(column.alias(name))
    return batch.select(columns)
