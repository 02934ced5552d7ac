"""The loop: apply decisions, retrain, score on fixed rows, and audit again."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from sitekind.cleaning.audit import Audit, audit_of, doubts
from sitekind.cleaning.benchmark import read_benchmark
from sitekind.cleaning.decisions import decided, read_decisions
from sitekind.cleaning.folds import Judged, out_of_fold
from sitekind.cleaning.models import identities, read_for_training, trained
from sitekind.cleaning.options import RefineOptions
from sitekind.cleaning.rows import Labelled
from sitekind.options import apart
from sitekind.scoring.scores import score_guesses
from sitekind.scoring.sections import Section, as_text, noted
from sitekind.texts.classifier import Classifier
from sitekind.texts.labels import spelled_like
from sitekind.texts.seen import Seen
from sitekind.training import splits

_FEW_CHANGES = 0.005  # of the rows, below which the loop has settled
_CLEAR = 0.95  # the probability that a guess is true, from which it replaces the label
_DOUBTFUL = 0.8  # the doubt from which any other row is left out of a round's model
_LEAST_ODDS = 2  # of the guess against the label, by the model alone


@dataclass(frozen=True)
class Refined:
    """All but `rounds` and `changes` are of the round that scored best."""

    table: pl.DataFrame
    model: Classifier
    audit: Audit
    """What is left to review."""
    rounds: pl.DataFrame
    """Each `round`, the `rows` that it used and `changed`, its scores, and if it is `kept`."""
    changes: pl.DataFrame
    """Each `row` whose `label` a `round` changed: `by` review or by the model, and if it is `kept`.
    The `new_label` of a dropped row is null."""
    notes: list[str]

    def __str__(self) -> str:
        rows = [
            (str(n), f"{size:,}", f"{changed:,}", f"{accuracy:.3f}", f"{f1:.3f}", "kept" * kept)
            for n, size, changed, accuracy, f1, kept in self.rounds.rows()
        ]
        header = ("round", "rows", "changed", "accuracy", "macro-F1", "")
        return as_text([Section("Rounds", rows, header, shown=len(rows)), noted(self.notes)])


def refine(table: Any, **options: Any) -> Refined:
    """Run the loop. The options are `RefineOptions`' and `TrainOptions`'."""
    asked, training = apart(RefineOptions, options)
    source, settings = read_for_training(table, training)
    decisions = read_decisions(asked.decisions)
    benchmark, typed, note = read_benchmark(source, settings, asked.benchmark, decisions)
    benchmark = benchmark.relabelled(spelled_like(benchmark.labels, source.labels))
    reviewed, is_reviewed = decided(source, decisions | typed)
    marks = identities(reviewed, settings)
    is_held = Seen.of(identities(benchmark, settings)).has(marks)
    data, settled = reviewed.filter(~is_held), reviewed.marks["row"].filter(is_reviewed)
    # The benchmark stands in for the test split, so the table's other rows are all used.
    split = splits.assign(marks["key"], None).replace("test", "train").filter(~is_held)

    changes, rounds, best = [_changes(source, reviewed, 0, "review")], [], None
    is_used = pl.repeat(True, len(data), eager=True)
    for number in range(1 + asked.rounds * asked.unattended):
        model = trained(
            settings, (data.filter(is_used), split.filter(is_used)), (benchmark, "test")
        )
        guesses = model.predict(benchmark.columns(model.columns))["best_guess"]
        (accuracy, _), (macro_f1, _) = score_guesses(benchmark.labels, guesses)
        rounds.append(
            (number, int(is_used.sum()), len(changes[-1]), round(accuracy, 4), round(macro_f1, 4))
        )
        judged = out_of_fold(data, settings, asked.folds)
        if best is None or accuracy >= best[0]:
            best = accuracy, number, data, model, judged
        if not asked.unattended or number == asked.rounds:
            break
        corrected, is_doubtful = _corrected(data, judged, settled)
        is_used = ~is_doubtful | (split == "val")  # which stays whole, to calibrate on
        changed = _changes(data, corrected, number + 1, "model")
        if len(changed) < max(1, _FEW_CHANGES * len(data) * (number > 0)):
            break
        data = corrected
        changes.append(changed)

    assert best is not None
    _, kept, data, model, judged = best
    whole = reviewed.relabelled(reviewed.labels.clone().scatter((~is_held).arg_true(), data.labels))
    scores = pl.DataFrame(
        rounds, ["round", "rows", "changed", "accuracy", "macro_f1"], orient="row"
    )
    notes = [note]
    if len(rounds) > 1:
        notes.append("The kept round was chosen on these rows, which flatters its score a little.")
    return Refined(
        whole.as_table(),
        model,
        audit_of(judged, data, settings, settled, asked.top),
        scores.with_columns(kept=pl.col("round") == kept),
        pl.concat(changes).with_columns(kept=pl.col("round") <= kept),
        notes,
    )


def _corrected(data: Labelled, judged: Judged, settled: pl.Series) -> tuple[Labelled, pl.Series]:
    """The rows with the very clear labels changed, and which of the others are doubtful."""
    rows, is_clear = data.marks["row"], pl.col("support") >= _CLEAR
    open_rows = doubts(judged).filter(
        ~pl.col("row").is_in(settled.implode()),
        pl.col("confidence") >= _LEAST_ODDS * pl.col("probability"),
    )
    clear = open_rows.filter(is_clear)
    doubtful = open_rows.filter(~is_clear, pl.col("doubt") >= _DOUBTFUL)
    guess = rows.replace_strict(clear["row"], clear["guess"], default=None, return_dtype=pl.String)
    return data.relabelled(guess.fill_null(data.labels)), rows.is_in(doubtful["row"].implode())


def _changes(before: Labelled, after: Labelled, number: int, by: str) -> pl.DataFrame:
    new = after.marks.select("row", new_label="label", is_there=True)
    rows = before.marks.join(new, "row", "left", maintain_order="left")
    rows = rows.filter(
        pl.col("label").ne_missing(pl.col("new_label")) | pl.col("is_there").is_null()
    )
    return rows.select("row", "text", "label", "new_label", round=pl.lit(number), by=pl.lit(by))
