"""The topics and subtopics, with their IAB Content 3.1 and NAICS 2022 codes."""

import csv
import difflib
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sitekind.errors import InputError

RISKS = ("adult", "gambling", "alcohol", "tobacco", "drugs", "weapons")


class Entry(NamedTuple):
    topic: str
    subtopic: str | None
    iab: str
    naics: str | None


@cache
def entries() -> dict[str, Entry]:
    """Every topic and subtopic, by its id. No subtopic has the id of a topic."""
    with Path(__file__).with_name("codes.tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    return {
        subtopic or topic: Entry(topic, subtopic or None, iab, naics or None)
        for topic, subtopic, iab, naics in rows
    }


def codes_of(label: str | None) -> dict[str, str | None]:
    """The `iab` and `naics` codes of a topic or subtopic, if there is one."""
    return (
        {"iab": entries()[label].iab, "naics": entries()[label].naics}
        if label in entries() and label
        else {}
    )


@cache
def topics() -> list[str]:
    """In alphabetical order, as the models have them."""
    return sorted({entry.topic for entry in entries().values()})


def known_id(value: object, choices: Collection[str], noun: str, where: str) -> str:
    """The id that a value spells: `Food & Drink` is `food_drink`."""
    key = "_".join(re.findall(r"[^\W_]+", str(value).casefold()))
    if key in choices:
        return key
    close = difflib.get_close_matches(key, choices, n=1)
    usual = RISKS if noun == "risk" else topics()
    hint = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(usual)}."
    raise InputError(f'{where}: "{value}" is not a {noun}. {hint}')
