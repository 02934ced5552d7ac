"""`sitekind names`."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click
from click import option

from sitekind.cli.progress import Tally
from sitekind.domains.parse import parse_name
from sitekind.errors import InputError
from sitekind.names.classifier import NameClassifier
from sitekind.names.column import as_column, name_column
from sitekind.tables.read import STDIN, Source, Table, open_table
from sitekind.tables.write import Format, choose_format, refuse_overwrite, write_batches


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@option("-i", "--input", "file", metavar="FILE", help="A list, table or zone file; - for stdin.")
@option("--column", metavar="COL", help="The column of names, if several fit.")
@option("--sheet", metavar="NAME", help="The xlsx sheet, if several fit.")
@option("--encoding", metavar="NAME", help="The file's encoding, instead of detecting it.")
@option("--zone", is_flag=True, help="Read the names that a DNS zone file delegates.")
@option("--origin", metavar="NAME", help="The zone's name, if its file has no $ORIGIN.")
@option(
    "-o", "--output", type=Path, metavar="FILE", help="A csv, tsv, jsonl, parquet or xlsx file."
)
@option("--format", "form", type=click.Choice(Format, case_sensitive=False), help="Of the output.")
@option("--min-confidence", type=float, metavar="P", help="No topic below this; 0 always guesses.")
@option("--codes", is_flag=True, help="Add IAB Content 3.1 and NAICS codes.")
@option("--overrides", type=Path, metavar="FILE", help="Your own answers: domain and topic.")
@option(
    "--model", type=Path, metavar="DIR", help="A model folder to use instead of the shipped one."
)
@option("-q", "--quiet", is_flag=True, help="Show no progress or summary.")
def names(
    names: tuple[str, ...],
    file: str | None,
    column: str | None,
    sheet: str | None,
    encoding: str | None,
    zone: bool,
    origin: str | None,
    output: Path | None,
    form: Format | None,
    quiet: bool,
    **options: Any,
) -> None:
    """Say what sites are from their names alone.

    A NAME is a domain name, URL or e-mail address. A file may be a plain list, CSV, TSV, xlsx,
    JSON Lines or Parquet, gzipped or not.
    """
    if names and (file or column or sheet or zone):
        raise InputError("Give either names, or a file with -i and its options, not both.")
    if not names and file is None and sys.stdin.isatty():
        raise InputError("Give some names, or a file with -i. See sitekind names --help.")
    if names and parse_name(names[0]).error and os.path.isfile(names[0]):  # noqa: PTH113
        raise InputError(f"{names[0]} is a file, not a name. To read it, use -i {names[0]}.")
    output = None if str(output) == "-" else output
    form = choose_format(output, form)
    if overrides := options["overrides"]:
        refuse_overwrite(output, overrides)
    opened: AbstractContextManager[Table]
    if names:
        opened = nullcontext(Table("input", iter([as_column(names).to_frame("input")])))
    else:
        source = Source(STDIN if file is None else file, encoding, sheet, zone, origin)
        refuse_overwrite(output, None if source.path == STDIN else Path(source.path))
        opened = open_table(source, name_column(column))
    classifier = NameClassifier(**options)
    tally = Tally()
    with opened as table:
        batches = classifier.classify_table(table)
        write_batches(batches if quiet else tally.follow(batches), output, form)
    if not quiet and (output or not names):
        print(tally.summary(), file=sys.stderr)
