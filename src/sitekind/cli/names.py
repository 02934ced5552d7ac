"""`sitekind names` and `sitekind split`."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click
import polars as pl
from click import option

from sitekind.cli.options import destination, rows_in_and_out, site_options, source_of
from sitekind.cli.progress import Tally, write_rows
from sitekind.columns import as_column
from sitekind.domains.words import split_names
from sitekind.errors import InputError
from sitekind.names.classifier import NameClassifier
from sitekind.names.column import name_column
from sitekind.tables.answered import answered
from sitekind.tables.read import Table, open_table
from sitekind.tables.write import Format


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@rows_in_and_out
@option("--zone", is_flag=True, help="Read the names that a DNS zone file delegates.")
@option("--origin", metavar="NAME", help="The zone's name, if its file has no $ORIGIN.")
@site_options
def names(
    min_confidence: float | None,
    codes: bool,
    overrides: Path | None,
    model: Path | None,
    **rows: Any,
) -> None:
    """Say what sites are from their names alone.

    A NAME is a domain name, URL or e-mail address. A file may be a plain list, CSV, TSV, xlsx,
    JSON Lines or Parquet, gzipped or not.
    """
    destination(rows["output"], rows["form"], overrides)
    classifier = NameClassifier(
        min_confidence=min_confidence, codes=codes, overrides=overrides, model=model
    )
    _answer(classifier.classify_names, Tally("topic", "error"), **rows)


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@rows_in_and_out
def split(**rows: Any) -> None:
    """Cut domain names into words: iamanexample.com gives "i am an example".

    A NAME is a domain name, URL or e-mail address, or a bare label with no suffix.
    """
    _answer(split_names, Tally(None, "error"), **rows)


def _answer(
    answer: Callable[[pl.Series], pl.DataFrame],
    tally: Tally,
    names: Sequence[str],
    output: Path | None,
    form: Format | None,
    quiet: bool,
    **reading: Any,
) -> None:
    source = source_of("names", names, **reading)
    if names and os.path.isfile(names[0]) and answer(as_column(names[:1]))["error"][0]:  # noqa: PTH113
        raise InputError(f"{names[0]} is a file, not a name. To read it, use -i {names[0]}.")
    output, form = destination(output, form, source)
    opened: AbstractContextManager[Table]
    if source:
        opened = open_table(source, name_column(reading["column"]))
    else:
        opened = nullcontext(Table("input", iter([as_column(names).to_frame("input")])))
    with opened as table:
        batches = answered(table.batches, lambda batch: answer(batch[table.column]), table.column)
        write_rows(batches, output, form, None if quiet or not (output or source) else tally)
