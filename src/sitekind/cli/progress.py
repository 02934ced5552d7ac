"""Progress and the closing summary, on standard error."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import polars as pl

from sitekind.errors import printable
from sitekind.tables.destination import Format
from sitekind.tables.write import write_batches

_LINES = 40


def write_rows(
    batches: Iterator[pl.DataFrame], output: Path | None, form: Format, tally: "Tally | None"
) -> None:
    """Write the answers and, with a tally, show progress and a summary."""
    write_batches(tally.follow(batches) if tally else batches, output, form)
    if tally:
        print(tally.summary(), file=sys.stderr)


class Tally:
    """Counts the rows of a run by its column of answers, of faults, and `also` one more."""

    def __init__(
        self, answer: str | None, fault: Literal["error", "outlier"], also: str | None = None
    ) -> None:
        self._answer, self._fault, self._also = answer, fault, also
        self._start = time.monotonic()
        self._rows = 0
        self._answers: Counter[str] = Counter()
        self._faults: Counter[str | bool] = Counter()
        self._others: Counter[str] = Counter()
        self._unsure = 0

    def follow(self, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Pass batches on. A terminal sees one line that changes, and a log a line now and then."""
        live = sys.stderr.isatty()
        pause, end = (0.5, "\r") if live else (5.0, "\n")
        shown = self._start
        try:
            for batch in self.count(batches):
                yield batch
                if (now := time.monotonic()) - shown >= pause:
                    shown = now
                    rate = self._rows / (now - self._start)
                    print(f"{self._rows:,} rows, {rate:,.0f} a second  ", end=end, file=sys.stderr)
        finally:
            if live and shown != self._start:
                print("\x1b[K", end="", file=sys.stderr)

    def count(self, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Pass batches on, showing nothing."""
        for batch in batches:
            self._count(batch)
            yield batch

    def counts(self) -> dict[str, Any]:
        """What the summary says, for a program."""
        return {
            "rows": self._rows,
            "seconds": round(time.monotonic() - self._start, 1),
            "unsure": self._unsure,
            "topics": dict(self._answers.most_common()),
            "statuses": dict(self._others.most_common()),
            "errors": dict(self._faults.most_common()),
        }

    def _count(self, batch: pl.DataFrame) -> None:
        self._rows += len(batch)
        faults = batch[self._fault]
        self._faults.update(
            {fault: count for fault, count in faults.value_counts().rows() if fault}
        )
        if self._answer:
            self._answers.update(dict(batch[self._answer].drop_nulls().value_counts().rows()))
            is_sound = faults.is_null() if self._fault == "error" else ~faults
            self._unsure += int((batch[self._answer].is_null() & is_sound).sum())
        if self._also:
            self._others.update(dict(batch[self._also].drop_nulls().value_counts().rows()))

    def summary(self) -> str:
        answered, failed = self._answers.total(), self._faults.total()
        shares = f"{answered:,} with a {self._answer}, {self._unsure:,} unsure, "
        lines = [
            f"{self._rows:,} rows in {time.monotonic() - self._start:.1f} s: "
            f"{shares if self._answer else ''}{failed:,} {self._fault}s"
        ]
        errors = {
            f"error: {code}": count for code, count in self._faults.items() if code is not True
        }
        others = {f"{self._also}: {value}": count for value, count in self._others.items()}
        shown = [
            (printable(name), count)
            for counts in (others, self._answers, errors)
            for name, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_LINES]
        ]
        width = max([22, *(len(name) for name, _ in shown)])
        lines += [
            f"  {name:<{width}}{count:>12,}{count / self._rows:>8.1%}" for name, count in shown
        ]
        return "\n".join(lines)
