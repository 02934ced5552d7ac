"""`sitekind predict` and `sitekind evaluate`."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click
import polars as pl
from click import option

from sitekind.atomic import together
from sitekind.cli.files import destination, source_of
from sitekind.cli.options import given, on_ray, options_of, reading, rows_in_and_out
from sitekind.cli.progress import Tally, write_rows
from sitekind.cluster import tables_on_ray
from sitekind.columns import as_column
from sitekind.errors import InputError
from sitekind.model.folder import REPORT_FILES, SPEC_FILE
from sitekind.scoring.evaluation import EvaluateOptions
from sitekind.scoring.report import is_json
from sitekind.tables.answered import answered
from sitekind.tables.destination import Format, refuse_overwrite
from sitekind.tables.read import Source, open_batches
from sitekind.texts.answers import PredictOptions
from sitekind.texts.classifier import load


@click.command()
@click.argument("model", type=Path)
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@rows_in_and_out
@options_of(PredictOptions)
@on_ray
def predict(
    model: Path,
    texts: tuple[str, ...],
    file: str | None,
    column: str | None,
    sheet: str | None,
    encoding: str | None,
    output: Path | None,
    form: Format | None,
    quiet: bool,
    ray: str | None,
    **options: Any,
) -> None:
    """Label texts with a trained model.

    A file is a table with the columns that the model was trained on, or one text on each line.
    """
    source = source_of("texts", texts, file, column=column, sheet=sheet, encoding=encoding)
    if len(texts) == 1 and "." in texts[0] and os.path.isfile(texts[0]):  # noqa: PTH113
        raise InputError(f"{texts[0]} is a file, not a text. To read it, use -i {texts[0]}.")
    classifier, asked = load(model), PredictOptions(**given(options))
    own_files = (model / name for name in (SPEC_FILE, *classifier.model.files))
    output, form = destination(output, form, source, *own_files)
    opened: AbstractContextManager[Iterator[pl.DataFrame]]
    if source:
        opened = open_batches(source, classifier.wanted(column, asked.known_tags))
    else:
        opened = nullcontext(iter([as_column(texts).to_frame("input")]))

    def answer(batch: pl.DataFrame) -> pl.DataFrame:
        rows = classifier.read(batch, column, source.label if source else "", asked.known_tags)
        return classifier.answer(rows, asked)

    tally = Tally("label" if classifier.labels else None, "outlier")
    with opened as batches:
        write_rows(
            tables_on_ray(ray, source, lambda: answer) if ray else answered(batches, answer),
            output,
            form,
            None if quiet or not (output or source) else tally,
        )


@click.command()
@click.argument("model", type=Path)
@click.argument("table")
@options_of(EvaluateOptions)
@reading
@option(
    "-o",
    "--output",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="Write the report as .json or .html. Repeat it for both.",
)
@option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def evaluate(
    model: Path,
    table: str,
    sheet: str | None,
    encoding: str | None,
    output: tuple[Path, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Score a model on a labelled table, leaving out the rows that it learned from."""
    classifier = load(model)
    kept = [model / name for name in (SPEC_FILE, *classifier.model.files.keys() - REPORT_FILES)]
    for path in output:
        is_json(path)
        for source in (Path(table), *kept):
            refuse_overwrite(path, source)
    report = classifier.evaluate(Source(table, encoding, sheet), **given(options))
    with together():
        for path in output:
            report.save(path)
    click.echo(report.to_json() if as_json else f"{report}\n", nl=False)
