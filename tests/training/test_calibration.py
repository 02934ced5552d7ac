import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import sitekind
from sitekind.model.spec import Head
from sitekind.training.calibration import fit_temperature


def test_the_temperature_that_made_the_labels_is_found():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 6, (20_000, 4))
    target = rng.multinomial(1, softmax(logits / 3, axis=1))
    assert fit_temperature(Head("h", "single", "abcd"), logits, target)[0] == pytest.approx(
        3, rel=0.05
    )


def test_confidence_matches_the_noise_in_the_labels(classifier, notes):
    # Three labels in ten are drawn anew, and a third of those come out right.
    assert classifier.predict(notes(500, seed=9))["confidence"].mean() == pytest.approx(
        0.8, abs=0.05
    )


def test_a_small_val_with_no_error_does_not_make_it_certain(notes):
    model = sitekind.train(notes(300), text="text", label="kind", quiet=True)
    assert model.report.label.accuracy == 1
    assert 0.9 < model.predict(notes(100, seed=5))["confidence"].mean() < 0.995


def test_the_threshold_keeps_the_precision_that_was_asked(notes):
    def table(seed):
        numbers = pl.Series(np.random.default_rng(seed).integers(10**6, size=2000)).cast(pl.String)
        vague = notes(2000, seed + 1).with_columns(text="hard to say " + numbers)
        return pl.concat([notes(1000, seed), vague])

    model = sitekind.train(table(0), text="text", label="kind", precision=0.95, quiet=True)
    scores = model.evaluate(table(5)).label
    assert scores.accuracy < 0.85
    assert scores.precision > 0.92
    assert scores.answered > 0.3


def test_beta_trades_precision_for_recall_and_rare_tags_share_a_threshold(notes):
    table = notes(3000, noise=0.8).with_columns(
        about=pl.concat_list(
            "kind",
            *(pl.when(pl.int_range(3000) % 211 == n).then(pl.lit(f"rare{n}")) for n in (1, 2)),
        ).list.drop_nulls()
    )
    strict, loose = (
        sitekind.train(table, text="text", tags="about", beta=beta, model="ngram", quiet=True)
        for beta in (0.3, 3)
    )
    assert strict.report.tags.precision > loose.report.tags.precision + 0.05
    assert strict.report.tags.recall < loose.report.tags.recall - 0.2
    thresholds = dict(zip(strict.tags, strict.model.spec.heads[0].thresholds, strict=True))
    assert thresholds["rare1"] == thresholds["rare2"]
    assert len({thresholds[tag] for tag in ("cars", "food", "pets")}) == 3


def test_tags_that_cannot_be_learned_do_not_drag_the_shared_threshold_to_zero(notes):
    rng = np.random.default_rng(0)
    noise = [[f"tag{n}" for n in rng.integers(400, size=2)] for _ in range(1000)]
    table = notes(1000).with_columns(about=pl.concat_list("kind", pl.Series(noise)))
    scores = sitekind.train(table, text="text", tags="about", quiet=True).report.tags
    assert scores.mean_length < 3
    assert scores.precision > 0.5
