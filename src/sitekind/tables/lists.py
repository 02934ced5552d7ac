"""Files with one value on each line."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from sitekind.tables.layout import Named
from sitekind.tables.text import MAX_LINE_LENGTH

COMMENT = r"^\s*(?:#(?:[ #]|$)|```\w*\s*$)"  # a Markdown fence too, but not a spreadsheet's #N/A


def texts_in(head: str, blocks: Iterator[str], wanted: Named) -> Iterator[pl.DataFrame]:
    """One text for each line that is not blank. Under a title, quoted ones may span lines."""
    title, _, rest = head.lstrip().partition("\n")
    titled = wanted.fits(title := title.strip().strip('"'))
    quoted = r'"(?:[^"]|"")*' if titled else r'"(?:[^"\n]|"")*'
    unfinished = ""
    for block in chain([rest if titled else head], blocks, [""]):
        text = pl.Series(title if titled else "input", [unfinished + block])
        # A quoted text that the block cuts short waits for the next block.
        cut_short = rf"^{quoted}\z|" if block and len(unfinished) < MAX_LINE_LENGTH else ""
        lines = text.str.extract_all(rf'(?m)^{quoted}"$|{cut_short}^.*\S.*$').explode().drop_nulls()
        unfinished = lines[-1] if len(lines) and lines[-1].endswith("\n") else ""
        yield unquoted(lines[:-1] if unfinished else lines).to_frame()


def unquoted(cells: pl.Series) -> pl.Series:
    """Without the quotation marks of those cells that are quoted whole."""
    inner = cells.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inner.fill_null(cells)


def values_in(block: str, name: str) -> pl.DataFrame:
    """One value for each line that is neither blank nor a comment."""
    lines = pl.Series(name, [block]).str.split("\n").explode()
    lines = lines.filter(~lines.str.contains(rf'{COMMENT}|^[\s",;]*$'))
    return (lines.str.replace(r'^"(.*)"$', "$1") if '"' in block else lines).to_frame()
