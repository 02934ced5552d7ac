"""`sitekind pages`."""

from pathlib import Path
from typing import Any

import click

from sitekind.cli.files import destination
from sitekind.cli.options import on_ray, reading, site_options, writing
from sitekind.cli.progress import Tally, write_rows
from sitekind.errors import InputError
from sitekind.pages.batches import classify_sources
from sitekind.pages.classifier import PageClassifier
from sitekind.pages.files import is_table_path
from sitekind.tables.destination import Format
from sitekind.tables.read import STDIN, Source


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@reading
@writing
@site_options
@on_ray
def pages(
    paths: tuple[str, ...],
    sheet: str | None,
    encoding: str | None,
    output: Path | None,
    form: Format | None,
    quiet: bool,
    ray: str | None,
    **options: Any,
) -> None:
    """Say what sites are from their pages: status, topic, kinds and risks.

    A PATH is a saved HTML file, a folder of them, a WARC or WET archive, or - for stdin. Or it is a
    table with any of the columns domain, url, title, description, text and html.
    """
    sources = [Source(path, encoding, sheet) for path in paths]
    output, form = destination(
        output,
        form,
        options["overrides"],
        *(s if s.path == STDIN else Path(s.path) for s in sources),
    )
    folders = [Path(path).resolve() for path in paths if Path(path).is_dir()]
    is_inside = output and any(map(output.resolve().is_relative_to, folders))
    if output and is_inside and output.exists() and not is_table_path(output):
        raise InputError(f"{output} is an input. Write the output to another file.")
    batches = classify_sources(sources, PageClassifier(**options), ray)
    tally = Tally("topic", "error", "status")
    write_rows(batches, output, form, None if quiet else tally)
