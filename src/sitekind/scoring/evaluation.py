"""Scoring a classifier on a labelled table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from sitekind.errors import InputError
from sitekind.model.batches import Arrays
from sitekind.model.spec import Head
from sitekind.options import check, option
from sitekind.scoring.report import LEFT_OUT, Report
from sitekind.scoring.scores import TOP, score_labels, score_tags
from sitekind.tables.layout import Named, column_called
from sitekind.tables.memory import as_table
from sitekind.texts.answers import PredictOptions
from sitekind.texts.classifier import Classifier
from sitekind.texts.fields import with_titles
from sitekind.texts.labels import as_labels, as_lists, respelled
from sitekind.texts.seen import identify

_FEW_ROWS = 100


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions:
    """What to score."""

    column: str | None = option("The column of texts, if it has another title.", metavar="COL")
    label: str | None = option("The column of labels, if it has another title.", metavar="COL")
    tags: str | None = option("The column of tags, if it has another title.", metavar="COL")
    floor: float = option("Score the list of labels at least this probable.", 0.1, metavar="P")
    include_seen: bool = option("Also score the rows that the model learned from.", False)

    def __post_init__(self) -> None:
        check(self)


def evaluate(classifier: Classifier, given: Any, options: EvaluateOptions) -> Report:
    """The report on the rows that can be scored. It counts the others by reason."""
    spec = classifier.model.spec
    titles = {head.name: getattr(options, head.name) or head.column for head in spec.heads}
    groups = [spec.group] if spec.group else []
    inputs = classifier.wanted(options.column).columns
    table, called = as_table(given, Named([*inputs, *titles.values(), *groups]))
    separator = spec.options.get("tag_separator")
    truths = {
        head.name: read_truths(table, head, titles[head.name], separator, called)
        for head in spec.heads
    }
    rows = classifier.read(table, options.column, called)
    grouped = rows.with_columns(with_titles(table, [], called, optional=spec.group))
    identities = identify(grouped, spec.fields, spec.group)

    reasons = {"no_text": identities["content"].is_null()}
    if "tags" not in truths:
        reasons["no_label"] = truths["label"].is_null()
    seen = {name: classifier.seen.has(identities, name == "val") for name in ("train", "val")}
    kept, left_out = pl.repeat(True, len(rows), eager=True), {}
    for reason, applies in (reasons if options.include_seen else reasons | seen).items():
        if count := int((applies & kept).sum()):
            left_out[reason], kept = count, kept & ~applies
    if not kept.any():
        counts = ", ".join(f"{count:,} {LEFT_OUT[why]}" for why, count in left_out.items())
        advice = " Give other rows, or use --include-seen." if left_out.keys() & seen else ""
        raise InputError(f"{called} has no row to score: {counts or 'it is empty'}.{advice}")
    truths = {name: column.filter(kept) for name, column in truths.items()}
    report = score(classifier, rows.filter(kept), truths, options.floor)
    notes = report.notes
    if options.include_seen and (count := int(((seen["train"] | seen["val"]) & kept).sum())):
        notes = [f"The model has seen {count:,} of these rows, so the scores flatter it.", *notes]
    return replace(report, left_out=left_out, notes=notes)


def read_truths(
    table: pl.DataFrame, head: Head, title: str, separator: str | None, called: str
) -> pl.Series:
    """A column of labels or tags, spelled as the head has them."""
    column = table[column_called(title, table.columns, called, f" Use --{head.name}.")]
    values = as_lists(column, separator) if head.kind == "multi" else as_labels(column)
    return respelled(values, head.labels)


def score(
    classifier: Classifier, rows: pl.DataFrame, truths: Mapping[str, pl.Series], floor: float = 0.1
) -> Report:
    """The report on these rows, given each head's true labels."""
    usual = PredictOptions(floor=floor if classifier.labels else None)
    ranked = PredictOptions(
        floor=0 if classifier.labels else None,
        max_labels=TOP,
        top_tags=TOP if classifier.tags else None,
    )

    def keep(outputs: Arrays) -> pl.DataFrame:
        tops = classifier.answers.as_frame(outputs, ranked).select(pl.all().name.prefix("top_"))
        return classifier.answers.as_frame(outputs, usual).hstack(tops)

    answers = classifier.run(rows, keep)
    labels, tags, notes = None, None, []
    if classifier.labels and truths["label"].count():
        labelled = answers.with_columns(truth=truths["label"]).drop_nulls("truth")
        labels, truth = score_labels(labelled, len(classifier.labels), floor), labelled["truth"]
        if len(unknown := truth.filter(~truth.is_in(classifier.labels))):
            notes.append(
                f"{len(unknown):,} rows have a label that the model never learned, such as "
                f'"{unknown[0]}". They count as wrong.'
            )
        if unmeasured := sorted(set(classifier.labels) - set(truth)):
            notes.append(
                f"No row has {len(unmeasured):,} of the model's labels, so their recall could not "
                f"be measured: {', '.join(unmeasured[:5])}{', ...' * (len(unmeasured) > 5)}."
            )
    if classifier.tags:
        beta = classifier.model.spec.options.get("beta", 1.0)
        tags = score_tags(answers.with_columns(truth=truths["tags"]), beta)
    if len(rows) < _FEW_ROWS:
        notes.append(f"With only {len(rows)} rows to score, trust the intervals and no more.")
    return Report(classifier.family, len(rows), labels, tags, notes=notes)
