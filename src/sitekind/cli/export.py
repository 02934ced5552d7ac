"""`sitekind export`."""

from pathlib import Path

import click
from click import option

import sitekind


@click.command()
@click.argument("model")
@option("-o", "--output", type=Path, required=True, metavar="DIR", help="The folder to write.")
@option("--example", multiple=True, metavar="TEXT", help="An input to record. Repeat it for more.")
def export(model: str, output: Path, example: tuple[str, ...]) -> None:
    """Write a folder for Java, or for any ONNX runtime, and check it.

    MODEL is a model's folder, or "names" or "pages" for a shipped one.
    """
    count = sitekind.export(model, output, example)
    click.echo(f"Saved in {output}, and checked on {count:,} examples.", err=True)
