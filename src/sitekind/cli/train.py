"""`sitekind train` and `sitekind tune`."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
import polars as pl
from click import option

from sitekind import training
from sitekind.cli.files import destination
from sitekind.cli.options import Numbers, given, options_of, reading, type_of
from sitekind.errors import InputError
from sitekind.model.folder import check_destination
from sitekind.tables.destination import Format
from sitekind.tables.read import Source
from sitekind.tables.write import write_batches
from sitekind.training.options import TrainOptions


@click.command()
@click.argument("table")
@option("-o", "--output", type=Path, required=True, metavar="MODEL", help="The folder to write.")
@reading
@options_of(TrainOptions)
def train(
    table: str, output: Path, sheet: str | None, encoding: str | None, **options: Any
) -> None:
    """Train, calibrate and score a classifier on a table.

    The table may be CSV, TSV, xlsx, JSON Lines or Parquet, gzipped or not, or - for stdin.
    """
    check_destination(output)
    classifier = training.train(Source(table, encoding, sheet), **given(options))
    classifier.save(output)
    click.echo(classifier.report)
    if not options["quiet"]:
        click.echo(f"\nSaved in {output}, with report.html and report.json.", err=True)


@click.command()
@click.argument("table")
@option(
    "--grid",
    multiple=True,
    metavar="NAME=A,B",
    help="An option's values to try. For widths and other lists, repeat it with each list.",
)
@option("--benchmark", metavar="FILE", help="Reviewed rows to compare on, instead of val.")
@option("-o", "--output", type=Path, metavar="MODEL", help="Save the best model here.")
@option("--format", "form", type=click.Choice(Format, case_sensitive=False), help="Of the table.")
@reading
@options_of(TrainOptions)
def tune(
    table: str,
    grid: Sequence[str],
    benchmark: str | None,
    output: Path | None,
    form: Format | None,
    sheet: str | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Train with each combination of some options, and print their scores, best first.

    The family is cnn unless --model names another. Each has a default grid.
    """
    _, form = destination(None, form)
    if output:
        check_destination(output)
    tuning = training.tune(
        Source(table, encoding, sheet), grid=_grid(grid), benchmark=benchmark, **given(options)
    )
    if output:
        tuning.best.save(output)
    write_batches(iter([tuning.table.cast(pl.String)]), None, form)
    if not options["quiet"]:
        click.echo(f"\n{tuning.best.report}", err=True)


def _grid(settings: Sequence[str]) -> dict[str, list[Any]]:
    kinds = {each.name: type_of(each.type) for each in fields(TrainOptions)}
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        name, _, values = setting.partition("=")
        name = name.strip("- ").replace("-", "_")
        if name not in kinds or not values:
            raise InputError(f'"{setting}" is not an option and its values, such as filters=32,64.')
        each = [values] if isinstance(kinds[name], Numbers) else values.split(",")
        grid.setdefault(name, []).extend(kinds[name].convert(value, None, None) for value in each)
    return grid
