"""Shaping a label set: its long tail, its hierarchy, and the classes that should be one."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from sitekind.cleaning.folds import out_of_fold
from sitekind.cleaning.mapping import levels_of, mapped
from sitekind.cleaning.models import read_for_training
from sitekind.cleaning.options import ShapeOptions
from sitekind.cleaning.rows import read_labelled
from sitekind.errors import InputError
from sitekind.options import apart
from sitekind.scoring.sections import Section, as_text, noted
from sitekind.texts.labels import distinct

_COVERAGES = (0.8, 0.9, 0.95)
# Two classes should be one if each gives the other this share of its rows, and this many.
_TRADED_SHARE, _TRADED_ROWS = 0.1, 3


@dataclass(frozen=True)
class LabelSet:
    mapping: pl.DataFrame
    """Each `label`, commonest first, with its `new_label`, `rows` and `share`, and with texts the
    class that it might `merge_with`."""
    coverage: dict[float, int]
    """How many of the table's labels cover each share of its labelled rows."""
    merges: pl.DataFrame
    """New labels, `label` and `other`, with the share of each that is taken for the other."""
    notes: list[str]

    def __str__(self) -> str:
        rows = self.mapping["rows"].sum()
        kept = self.mapping.drop_nulls("new_label").group_by("new_label").agg(pl.col("rows").sum())
        kept = kept.sort("rows", "new_label", descending=[True, False])
        summary = [
            ("labels", f"{len(self.mapping):,}, on {rows:,} rows"),
            *((f"{share:.0%} of the rows", f"{n:,} labels") for share, n in self.coverage.items()),
            ("with one row", f"{len(self.mapping.filter(rows=1)):,} labels"),
            ("new labels", f"{len(kept):,}, on {kept['rows'].sum():,} rows"),
        ]
        merges = [(a, b, f"{ab:.0%}", f"{ba:.0%}") for a, b, ab, ba in self.merges.rows()]
        header = ("label", "other", "taken for the other", "and back")
        return as_text(
            [
                Section("The label set", summary),
                Section("New labels", [(a, f"{n:,}") for a, n in kept.rows()], ("label", "rows")),
                Section("Classes that trade errors, and might be merged", merges, header),
                noted(self.notes),
            ]
        )


def shape_labels(table: Any, **options: Any) -> LabelSet:
    """Count a table's labels, and map them to new ones. The options are `ShapeOptions`'.

    With `text` or `domain`, and any other `TrainOptions`, it also proposes merges.
    """
    asked, training = apart(ShapeOptions, options)
    if training.get("text") or training.get("domain"):
        data, settings = read_for_training(table, training)
    else:
        data, settings = read_labelled(table, training.pop("label", None), []), None
        if unused := sorted(training.keys() - {"quiet", "text", "domain"}):
            raise InputError(
                f'"{unused[0]}" is for proposing merges, which needs --text or --domain.'
            )
    counts = distinct(data.labels)
    if counts.is_empty():
        raise InputError(f"The column {data.title} is empty: no row has a label.")
    new, notes = mapped(counts["label"], asked.mapping, asked.separator)
    if asked.level:
        paths, joint = levels_of(new, asked.separator)
        new = paths.list.head(asked.level).list.join(joint)
    counts = counts.with_columns(
        new_label=new, share=(pl.col("rows") / pl.col("rows").sum()).round(5)
    )
    if asked.coverage is not None:
        sizes = counts.drop_nulls("new_label").group_by("new_label").agg(pl.col("rows").sum())
        sizes = sizes.sort("rows", "new_label", descending=[True, False])
        head = sizes["new_label"][: _covering(sizes["rows"], asked.coverage)].implode()
        counts = counts.with_columns(pl.when(pl.col("new_label").is_in(head)).then("new_label"))
    counts = counts.select("label", "new_label", "rows", "share")

    guesses = pl.DataFrame(schema={"label": str, "rival": str, "rival_probability": float})
    if settings:
        data = data.relabelled(data.labels.replace_strict(*counts[:, :2], default=None))
        guesses = out_of_fold(data, settings, asked.folds).rows
    merges = _merges(guesses)
    if settings:
        partner = merges.unique("label", keep="first", maintain_order=True)
        merged = pl.col("new_label").replace_strict(
            *partner[:, :2], default=None, return_dtype=pl.String
        )
        counts = counts.with_columns(merge_with=merged)
    coverage = {share: _covering(counts["rows"], share) for share in _COVERAGES}
    return LabelSet(counts, coverage, merges, notes)


def _covering(sizes: pl.Series, share: float) -> int:
    """How many of these, from the first on, it takes."""
    return int((sizes.cum_sum() - sizes < share * int(sizes.sum()) - 1e-9).sum())


def _merges(guesses: pl.DataFrame) -> pl.DataFrame:
    """The smaller class of each pair comes first."""
    # By probability, since of two twin classes the model may always guess the larger.
    groups = guesses.with_columns(size=pl.len().over("label")).group_by(
        "label", "size", other="rival"
    )
    cells = groups.agg(len=pl.col("rival_probability").sum())
    cells = cells.with_columns(share=(pl.col("len") / pl.col("size")).round(3))
    traded = cells.filter(pl.col("share") >= _TRADED_SHARE, pl.col("len") >= _TRADED_ROWS)
    pairs = traded.join(
        traded, left_on=["label", "other"], right_on=["other", "label"], suffix="_back"
    )
    pairs = pairs.filter(
        (pl.col("size") < pl.col("size_back"))
        | ((pl.col("size") == pl.col("size_back")) & (pl.col("label") < pl.col("other")))
    )
    order = pl.min_horizontal("share", "share_back")
    return pairs.sort(-order, "label", "other").select("label", "other", "share", "share_back")
