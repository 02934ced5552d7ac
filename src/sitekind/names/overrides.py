"""The user's own answers, which replace the model's."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from sitekind.columns import place_among
from sitekind.domains.parse import parse_name
from sitekind.errors import InputError
from sitekind.names.column import name_column
from sitekind.names.taxonomy import RISKS, entries, known_id
from sitekind.tables.read import Source, open_table

OverrideSource = str | os.PathLike[str] | Mapping[str, str]

WELL_KNOWN = "well-known"
"""In place of a file, the list that ships with sitekind."""

_TYPES = {"subtopic": pl.String(), "risks": pl.List(pl.String)}


class Overrides:
    """Answers by host. One covers its host's subdomains too, but no site under a suffix."""

    def __init__(self, source: OverrideSource) -> None:
        self._answers: dict[str, dict[str, Any]] = {}
        rows: Iterator[tuple[Any, ...]]
        if isinstance(source, Mapping):
            label, rows = "overrides", ((name, topic, None, None) for name, topic in source.items())
        else:
            label = str(source)
            shipped = Path(__file__).with_name("well_known.csv")
            rows = _read(shipped if label == WELL_KNOWN else Path(source))
        for name, topic, subtopic, risks in rows:
            domain, _, _, error = parse_name(name)
            if domain is None:
                raise InputError(f'{label}: "{name or ""}" is not a domain name ({error}).')
            answer = _answer(topic, subtopic, risks, f"{label}, {name}")
            if self._answers.setdefault(domain, answer) != answer:
                raise InputError(f"{label} gives {domain} two different answers. Keep one.")

    def find(self, domain: str, suffix: str) -> dict[str, Any] | None:
        """The answer for a host or for its nearest parent."""
        while domain != suffix and domain not in self._answers:
            domain = domain.partition(".")[2]
        return None if domain == suffix else self._answers[domain]

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`find` for every row of a table with `domain`, `suffix` and the model's answers."""
        own, answers = self._columns
        domain, place = pl.col("domain"), pl.col("place")
        search = rows.select("domain", "suffix", place=pl.lit(None, pl.UInt32))
        while search["domain"].count():
            parent = domain.str.splitn(".", 2).struct[1]
            search = search.with_columns(
                place=place.fill_null(own), domain=pl.when(parent != pl.col("suffix")).then(parent)
            )
        found, chosen = search["place"].is_not_null(), answers[search["place"].fill_null(0)]
        return rows.with_columns(column.zip_with(found, rows[column.name]) for column in chosen)

    def __len__(self) -> int:
        return len(self._answers)

    @cached_property
    def _columns(self) -> tuple[pl.Expr, pl.DataFrame]:
        """A domain's place, and the answer at each place."""
        answers = pl.DataFrame(list(self._answers.values()), schema_overrides=_TYPES)
        return place_among(self._answers, pl.col("domain")).cast(pl.UInt32), answers


def _read(path: Path) -> Iterator[tuple[Any, ...]]:
    """Rows of name, topic, subtopic and risks."""
    with open_table(Source(path), name_column(None)) as table:
        rows = pl.concat(table.batches)
    others = [name for name in rows.columns if name != table.column]
    titled = {name.casefold(): name for name in others}
    if len(others) == 1 and not titled.keys() & {"subtopic", "risks"}:
        titled["topic"] = others[0]
    if len(rows) and not titled.keys() & {"topic", "subtopic"}:
        raise InputError(
            f'{path} needs a column "topic". Its columns are: {", ".join(rows.columns)}.'
        )
    for row in rows.iter_rows(named=True):
        answer = (row.get(titled.get(part, "")) for part in ("topic", "subtopic", "risks"))
        yield row[table.column], *answer


def _answer(topic: object, subtopic: object, risks: object, where: str) -> dict[str, Any]:
    named = [
        entries()[known_id(each, entries(), "topic", where)] for each in (topic, subtopic) if each
    ]
    if not named:
        raise InputError(f"{where}: the topic is empty.")
    entry = named[-1]
    if named[0].topic != entry.topic:
        raise InputError(f"{where}: {subtopic} belongs to {entry.topic}, not to {topic}.")
    flags = {known_id(each, RISKS, "risk", where) for each in re.findall(r"\w+", str(risks or ""))}
    return {
        "topic": entry.topic,
        "confidence": 1.0,
        "best_guess": entry.topic,
        "subtopic": entry.subtopic,
        "risks": [risk for risk in RISKS if risk in flags or risk == entry.topic],
        "evidence": "override",
    }
