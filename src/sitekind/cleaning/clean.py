"""Setting aside the rows that no model should learn from."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from sitekind.cleaning.dictionary import has_word
from sitekind.cleaning.mapping import mapped
from sitekind.cleaning.options import CleanOptions
from sitekind.cleaning.rows import Labelled, has_text, read_labelled
from sitekind.domains.words import parse_labels, words_of_many
from sitekind.errors import InputError
from sitekind.options import build
from sitekind.pages.batches import classify_pages
from sitekind.scoring.sections import Section, as_text, noted
from sitekind.tables.answered import beside
from sitekind.texts.labels import as_cells, folded

REASONS = {
    "no_label": "the label is empty",
    "dropped_label": "the label maps to nothing",
    "no_text": "there is no text or name",
    "dead_page": "the page is not live",
    "no_word": "there is no dictionary word",
    "duplicate": "an earlier row has the same text and label",
}


@dataclass(frozen=True)
class Cleaned:
    """Each row of the table is in `kept` or in `aside`."""

    kept: pl.DataFrame
    """With their new labels."""
    aside: pl.DataFrame
    """As they were, with their `row` and `reason`."""
    conflicts: pl.DataFrame
    """The kept rows whose text is also kept under another label. `conflict` numbers the texts."""
    notes: list[str]

    def __str__(self) -> str:
        counts = dict(self.aside["reason"].value_counts().rows())
        texts = self.conflicts["conflict"].n_unique()
        summary = [
            ("kept", f"{len(self.kept):,} rows"),
            *((why, f"{counts[why]:,}: {REASONS[why]}") for why in REASONS if why in counts),
            ("conflicts", f"{texts:,} texts have several labels, in {len(self.conflicts):,} rows"),
        ]
        return as_text([Section("Cleaning", summary), noted(self.notes)])


def clean(table: Any, **options: Any) -> Cleaned:
    """Map a table's labels, and set aside its unusable rows. The options are `CleanOptions`'."""
    asked = build(CleanOptions, options)
    texts = [asked.text] if isinstance(asked.text, str) else list(asked.text)
    if not (shown := [*texts, *filter(None, [asked.domain])]):
        raise InputError("Name the column of texts, with --text or --domain.")
    data = read_labelled(table, asked.label, shown)
    labels, notes = mapped(data.labels, asked.mapping, asked.separator)
    columns = [as_cells(each) for each in data.columns(shown)]
    is_worded = has_word(_joined(columns[: len(texts)], len(data)))
    if asked.domain:
        parsed = parse_labels(columns[-1])
        columns[-1] = parsed["domain"].fill_null(columns[-1])
        # Any name can be cut into two-letter words, so those do not count.
        is_worded |= has_word(words_of_many(parsed["name"].set(is_worded, None)), short_words=False)

    faults = {
        "no_label": data.labels.is_null(),
        "dropped_label": labels.is_null(),
        "no_text": ~has_text(data),
        "dead_page": _is_dead(data) if asked.pages else pl.lit(False),
        "no_word": ~is_worded,
    }
    content = folded(_joined(columns, len(data)))
    reason = pl.coalesce(pl.when(each).then(pl.lit(why)) for why, each in faults.items())
    rows = data.marks.select("row", label=labels, content=content, reason=reason)
    is_repeat = ~pl.struct("content", "label", "reason").is_first_distinct()
    rows = rows.with_columns(
        pl.col("reason").fill_null(pl.when(is_repeat).then(pl.lit("duplicate")))
    )

    is_kept = rows["reason"].is_null()
    kept, marks = data.relabelled(labels).filter(is_kept).as_table(), rows.filter(is_kept)
    first = pl.when(pl.len().over("content") > 1).then(pl.col("row").min().over("content"))
    conflicts = beside(kept, marks.select("row", conflict=first.rank("dense")))
    return Cleaned(
        kept,
        beside(data.table, rows.select("row", "reason")).filter(~is_kept),
        conflicts.drop_nulls("conflict").sort("conflict", "row"),
        notes,
    )


def _joined(columns: list[pl.Series], count: int) -> pl.Series:
    blank = pl.repeat("", count, eager=True)
    return pl.select(pl.concat_str(blank, *columns, separator=" ", ignore_nulls=True)).to_series()


def _is_dead(data: Labelled) -> pl.Series:
    """By the table's own `status` column, if it has sitekind's, and else by the page model."""
    dead = ["parked", "unavailable", "blocked", "empty"]
    for column in data.table:
        if column.name.strip().casefold() == "status":
            status = folded(as_cells(column))
            if status.count() and status.is_in(["live", *dead]).all():
                return status.ne_missing("live")
    return classify_pages(data.table)["status"].ne_missing("live")
