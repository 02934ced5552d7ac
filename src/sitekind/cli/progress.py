"""Progress and the closing summary, on standard error."""

import sys
import time
from collections import Counter
from collections.abc import Iterator

import polars as pl


class Tally:
    """Counts the rows of a run by topic and by error."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._rows = 0
        self._topics: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()

    def follow(self, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Pass batches on. A terminal sees one line that changes, and a log a line now and then."""
        live = sys.stderr.isatty()
        pause, end = (0.5, "\r") if live else (5.0, "\n")
        shown = self._start
        try:
            for batch in batches:
                self._rows += len(batch)
                self._topics.update(dict(batch["topic"].drop_nulls().value_counts().rows()))
                self._errors.update(dict(batch["error"].drop_nulls().value_counts().rows()))
                yield batch
                if (now := time.monotonic()) - shown >= pause:
                    shown = now
                    rate = self._rows / (now - self._start)
                    print(f"{self._rows:,} rows, {rate:,.0f} a second  ", end=end, file=sys.stderr)
        finally:
            if live and shown != self._start:
                print("\x1b[K", end="", file=sys.stderr)

    def summary(self) -> str:
        answered, failed = self._topics.total(), self._errors.total()
        unsure = self._rows - answered - failed
        lines = [
            f"{self._rows:,} rows in {time.monotonic() - self._start:.1f} s: "
            f"{answered:,} with a topic, {unsure:,} unsure, {failed:,} errors"
        ]
        for prefix, counts in (("", self._topics), ("error: ", self._errors)):
            for name, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
                lines.append(f"  {prefix + name:<22}{count:>12,}{count / self._rows:>8.1%}")
        return "\n".join(lines)
