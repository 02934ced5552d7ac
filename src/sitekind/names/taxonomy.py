"""The topics and subtopics, with their IAB Content 3.1 and NAICS 2022 codes."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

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
