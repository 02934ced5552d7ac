"""Checking that a table's labels can be learned."""

import polars as pl

from sitekind.errors import InputError
from sitekind.texts.labels import as_labels, as_lists, distinct, folded, has_several, respelled
from sitekind.training.options import TrainOptions

MAX_LABELS = 10_000
# Among more classes than this, some have one row by nature. Among fewer, it is likely a slip.
_FEW_CLASSES = 20


def read_labels(table: pl.DataFrame, options: TrainOptions) -> dict[str, tuple[str, pl.Series]]:
    """For each head, `label` or `tags`, the title of its column and its values."""
    titles = {"label": options.label, "tags": options.tags}
    if options.label and not options.tags and has_several(table[options.label]):
        titles = {"tags": options.label}
    found = {}
    for head, title in titles.items():
        if title:
            column = table[title]
            values = (
                as_labels(column) if head == "label" else as_lists(column, options.tag_separator)
            )
            values = _spelled_alike(values, options.merge_labels)
            found[head] = title, values.str.strip_chars() if head == "label" else values
    return found


def _spelled_alike(values: pl.Series, merge: bool) -> pl.Series:
    labels = distinct(values)["label"]
    if labels.is_empty():
        raise InputError(f"The column {values.name} is empty: no row has a label to learn.")
    plain = folded(labels)
    if not plain.is_duplicated().any():
        return values
    if merge:
        return respelled(values, labels.to_list())
    alike = labels.filter(plain == plain.filter(plain.is_duplicated())[0])
    shown = " and ".join(f'"{label}"' for label in alike[:4])
    raise InputError(
        f"The column {values.name} has labels that differ only in case or spaces: {shown}. "
        "Make them the same, or join them with --merge-labels."
    )


def classes_to_learn(title: str, values: pl.Series, min_rows: int | None) -> list[str]:
    """The labels or tags of these rows that are not too rare."""
    counts = distinct(values)
    lone = counts.filter(rows=1)["label"]
    kept = counts.filter(pl.col("rows") >= (min_rows or 1))["label"].to_list()
    if len(kept) > MAX_LABELS:
        raise InputError(
            f"The column {title} has {len(kept):,} different values, and the limit is "
            f"{MAX_LABELS:,}. Is it the right column? --min-class-rows leaves out the rare ones."
        )
    if len(kept) < (1 if values.dtype == pl.List else 2):
        found = f'only the class "{kept[0]}"' if kept else "no class"
        enough = f" with {min_rows} rows or more" if min_rows else " in rows with a text"
        raise InputError(
            f"The column {title} has {found}{enough}. A classifier needs at least two."
        )
    if min_rows is None and values.dtype != pl.List and len(lone):
        if len(lone) > values.count() / 2 and len(counts) > _FEW_CLASSES:
            raise InputError(
                f"Most rows have a value of their own in the column {title}, such as "
                f'"{lone[0][:60]}", so it holds no classes to learn. Is it the right column?'
            )
        if len(counts) <= _FEW_CLASSES:
            shown = ", ".join(f'"{label[:60]}"' for label in lone[:5])
            raise InputError(
                f"In the column {title}, only one row has the class {shown}. Correct it, add rows, "
                "or use --min-class-rows: 2 leaves such classes out, and 1 keeps them."
            )
    return kept
