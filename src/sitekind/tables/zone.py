"""DNS zone files (RFC 1035, section 5), read for the names that they delegate."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.errors import InputError

_RECORD = r"^\S*\s+(?:(?:\d\w*|in)\s+){0,2}%s(?:\s|\(|$)"


def zone_batches(blocks: Iterator[str], origin: str | None, label: str) -> Iterator[pl.DataFrame]:
    """Batches of one column, `input`: each name with an NS record, once, but for the zone's own."""
    zone = _Zone(origin, label)
    seen = _Seen()
    found = False
    for block in blocks:
        names = zone.name_servers(block).unique(maintain_order=True)
        found |= not names.is_empty()
        names = names.filter(names.ne_missing(zone.apex))
        yield names.filter(seen.add(names.hash().to_numpy())).to_frame("input")
    if not found:
        raise InputError(f"{label} has no NS record. Leave out --zone if it is a list of names.")


class _Zone:
    """What one block of lines hands on to the next."""

    def __init__(self, origin: str | None, label: str) -> None:
        self._label = label
        self._origin = origin and origin.lower().rstrip(".") + "."
        self._owner: str | None = None
        self._depth = 0
        self.apex = self._origin and self._origin[:-1]

    def name_servers(self, block: str) -> pl.Series:
        """The owner of each NS record, without its final dot."""
        lines = (
            pl.Series("line", [block.replace("\u00a0", " ")])
            .str.to_lowercase()
            .str.split("\n")
            .explode()
        )
        if '"' in block or ";" in block:
            lines = lines.str.replace_all(r'"(?:[^"\\]|\\.)*"|;.*', "")
        if self._depth or "(" in block:  # lines within brackets continue a record
            opened = lines.str.count_matches("(", literal=True).cast(pl.Int64)
            change = opened - lines.str.count_matches(")", literal=True)
            depth = change.cum_sum() + self._depth
            lines, self._depth = lines.filter(depth - change <= 0), depth[-1]
        rows = self._with_origins(lines)

        line, first, origin = pl.col("line"), pl.col("first"), pl.col("origin")
        rows = rows.with_columns(
            first=line.str.replace("\t", " ", literal=True).str.splitn(" ", 2).struct[0]
        )
        stated = (
            pl.when(first.str.ends_with("."))
            .then(first)
            .when(first == "@")
            .then(origin)
            .when(first != "")
            .then(first + "." + origin.str.strip_prefix("."))
        )
        # A relative owner with no origin is marked, so that it cannot inherit the one before.
        owner = pl.when(first != "").then(stated.fill_null("?")).forward_fill()
        rows = rows.with_columns(owner=owner.fill_null(pl.lit(self._owner or "?")))
        self._owner = rows["owner"][-1] if len(rows) else self._owner
        rows = rows.with_columns(pl.col("owner").str.strip_suffix("."))
        if len(starts := rows.filter(line.str.contains(_RECORD % "soa"))):
            self.apex = starts["owner"][0]
        owners = rows.filter(line.str.contains(_RECORD % "ns"))["owner"]
        if (owners == "?").any():
            raise InputError(
                f"{self._label} has relative names and no $ORIGIN. Give one, as in --origin cz."
            )
        return owners

    def _with_origins(self, lines: pl.Series) -> pl.DataFrame:
        """The lines that are not directives, each with the origin in force."""
        is_directive = lines.str.starts_with("$")
        origins = [self._origin]
        for directive in lines.filter(is_directive):
            word, value = (*str(directive).split(), "")[:2]
            if word == "$origin":
                parent = "" if value.endswith(".") else "." + (self._origin or "").lstrip(".")
                self._origin = value + parent
                self.apex = self._origin[:-1] if self.apex is None else self.apex
            elif word != "$ttl":
                raise InputError(
                    f"{self._label} uses {word.upper()}, which is not followed. Expand it first, "
                    "as named-compilezone does."
                )
            origins.append(self._origin)
        in_force = pl.Series(origins, dtype=pl.String).gather(is_directive.cum_sum())
        return pl.DataFrame({"line": lines, "origin": in_force}).filter(~is_directive)


class _Seen:
    """A set of hashes at 8 bytes each: a few sorted runs, merged whenever two are alike in size."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Add distinct hashes, and say which were new."""
        order = hashes.argsort()
        ordered = hashes[order]
        new = np.ones(len(hashes), bool)
        for run in self._runs:
            new[order] &= run.take(run.searchsorted(ordered), mode="clip") != ordered
        run = ordered[new[order]]
        while self._runs and len(self._runs[-1]) <= len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort()
        if len(run):
            self._runs.append(run)
        return new
