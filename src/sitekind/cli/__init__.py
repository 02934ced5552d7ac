"""The `sitekind` command: a thin shell over the library."""

import signal
import sys
from importlib import import_module

import click

from sitekind import __version__
from sitekind.errors import SitekindError, printable

_MODULES = {
    "names": "names",
    "pages": "pages",
    "fetch": "fetch",
    "split": "names",
    "train": "train",
    "tune": "train",
    "predict": "predict",
    "evaluate": "predict",
    **dict.fromkeys(("labels", "clean", "audit", "review", "refine"), "cleaning"),
    "export": "export",
    "serve": "serve",
    "squid": "serve",
}


class _Commands(click.Group):
    """Imports only the command that is run, so that it starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULES.get(cmd_name)
        return getattr(import_module(f"sitekind.cli.{module}"), cmd_name) if module else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="sitekind %(version)s")
def app() -> None:
    """Say what a website is, offline, or train a classifier for your own short texts."""


def main() -> None:
    # Leaving by an exception lets a half-written file be cleared away.
    stops = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # by nohup
        stops.append(signal.SIGHUP)
    for stop in stops:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="sitekind")
    except (SitekindError, OSError) as error:
        click.echo(f"sitekind: {printable(str(error))}", err=True)
        sys.exit(2)
