"""The `sitekind` command: a thin shell over the library."""

import signal
import sys

import click

from sitekind import __version__
from sitekind.cli.names import names
from sitekind.errors import SitekindError


@click.group(commands=[names], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="sitekind %(version)s")
def app() -> None:
    """Say what a website is, offline."""


def main() -> None:
    # Leaving by an exception lets a half-written file be cleared away.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="sitekind")
    except SitekindError as error:
        shown = "".join(letter if letter.isprintable() else " " for letter in str(error))
        click.echo(f"sitekind: {shown}", err=True)
        sys.exit(2)
