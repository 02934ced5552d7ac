"""Finding the rows that are most likely mislabelled, and the patterns among them."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from sitekind.cleaning.decisions import decided, read_decisions
from sitekind.cleaning.drivers import drivers
from sitekind.cleaning.folds import Judged, out_of_fold
from sitekind.cleaning.models import read_for_training
from sitekind.cleaning.options import AuditOptions
from sitekind.cleaning.rows import BETWEEN_TEXTS, Labelled
from sitekind.cleaning.sheet import sheet_of
from sitekind.explain.spans import Explanation, Span, as_columns
from sitekind.options import apart
from sitekind.scoring.sections import Section, as_text, noted
from sitekind.texts.labels import as_cells
from sitekind.training.options import TrainOptions

_EXPLAINED_LETTERS = 150_000  # of the first rows' texts, which is more than anyone reviews at once
_TOP = 3
_SURE = 0.5  # the lead of the guess over the label, from which a row counts in a trend


@dataclass(frozen=True)
class Audit:
    rows: pl.DataFrame
    """Those whose label the model would not give, worst first, as a sheet for review."""
    classes: pl.DataFrame
    """Weakest first: `label`, `rows`, `accuracy`, `top_3`, `words` and `with_words`."""
    trends: pl.DataFrame
    """Largest first: how many `rows` with a `label` surely look like the `suggested` one."""
    notes: list[str]

    def __str__(self) -> str:
        judged = int(self.classes["rows"].sum())
        right, near = (
            self.classes["rows"].dot(self.classes[c]) or 0 for c in ("accuracy", "top_3")
        )
        summary = [
            ("judged", f"{judged:,} rows in {len(self.classes):,} classes"),
            ("accuracy; top 3", f"{right / judged:.3f}; {near / judged:.3f}"),
            ("listed", f"{len(self.rows):,} rows"),
        ]
        trends = [(f"{n:,} rows labelled {a} look like {b}",) for a, b, n in self.trends.rows()]
        classes = [
            (label, f"{rows:,}", f"{accuracy:.3f}", f"{top:.3f}", f"{share:.0%}", " ".join(words))
            for label, rows, accuracy, top, words, share in self.classes.rows()
        ]
        header = ("label", "rows", "accuracy", "top 3", "with any", "of the words that drive it")
        return as_text(
            [
                Section("Audit", summary),
                Section("Trends", trends, ("largest first",)),
                Section("By label, weakest first", classes, header, shown=50),
                noted(self.notes),
            ]
        )


def audit(table: Any, **options: Any) -> Audit:
    """Check a table's labels out of fold. The options are `AuditOptions`' and `TrainOptions`'."""
    asked, training = apart(AuditOptions, options)
    data, settings = read_for_training(table, training)
    data, is_reviewed = decided(data, read_decisions(asked.decisions))
    judged = out_of_fold(data, settings, asked.folds)
    return audit_of(judged, data, settings, data.marks["row"].filter(is_reviewed), asked.top)


def doubts(judged: Judged) -> pl.DataFrame:
    """The rows whose guess is not their label, the likeliest slip first."""
    rows = judged.rows.with_row_index("at").filter(pl.col("guess") != pl.col("label"))
    return rows.sort("doubt", descending=True, maintain_order=True)


def audit_of(
    judged: Judged, given: Labelled, options: TrainOptions, reviewed: pl.Series, top: int | None
) -> Audit:
    listed = doubts(judged).filter(~pl.col("row").is_in(reviewed.implode()))
    sure = listed.filter(pl.col("confidence") - pl.col("probability") >= _SURE)
    trends = sure.group_by("label", suggested="guess").len("rows").filter(pl.col("rows") > 1)
    listed = listed.head(top or len(listed))

    data = judged.data.take(listed["at"])
    answers = listed.select(
        suggested="guess",
        confidence="confidence",
        label_probability=pl.col("probability").round(4),
        doubt=pl.col("doubt").round(4),
    )
    answers = answers.hstack(as_columns(_explanations(judged, data, listed["fold"])))
    classes = judged.rows.group_by("label").agg(
        rows=pl.len(),
        accuracy=pl.col("guess").eq_missing(pl.col("label")).mean().round(4),
        top_3=(pl.col("rank") <= _TOP).fill_null(False).mean().round(4),
    )
    classes = classes.join(drivers(judged, options), "label", "left")
    classes = classes.with_columns(pl.col("words").fill_null([]), pl.col("with_words").fill_null(0))
    return Audit(
        sheet_of(data, answers),
        classes.sort("accuracy", "label"),
        trends.sort("rows", "label", "suggested", descending=[True, False, False]),
        _notes(given, judged),
    )


def _explanations(judged: Judged, data: Labelled, folds: pl.Series) -> list[Explanation]:
    """Why the first rows' models give their guesses, as spans of the rows' joined `text`."""
    sizes = data.marks["text"].str.len_chars()
    is_early = sizes.cum_sum() - sizes < _EXPLAINED_LETTERS
    found: list[Explanation] = [()] * len(data)
    for number, model in enumerate(judged.models):
        chosen = is_early & (folds == number)
        part = data.filter(chosen)
        spans = model.predict(part.columns(model.columns), explain=True)["explanation"].to_list()
        lengths = (as_cells(each).str.len_chars().fill_null(0) for each in part.columns(part.shown))
        for at, row, *each in zip(chosen.arg_true(), spans, *lengths, strict=True):
            starts = {
                column: sum(each[:place]) + place * len(BETWEEN_TEXTS)
                for place, column in enumerate(part.shown)
            }
            found[at] = tuple(
                Span("text", start + s["start"], start + s["end"], s["text"], s["importance"])
                for s in row
                if (start := starts.get(s["column"])) is not None
            )
    return found


def _notes(given: Labelled, judged: Judged) -> list[str]:
    notes = []
    if lone := sorted(set(given.labels.drop_nulls()) - set(judged.data.labels)):
        shown = ", ".join(lone[:5]) + ", ..." * (len(lone) > 5)
        notes.append(f"{len(lone):,} classes have too few rows with a text to be judged: {shown}")
    if blank := given.labels.null_count():
        notes.append(f"{blank:,} rows have no label.")
    if unknown := judged.rows["guess"].null_count():
        notes.append(
            f"{unknown:,} rows are unlike any other. They count as wrong, and are not listed."
        )
    return notes
