"""`sitekind names` and `sitekind split`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click
import polars as pl
from click import option

from sitekind.cli.files import destination, source_of
from sitekind.cli.options import on_ray, rows_in_and_out, site_options
from sitekind.cli.progress import Tally, write_rows
from sitekind.cluster import tables_on_ray
from sitekind.columns import as_column
from sitekind.domains.words import split_names
from sitekind.errors import InputError
from sitekind.names.classifier import NameClassifier
from sitekind.names.column import name_column
from sitekind.names.options import OPTIONS
from sitekind.tables.answered import answered
from sitekind.tables.destination import Format
from sitekind.tables.read import Source, Table, open_table


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@rows_in_and_out
@option("--zone", is_flag=True, help="Read the names that a DNS zone file delegates.")
@option("--origin", metavar="NAME", help="The zone's name, if its file has no $ORIGIN.")
@site_options
@on_ray
def names(**options: Any) -> None:
    """Say what sites are from their names alone.

    A NAME is a domain name, URL or e-mail address. A file may be a plain list, CSV, TSV, xlsx,
    JSON Lines or Parquet, gzipped or not.
    """
    of_site = {name: options.pop(name) for name in OPTIONS}
    destination(options["output"], options["form"], of_site["overrides"])
    _answer(lambda: NameClassifier(**of_site).classify_names, Tally("topic", "error"), **options)


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@rows_in_and_out
def split(**rows: Any) -> None:
    """Cut domain names into words: iamanexample.com gives "i am an example".

    A NAME is a domain name, URL or e-mail address, or a bare label with no suffix.
    """
    _answer(lambda: split_names, Tally(None, "error"), **rows)


def refuse_file(names: Sequence[str], error_of: Callable[[str], object]) -> None:
    if names and os.path.isfile(names[0]) and error_of(names[0]):  # noqa: PTH113
        raise InputError(f"{names[0]} is a file, not a name. To read it, use -i {names[0]}.")


@contextmanager
def opened_names(
    names: Sequence[str], reading: dict[str, Any]
) -> Iterator[tuple[Table, Source | None]]:
    """The names on the command line, or those of the file."""
    if source := source_of("names", names, **reading):
        with open_table(source, name_column(reading["column"])) as table:
            yield table, source
    else:
        yield Table("input", iter([as_column(names).to_frame("input")])), None


def _answer(
    load: Callable[[], Callable[[pl.Series], pl.DataFrame]],
    tally: Tally,
    names: Sequence[str],
    output: Path | None,
    form: Format | None,
    quiet: bool,
    ray: str | None = None,
    **reading: Any,
) -> None:
    output, form = destination(output, form, source_of("names", names, **reading))
    answer = load()
    refuse_file(names, lambda name: answer(as_column([name]))["error"][0])
    with opened_names(names, reading) as (table, source):
        column = table.column
        if ray:
            batches = tables_on_ray(
                ray, source, lambda: partial(_of_column, load(), column), column
            )
        else:
            batches = answered(table.batches, partial(_of_column, answer, column), column)
        write_rows(batches, output, form, None if quiet or not (output or source) else tally)


def _of_column(
    answer: Callable[[pl.Series], pl.DataFrame], column: str, batch: pl.DataFrame
) -> pl.DataFrame:
    return answer(batch[column])
