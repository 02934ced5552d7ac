"""CSV and TSV, and telling them from plain lists."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

import polars as pl

from sitekind.errors import InputError
from sitekind.tables.layout import (
    SAMPLE_ROWS,
    Named,
    Wanted,
    column_names,
    find_header,
    used_width,
    without_empty_rows,
)
from sitekind.tables.lists import COMMENT, texts_in, unquoted, values_in
from sitekind.tables.text import MAX_LINE_LENGTH

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_LIST = "\0"  # as a separator, it leaves each line one cell


def delimited_batches(
    blocks: Iterator[str], wanted: Wanted | Named, label: str
) -> Iterator[pl.DataFrame]:
    """Batches of text columns, at least one. A list with no header has one column, `input`."""
    head = next(blocks, "")
    if isinstance(wanted, Wanted):
        separator = _find_separator(head, wanted)
    elif (separator := _titled_separator(head, wanted, label)) == _LIST:
        return texts_in(head, blocks, wanted)
    rows, ends = _sample(head, separator)
    header = find_header(rows, wanted)
    titles = [] if header is None else rows[header]
    below = rows if header is None else rows[header + 1 :]
    # A rare longer row has a stray separator, and must not pass for the table's shape.
    widths = sorted(map(used_width, below))
    width = max(1, used_width(titles), *(widths[len(widths) // 2 :][:1] if titles else widths))
    width = max(width, min(len(titles), max(widths, default=0)))
    names = column_names(titles, width) if titles or width > 1 else ["input"]
    skipped = 0 if header is None else ends[header]
    body = chain([head.split("\n", skipped)[-1]], blocks)
    if separator == _LIST:
        return (values_in(block, names[0].strip('"')) for block in body)
    return _records(body, separator, names, label, skipped + 1)


def _sample(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows that hold something, and the line on which each ends."""
    lines: Iterator[str] = io.StringIO(head)
    if separator not in _SEPARATORS:
        lines = ("\n" if re.match(COMMENT, line) else line for line in lines)
    reader = _reader(lines, separator, strict=False)
    rows, ends = [], []
    with suppress(csv.Error):  # reading the table proper reports it, with its line
        for row in islice(filter(used_width, reader), SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _find_separator(head: str, wanted: Wanted) -> str:
    """The separator that brings out the most wanted values, and then the most even rows."""

    def merit(separator: str) -> tuple[float, float, int]:
        rows = _sample(head, separator)[0] if separator == _LIST or separator in head else []
        found = sum(any(map(wanted.fits, row)) for row in rows)
        if separator == _LIST:
            return found, 0.6 + any(wanted.is_title(row[0]) for row in rows[:1]), 1
        if separator == " ":  # any sentence has spaces, so they must do far better
            return (found - 1) * 0.6, 0, 0
        evenness, usual = _shape(rows)
        titled = any(len(row) > 1 and any(map(wanted.is_title, row)) for row in rows[:20])
        return found, evenness + titled, usual

    return max(_LIST + _SEPARATORS + " ", key=merit)


def _titled_separator(head: str, wanted: Named, label: str) -> str:
    """The separator that brings out the most titles, and then the most even rows."""
    first_line = head.lstrip().partition("\n")[0]
    if len(wanted.columns) == 1 and wanted.fits(first_line.strip('"')):
        return _LIST

    def merit(separator: str) -> tuple[int, float, int]:
        rows = _sample(head, separator)[0] if separator in head else []
        titles = wanted.titles_in([row for row in rows[:100] if len(row) > 1])
        return max(titles, default=0), *_shape(rows)

    best = max(_SEPARATORS, key=merit)
    titles, evenness, _ = merit(best)
    # Sentences have commas too, but with a space after them, and not as many in every line.
    tight = len(re.findall(rf"{re.escape(best)}(?! )", first_line)) == first_line.count(best) > 0
    is_table = (evenness == 1 and tight) or (
        evenness > 0.5 and label.lower().endswith((".csv", ".tsv"))
    )
    is_titled = titles and (
        evenness >= 0.5 or any(map(wanted.fits, first_line.replace('"', "").split(best)))
    )
    return _LIST if wanted.or_list and not is_titled and not is_table else best


def _shape(rows: list[list[str]]) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, if that is over 1, and the number."""
    widths = sorted(len(row) for row in rows)
    usual = widths[len(widths) // 2] if rows else 1
    return widths.count(usual) / len(rows) if usual > 1 else 0, usual


def _records(
    blocks: Iterator[str], separator: str, names: list[str], label: str, line: int
) -> Iterator[pl.DataFrame]:
    schema = pl.Schema(dict.fromkeys(names, pl.String))
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|(?:[^"{mark}\n ][^"{mark}\n]*)?)'
    regular = rf"^(?:{cell}(?:{mark}{cell}){{{len(names) - 1}}}\n)+$"
    # Most programs write TSV with no quoting, so a cell may begin with a quotation mark.
    plain = rf"^(?:[^\t\n]*(?:\t[^\t\n]*){{{len(names) - 1}}}\n)+$"
    quick = separator != " " and len(names) <= 200
    unfinished = ""
    for block in blocks:
        text, unfinished = unfinished + block, ""
        # Polars is many times faster, but misreads stray quotes and rows of uneven length.
        if quick and pl.Series([text]).str.contains(regular).item():
            batch = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
        elif quick and separator == "\t" and pl.Series([text]).str.contains(plain).item():
            batch = pl.read_csv(
                text.encode(), has_header=False, separator=separator, schema=schema, quote_char=None
            )
            batch = pl.DataFrame([unquoted(column.str.strip_chars_start(" ")) for column in batch])
        else:
            rows, unfinished = _irregular(text, separator, len(names), label, line)
            batch = pl.DataFrame(rows, schema, orient="row")
        line += text.count("\n") - unfinished.count("\n")
        yield without_empty_rows(batch).with_columns(pl.all().replace("", None))
    if unfinished:
        raise InputError(f"{label}, line {line}: a quotation mark is never closed.")


def _irregular(
    text: str, separator: str, width: int, label: str, line: int
) -> tuple[list[list[str]], str]:
    """The rows of a block, each `width` long, and any row that goes on in the next block."""
    lines = io.StringIO(text).readlines()
    reader = _reader(iter(lines), separator, strict=True)
    rows = []
    done = 0
    try:
        for row in reader:
            if (len(row) != width or separator == " ") and re.match(COMMENT, lines[done]):
                row.clear()
            if len(row) > width and used_width(row) > width:
                raise InputError(
                    f"{label}, line {line + done}: {used_width(row)} cells, in a table of {width} "
                    f"columns. Put cells that contain {separator!r} in quotation marks."
                )
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
            done = reader.line_num
    except csv.Error as error:
        if "end of data" not in str(error):
            raise InputError(
                f"{label}, line {line + done}: a quotation mark is out of place ({error})."
            ) from error
    return rows, "".join(lines[done:])


def _reader(lines: Iterator[str], separator: str, strict: bool) -> "Reader":
    csv.field_size_limit(MAX_LINE_LENGTH)
    quote = None if separator == _LIST else '"'
    return csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )
