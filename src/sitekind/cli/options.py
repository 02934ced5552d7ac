"""Options that several commands share, and those that come from a dataclass."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_origin

import click
from click import option

from sitekind.cluster import LOCAL
from sitekind.options import flag_of, item_type
from sitekind.tables.destination import Format

Command = TypeVar("Command", bound=Callable[..., Any])


def _all(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


reading = _all(
    option("--sheet", metavar="NAME", help="The xlsx sheet, if several fit."),
    option("--encoding", metavar="NAME", help="The file's encoding, instead of detecting it."),
)
writing = _all(
    option(
        "-o", "--output", type=Path, metavar="FILE", help="A csv, tsv, jsonl, parquet or xlsx file."
    ),
    option(
        "--format", "form", type=click.Choice(Format, case_sensitive=False), help="Of the output."
    ),
    option("-q", "--quiet", is_flag=True, help="Show no progress or summary."),
)
overrides = option(
    "--overrides",
    type=Path,
    metavar="FILE",
    help='Your own answers: domain and topic. "well-known" is a list of famous sites.',
)
site_options = _all(
    option(
        "--min-confidence", type=float, metavar="P", help="No topic below this; 0 always guesses."
    ),
    option("--codes", is_flag=True, help="Add IAB Content 3.1 and NAICS codes."),
    option("--explain", is_flag=True, help="Say how much each word speaks for the answer."),
    overrides,
    option(
        "--model",
        type=Path,
        metavar="DIR",
        help="A model folder to use instead of the shipped one.",
    ),
)
on_ray = option(
    "--ray",
    is_flag=False,
    flag_value=LOCAL,
    metavar="[ADDRESS]",
    help="Spread Parquet or WARC files over a Ray cluster; by default a new local one.",
)
rows_in_and_out = _all(
    option("-i", "--input", "file", metavar="FILE", help="A list or a table; - for stdin."),
    option("--column", metavar="COL", help="The column to read, if that is not plain."),
    reading,
    writing,
)


class Numbers(click.ParamType[Any]):
    name = "n,n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return tuple(
            click.INT.convert(each, param, ctx) for each in value.replace(",", " ").split()
        )


def type_of(annotation: Any) -> Any:
    """How to read the value of a dataclass's field."""
    if annotation == Sequence[int]:
        return Numbers()
    return {int: click.INT, float: click.FLOAT, bool: click.BOOL}.get(
        item_type(annotation), click.STRING
    )


def options_of(kind: Any, without: Sequence[str] = ()) -> Callable[[Command], Command]:
    """An option for each field of a dataclass. One that is not given is None."""
    decorators = []
    for each in (each for each in fields(kind) if each.name not in without):
        default = (
            ",".join(map(str, each.default)) if isinstance(each.default, tuple) else each.default
        )
        decorators.append(
            option(
                flag_of(each.name),
                *["-q"] * (each.name == "quiet"),
                default=None,
                is_flag=each.type is bool,
                multiple=get_origin(each.type) is Sequence and each.type != Sequence[int],
                type=type_of(each.type),
                metavar=each.metadata.get("metavar"),
                help=each.metadata["help"] + f" [default: {default}]" * bool(default),
            )
        )
    return _all(*decorators)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}
