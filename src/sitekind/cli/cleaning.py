"""`sitekind labels`, `clean`, `audit`, `review` and `refine`."""

from pathlib import Path
from typing import Any

import click
import polars as pl
from click import option

import sitekind
from sitekind.atomic import together
from sitekind.cleaning.decisions import Decisions
from sitekind.cleaning.options import AuditOptions, CleanOptions, RefineOptions, ShapeOptions
from sitekind.cleaning.rounds import check_folder, check_sheet, save_round
from sitekind.cli.files import destination
from sitekind.cli.options import given, options_of, reading, writing
from sitekind.errors import InputError
from sitekind.extras import needing_extra
from sitekind.tables.destination import Format, refuse_shared
from sitekind.tables.read import Source
from sitekind.tables.write import write_batches
from sitekind.training.options import TrainOptions

_training = options_of(TrainOptions, without=("quiet", "teacher", "unlabelled", "merge_labels"))


class _Run:
    """A command's table, and where its rows go."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.source = Source(options.pop("table"), options.pop("encoding"), options.pop("sheet"))
        self.quiet: bool = options.pop("quiet")
        others = filter(None, map(options.get, ("mapping", "decisions", "benchmark")))
        self.inputs = [Path(each) for each in (self.source.path, *others)]
        self.output: Path | None = options.pop("output")
        self.form: Format | None = options.pop("form")
        self.options = {name: value for name, value in given(options).items() if value != ()}

    def check(self, *others: Path | None) -> Path | None:
        """Stop if the output or any of these cannot be written. It gives the output's path."""
        paths = [self._destination(path)[0] for path in (self.output, *filter(None, others))]
        refuse_shared(*paths)
        return paths[0]

    def _destination(self, path: Path | None) -> tuple[Path | None, Format]:
        return destination(path, self.form, self.source, *self.inputs)

    def finish(
        self, rows: pl.DataFrame, summary: object, *others: tuple[pl.DataFrame, Path | None]
    ) -> None:
        """Write the output, and any other tables that have a path."""
        with together():
            for table, path in (*(each for each in others if each[1]), (rows, self.output)):
                write_batches(iter([table]), *self._destination(path))
        if not self.quiet:
            click.echo(summary, err=self.check() is None)


@click.command()
@click.argument("table")
@options_of(ShapeOptions)
@reading
@writing
@_training
def labels(**options: Any) -> None:
    """Show a label set's long tail, and write a mapping that you can edit.

    With --text or --domain it also proposes merges, of classes that trade errors.
    """
    run = _Run(options)
    run.check()
    found = sitekind.shape_labels(run.source, quiet=run.quiet, **run.options)
    run.finish(found.mapping, found)


@click.command()
@click.argument("table")
@options_of(CleanOptions)
@option("--aside", type=Path, metavar="FILE", help="For the rows set aside. [default: beside -o]")
@option("--conflicts", type=Path, metavar="FILE", help="For texts with several labels. [the same]")
@reading
@writing
def clean(aside: Path | None, conflicts: Path | None, **options: Any) -> None:
    """Map a table's labels, and set aside the rows that no model should learn from."""
    run = _Run(options)
    output = run.check()
    if output and (output.is_file() or not output.exists()):
        aside = aside or output.with_suffix(f".aside{output.suffix}")
        conflicts = conflicts or output.with_suffix(f".conflicts{output.suffix}")
    run.check(aside, conflicts)
    cleaned = sitekind.clean(run.source, **run.options)
    written = "".join(f"\n  {path}" for path in (output, aside, conflicts) if path)
    summary = f"{cleaned}" + f"\n\nWritten{written}" * bool(written)
    run.finish(cleaned.kept, summary, (cleaned.aside, aside), (cleaned.conflicts, conflicts))


@click.command()
@click.argument("table")
@options_of(AuditOptions)
@option("--classes", type=Path, metavar="FILE", help="Write every class's figures and words here.")
@reading
@writing
@_training
def audit(classes: Path | None, **options: Any) -> None:
    """List the rows that are most likely mislabelled, worst first, each with a suggestion."""
    run = _Run(options)
    check_sheet(run.check(classes), run.options.get("decisions"))
    found = sitekind.audit(run.source, quiet=run.quiet, **run.options)
    run.finish(found.rows, found, (found.classes, classes))


@click.command()
@click.argument("sheet", type=Path, metavar="AUDIT")
@option(
    "--decisions",
    type=Path,
    default="decisions.jsonl",
    show_default=True,
    metavar="FILE",
    help="Where they are kept.",
)
@option("--import", "from_sheet", is_flag=True, help="Take the file's column decision, and stop.")
@option("--port", type=int, default=0, help="By default any free one.")
def review(sheet: Path, decisions: Path, from_sheet: bool, port: int) -> None:
    """Review an audit's rows on a local page, or take the decisions typed into its file."""
    if from_sheet:
        click.echo(f"{Decisions(decisions).add_sheet(sheet):,} new decisions in {decisions}.")
        return
    with needing_extra():
        from sitekind.serving.review import review_app
        from sitekind.serving.site import run

    run(review_app(sheet, decisions), "127.0.0.1", port)


@click.command()
@click.argument("table")
@option(
    "-o",
    "--output",
    type=Path,
    required=True,
    metavar="PATH",
    help="A folder; with --draw, a file.",
)
@option("--draw", type=int, metavar="N", help="Only draw N random rows to review as a benchmark.")
@options_of(RefineOptions)
@reading
@option(
    "--format",
    "form",
    type=click.Choice(Format, case_sensitive=False),
    help="Of the tables. [default: csv]",
)
@option("-q", "--quiet", is_flag=True, help="Show no progress or summary.")
@_training
def refine(draw: int | None, **options: Any) -> None:
    """Apply decisions, retrain, score on a fixed benchmark, and audit again.

    The folder gets the table, the model, the next audit, and logs of the changes and the rounds.
    """
    run = _Run(options)
    assert run.output is not None
    if draw is not None:
        if run.output.exists():
            raise InputError(
                f"{run.output} exists, and a benchmark must stay fixed. Use another name."
            )
        run.check()
        sample = sitekind.draw_benchmark(run.source, draw, **run.options)
        run.finish(sample, f"Review it with: sitekind review {run.output}")
        return
    form = run.form or Format.CSV
    check_folder(run.output, form, run.inputs, run.options.get("decisions"))
    refined = save_round(
        sitekind.refine(run.source, quiet=run.quiet, **run.options), run.output, form
    )
    if not run.quiet:
        click.echo(f"{refined.audit}\n\n{refined}\n\nSaved in {run.output}.")
