"""Excel workbooks."""

import fnmatch
import io
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from sitekind.errors import InputError, OutputError
from sitekind.tables.layout import (
    SAMPLE_ROWS,
    Named,
    Wanted,
    column_names,
    find_header,
    without_empty_rows,
)

MAX_UNPACKED_BYTES = 2 << 30
MAX_CELLS = 100_000_000
MAX_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767


def read_xlsx(path: Path, sheet: str | None, wanted: Wanted | Named, label: str) -> pl.DataFrame:
    """The named sheet, or else the only one with wanted values. Numbers and dates stay so."""
    import fastexcel

    try:
        _check_size(path, label)
        book = fastexcel.read_excel(path.read_bytes())
        listed = f"Its sheets are: {', '.join(book.sheet_names)}. Use --sheet."
        samples = {}
        for name in book.sheet_names:
            if sheet is None or sheet.casefold() == name.casefold():
                top = book.load_sheet(
                    name, header_row=None, skip_rows=0, n_rows=SAMPLE_ROWS, dtypes="string"
                )
                samples[name] = top.to_polars().fill_null("").rows()
        if not samples:
            raise InputError(f'{label} has no sheet "{sheet}". {listed}')
        fitting = [
            name
            for name, rows in samples.items()
            if any(wanted.fits(cell) for row in rows for cell in row)
        ]
        if len(fitting) > 1:
            raise InputError(f"{label} has {wanted.noun} on several sheets. {listed}")
        name = (fitting or list(samples))[0]
        header = find_header(samples[name], wanted)
        start = 0 if header is None else header + 1
        body = book.load_sheet(name, header_row=None, skip_rows=start, schema_sample_rows=None)
        table = body.to_polars()
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError(f"{label} is not a readable xlsx workbook: {error}") from error
    titles = () if header is None else samples[name][header]
    table.columns = column_names(titles, table.width) if titles or table.width != 1 else ["input"]
    untitled = [name for at, name in enumerate(table.columns) if not any(titles[at : at + 1])]
    table = table.drop(name for name in untitled if not table[name].count())
    if not table.width:
        return pl.DataFrame(schema={"input": pl.String})
    return pl.DataFrame([_narrowed(column) for column in without_empty_rows(table)])


def _check_size(path: Path, label: str) -> None:
    """A sheet is read as a full grid, so one stray cell far out would ask for all the memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{label} unpacks to over 2 GB. Save it as CSV.")
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                head = sheet.read(4096)
                stated = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', head)
                # The stated size is quick to read, but counts cells that are only formatted.
                if stated and _grid_size(stated) <= MAX_CELLS:
                    continue
                filled = re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', head + sheet.read())
            if _grid_size(cell.group(1, 2) for cell in filled) > MAX_CELLS:
                raise InputError(
                    f"{label} has a sheet that spans over {MAX_CELLS:,} cells. "
                    "Delete any stray cell far from the table, or save it as CSV."
                )


def _grid_size(cells: Iterable[tuple[bytes, ...]]) -> int:
    width = height = 0
    for letters, number in cells:
        width = max(width, sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1])))
        height = max(height, int(number))
    return width * height


def _narrowed(column: pl.Series) -> pl.Series:
    """Excel holds every number as a float, and every date with a time."""
    if column.dtype not in (pl.Float64, pl.Datetime):
        return column
    narrow = column.cast(pl.Int64 if column.dtype.is_float() else pl.Date, strict=False)
    return narrow if narrow.cast(column.dtype).equals(column) else column


def write_xlsx(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Write one sheet in which text is always text, never a formula or a link."""
    import xlsxwriter

    options = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "use_zip64": True,
    }
    with xlsxwriter.Workbook(packed := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda _, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        written = 0
        for batch in batches:
            if written + len(batch) > MAX_ROWS:
                raise OutputError(f"An xlsx sheet holds {MAX_ROWS:,} rows. Write CSV or Parquet.")
            if not written:
                sheet.write_row(0, 0, batch.columns, book.add_format({"bold": True}))
            # Excel keeps 15 digits of a number, so longer identifiers go in as text.
            exact = [
                column.cast(pl.String)
                for column in batch
                if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any()
            ]
            for row in batch.with_columns(exact).iter_rows():
                written += 1
                if sheet.write_row(written, 0, row):
                    raise OutputError(
                        f"Row {written} does not fit xlsx, whose cells hold "
                        f"{MAX_CELL_LENGTH:,} characters. Write CSV or Parquet."
                    )
    file.write(packed.getbuffer())
