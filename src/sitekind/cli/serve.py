"""`sitekind serve` and `sitekind squid`."""

import sys
from pathlib import Path

import click
from click import option

from sitekind.cli import options
from sitekind.errors import InputError
from sitekind.extras import needing_extra
from sitekind.names.classifier import NameClassifier
from sitekind.serving.squid import replies
from sitekind.texts.classifier import load


@click.command()
@click.argument("models", nargs=-1, type=Path, metavar="[MODEL]...")
@option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@option("--port", default=8000, show_default=True, help="0 takes any free one.")
@option("--allow-fetch", is_flag=True, help="Let callers have the server download pages.")
@option("--allow-private", is_flag=True, help="Let those downloads reach private addresses.")
@options.overrides
def serve(
    models: tuple[Path, ...],
    host: str,
    port: int,
    allow_fetch: bool,
    allow_private: bool,
    overrides: Path | None,
) -> None:
    """Answer over HTTP, with a page to try it on. A MODEL is served by its folder's name."""
    with needing_extra():
        from sitekind.serving.api import api_app
        from sitekind.serving.site import run

    trained = {folder.resolve().name: load(folder) for folder in models}
    if len(trained) < len(models):
        raise InputError("Two of the models' folders have the same name. Rename one.")
    fetching = {"allow_private": allow_private} if allow_fetch else None
    run(api_app(host, trained, overrides, fetching), host, port)


@click.command()
@option("--block", multiple=True, metavar="LABELS", help="Topics, subtopics or risks, as a,b.")
@option("--min-confidence", type=float, metavar="P", help="No topic below this.")
@options.overrides
def squid(block: tuple[str, ...], min_confidence: float | None, overrides: Path | None) -> None:
    """Be Squid's external ACL helper: answer OK for each host that has one of the labels.

    The labels come from --block, and from the acl lines that use the helper.
    """
    classifier = NameClassifier(min_confidence=min_confidence, overrides=overrides)
    for reply in replies(sys.stdin.buffer, classifier, block):
        print(reply, flush=True)
