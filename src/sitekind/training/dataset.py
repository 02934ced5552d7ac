"""A user's table, checked and split, in the one form that every family starts from."""

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from sitekind.errors import InputError
from sitekind.model.spec import Field, Head
from sitekind.tables.layout import Named
from sitekind.tables.memory import as_table
from sitekind.texts.fields import read_fields, with_titles
from sitekind.texts.labels import distinct
from sitekind.texts.numbers import as_numbers, is_numeric
from sitekind.texts.seen import Seen, identify
from sitekind.training import splits
from sitekind.training.classes import classes_to_learn, read_labels
from sitekind.training.letters import MAX_LETTERS
from sitekind.training.options import TrainOptions

MAX_CATEGORY_VALUES = 500
_TINY = 100  # keys, among which the rule alone could leave a class nothing to learn from
_SPLIT = pl.col("split")


@dataclass(frozen=True)
class Dataset:
    table: pl.DataFrame
    """The user's columns."""
    marks: pl.DataFrame
    """For the same rows, their `split`, what `identify` gives, and a column for each head."""
    fields: list[Field]
    heads: list[Head]
    split_by: str
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    inherited: Seen = field(default_factory=Seen)
    """What a teacher or a benchmark adds to the rows that the model has seen."""
    lessons: tuple[pl.DataFrame, pl.DataFrame] | None = None
    """Rows and a teacher's probabilities for them, to learn from in place of the train split."""

    def part(self, split: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The table and the marks of one split."""
        chosen = self.marks["split"] == split
        return self.table.filter(chosen), self.marks.filter(chosen)

    def without(self, rows: pl.Series, reason: str) -> "Dataset":
        """These rows left out, and counted."""
        if not (count := int(rows.sum())):
            return self
        counted = self.left_out | {reason: self.left_out.get(reason, 0) + count}
        table, marks = self.table.filter(~rows), self.marks.filter(~rows)
        return replace(self, table=table, marks=marks, left_out=counted)


def read_dataset(given: Any, options: TrainOptions, also: list[str]) -> Dataset:
    """The rows to learn from and to score. It reads `also` these columns, for a teacher."""
    titles = [*options.columns, *filter(None, (options.label, options.tags, options.group)), *also]
    whole, called = as_table(given, Named([*titles, "split"]))
    if whole.is_empty():
        raise InputError(f"{called} has no rows.")
    table = with_titles(whole, titles, called)
    fields = _fields(table, options)
    table = table.with_columns(as_numbers(table[f.column]) for f in fields if f.kind == "number")
    labels = read_labels(table, options)
    marks = identify(table, fields, options.group)
    own = None
    if not Named(titles).fits("split"):
        own = next(
            (splits.own_splits(each) for each in whole if Named(["split"]).fits(each.name)), None
        )
    marks = marks.with_columns(
        split=splits.assign(marks["key"], own), **{head: each for head, (_, each) in labels.items()}
    )
    key = (
        f"the column {options.group}"
        if options.group
        else "the registrable domain"
        if options.domain
        else "the text"
    )
    data = Dataset(table, marks, fields, [], key if own is None else "the table's split column")

    data = data.without(marks["content"].is_null(), "no_text")
    if data.table.is_empty():
        raise InputError(f"{called} has no text or name to read in {', '.join(options.columns)}.")
    if "tags" not in labels:
        is_taught = (data.marks["split"] == "train") & (options.teacher is not None)
        data = data.without(data.marks["label"].is_null() & ~is_taught, "no_label")
    for head, (title, _) in labels.items():
        data = _with_classes(
            data, head, classes_to_learn(title, data.marks[head], options.min_class_rows)
        )
    if own is None and data.marks["key"].n_unique() < _TINY:
        data = _with_every_class_in_train(data)
    for earlier, later in (("train", _SPLIT != "train"), ("val", _SPLIT == "test")):
        repeats = Seen.of(data.part(earlier)[1]).has(data.marks)
        data = data.without(repeats & data.marks.select(later).to_series(), "repeated")
    return _with_what_train_has(data, {head: title for head, (title, _) in labels.items()}, options)


def _fields(table: pl.DataFrame, options: TrainOptions) -> list[Field]:
    fields = [Field("", "letters", MAX_LETTERS, column=name) for name in options.text]
    if options.domain:
        fields += [
            Field("", "letters", MAX_LETTERS, column=options.domain, part="name"),
            Field("", "category", column=options.domain, part="suffix"),
        ]
    for name in (*options.feature, *options.category):
        is_number = name in options.feature and is_numeric(table[name])
        fields.append(Field("", "number" if is_number else "category", column=name))
    return [replace(each, name=f"field_{at}") for at, each in enumerate(fields)]


def _with_classes(data: Dataset, head: str, kept: list[str]) -> Dataset:
    if head == "label":
        return data.without(~data.marks[head].is_in(kept).fill_null(True), "rare")
    tags = pl.col(head).list.filter(pl.element().is_in(kept))
    return replace(data, marks=data.marks.with_columns(tags))


def _with_every_class_in_train(data: Dataset) -> Dataset:
    classes = data.marks.select("key", "split", label="label" if "label" in data.marks else "tags")
    classes = classes.explode("label") if classes["label"].dtype == pl.List else classes
    keys = classes.filter(~(_SPLIT == "train").any().over("label")).drop_nulls()["key"]
    if keys.is_empty():
        return data
    moved = pl.when(pl.col("key").is_in(keys.implode())).then(pl.lit("train")).otherwise(_SPLIT)
    note = "Some held-out rows went to train, which had no row of their class."
    return replace(data, marks=data.marks.with_columns(split=moved), notes=[*data.notes, note])


def _with_what_train_has(data: Dataset, titles: dict[str, str], options: TrainOptions) -> Dataset:
    """The heads' labels and the categories' values."""
    table, marks = data.part("train")
    heads, notes = [], list(data.notes)
    for head, title in titles.items():
        labels = distinct(marks[head])["label"].sort().to_list()
        if len(labels) < (2 if head == "label" else 1):
            raise InputError(
                f"The train split has {len(marks):,} rows, with {len(labels)} of the classes in "
                f"{title}: too few to learn from. The rows are split by {data.split_by}."
            )
        counts = distinct(data.marks[head])
        if head == "label" and (lone := len(counts.filter(rows=1))):
            notes.append(f"{lone:,} classes have only one row, too few to both learn and measure.")
        if unlearned := len(counts) - len(labels):
            notes.append(f"{unlearned:,} values of {title} have no train row, and are never given.")
        if head == "label":
            heads.append(Head(head, "single", labels, column=title))
        else:
            heads.append(Head(head, "multi", labels, max_labels=options.max_labels, column=title))
    fields = []
    for each in data.fields:
        if each.kind == "category":
            counts = distinct(read_fields(table, [each]).to_series()).filter(pl.col("rows") > 1)
            each = replace(each, values=counts["label"][:MAX_CATEGORY_VALUES].to_list())
            if len(counts) > MAX_CATEGORY_VALUES and not each.part:
                notes.append(
                    f"Only the {MAX_CATEGORY_VALUES} commonest values of {each.column} count."
                )
        fields.append(each)
    return replace(data, fields=fields, heads=heads, notes=notes)
