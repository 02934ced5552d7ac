"""`sitekind fetch`."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click import option

from sitekind.atomic import replacing
from sitekind.cli.files import destination
from sitekind.cli.names import opened_names, refuse_file
from sitekind.cli.options import given, options_of, rows_in_and_out, site_options
from sitekind.cli.progress import Tally, write_rows
from sitekind.columns import as_column
from sitekind.domains.parse import parse_name
from sitekind.options import apart
from sitekind.pages.classifier import PageClassifier
from sitekind.tables.answered import beside
from sitekind.tables.destination import Format, refuse_shared
from sitekind.web.batches import fetch_batches
from sitekind.web.options import FetchOptions


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@rows_in_and_out
@options_of(FetchOptions, without=["resolver"])
@option("--report", type=Path, metavar="FILE", help="Write the closing counts as JSON.")
@site_options
def fetch(
    names: tuple[str, ...],
    output: Path | None,
    form: Format | None,
    quiet: bool,
    report: Path | None,
    **options: Any,
) -> None:
    """Download homepages, and say what the sites are. A full URL is fetched as it is.

    With -o, a run that is killed goes on where it was when it is started again.
    """
    reading = {name: options.pop(name) for name in ("file", "column", "sheet", "encoding")}
    refuse_file(names, lambda name: parse_name(name).error)
    asked, of_site = apart(FetchOptions, given(options))
    classifier, tally = PageClassifier(**of_site), Tally("topic", "error", "status")
    with opened_names(names, reading) as (table, source):
        output, form = destination(output, form, source, of_site.get("overrides"))
        is_temporary = output and not asked.state and (output.is_file() or not output.exists())
        if is_temporary:
            asked = replace(asked, state=f"{output}.state")
        written = [Path(each) for each in (output, report, asked.state, asked.save_warc) if each]
        refuse_shared(*written)
        for path in written:
            destination(path, form, source, of_site.get("overrides"))
        batches = ((batch, as_column(batch[table.column])) for batch in table.batches)
        with closing(fetch_batches(batches, classifier, asked)) as found:
            rows = (beside(*each, table.column) for each in found)
            write_rows(tally.count(rows) if quiet else rows, output, form, None if quiet else tally)
    if is_temporary:
        Path(asked.state).unlink()
    if report:
        with replacing(report) as file:
            file.write(json.dumps(tally.counts(), indent=1).encode() + b"\n")
