"""The one path from a table to a scored classifier, whatever the family."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind import metrics
from sitekind.domains.words import SHIPPED_SPLITTER, Splitter
from sitekind.model.folder import REPORT_FILES, SEEN_FILE, SPLITTER_FILE
from sitekind.model.spec import Spec
from sitekind.parallel import map_slices
from sitekind.scoring.evaluation import score
from sitekind.scoring.report import Calibration, Report, Training
from sitekind.texts.classifier import Classifier, load
from sitekind.texts.fields import read_fields
from sitekind.texts.seen import Seen
from sitekind.training import splits
from sitekind.training.calibration import MIN_VAL_ROWS, calibrate
from sitekind.training.dataset import Dataset, read_dataset
from sitekind.training.families import FAMILIES
from sitekind.training.options import AUTO, TrainOptions
from sitekind.training.task import Task
from sitekind.training.teaching import taught

log = logging.getLogger(__name__)

# A forest is quick, and has a chance of winning, only on tables up to this size.
_FOREST_ROWS, _FOREST_LABELS = 20_000, 30


@dataclass(frozen=True)
class Fitted:
    """A calibrated model that has not yet met the test rows."""

    classifier: Classifier
    calibration: dict[str, Calibration]


def train_on(table: Any, options: TrainOptions) -> Classifier:
    with showing_progress(not options.quiet):
        data = with_teacher(*read(table, options), options)
        if options.model == AUTO:
            return finish(data, *_choose(data, options))
        return finish(data, fit(data, options), "as asked")


def read(table: Any, options: TrainOptions) -> tuple[Dataset, Classifier | None]:
    """The dataset, and the teacher if there is one."""
    teacher = load(options.teacher) if isinstance(options.teacher, str) else options.teacher
    data = read_dataset(table, options, teacher.columns if teacher else [])
    log.info("read %s rows", f"{len(data.table):,}")
    return data, teacher


def with_teacher(data: Dataset, teacher: Classifier | None, options: TrainOptions) -> Dataset:
    if teacher is None:
        return data
    log.info("asking the teacher")
    return taught(data, teacher, options.unlabelled, options.group)


def fit(data: Dataset, options: TrainOptions) -> Fitted:
    """Train the options' family on train, and calibrate it on val."""
    fields, files, splitter = data.fields, {}, None
    if options.domain and FAMILIES[options.model].reads_words:
        # The model keeps its own copy, so that a later splitter cannot change its answers.
        files[SPLITTER_FILE] = SHIPPED_SPLITTER.read_bytes()
        splitter = Splitter(files[SPLITTER_FILE])
        fields = [replace(each, part="words") if each.part == "name" else each for each in fields]
    train, val = (
        map_slices(lambda rows: read_fields(rows, fields, splitter), table, 50_000).hstack(
            marks.select(head.name for head in data.heads)
        )
        for table, marks in (data.lessons or data.part("train"), data.part("val"))
    )
    spec = Spec(options.model, fields, data.heads, splits.RULE, options.group, options.of_model())
    family = import_module(f"sitekind.training.families.{options.model}")
    log.info("training %s on %s rows", options.model, f"{len(train):,}")
    draft = family.fit(Task(spec, train, val), options)
    draft = replace(draft, files={**draft.files, **files})
    model, calibration = calibrate(draft, val, options.precision, options.beta)
    return Fitted(Classifier(model), calibration)


def merits(classifier: Classifier, table: pl.DataFrame, marks: pl.DataFrame) -> NDArray[np.float64]:
    """For each row, whether the best guess is right, or the F-beta of its tags, or their mean."""
    answers, parts = classifier.predict(table.select(classifier.columns)), []
    if classifier.labels:
        parts.append((answers["best_guess"] == marks["label"]).fill_null(False).to_numpy())
    if classifier.tags:
        lists = (
            answers["tags"].list.set_intersection(marks["tags"]),
            answers["tags"],
            marks["tags"],
        )
        hits, given, true = (each.list.len().to_numpy() for each in lists)
        beta = classifier.model.spec.options["beta"]
        parts.append(np.where(given + true, metrics.f_score(hits, given, true, beta), 1))
    return np.asarray(np.mean(parts, axis=0))


def measure_of(data: Dataset) -> str:
    """What the mean of `merits` is called."""
    return " and ".join(
        "accuracy" if head.kind == "single" else "tag F-score" for head in data.heads
    )


def _choose(data: Dataset, options: TrainOptions) -> tuple[Fitted, str]:
    """ngram is the faster, so the forest must be better by more than chance."""
    ngram = fit(data, replace(options, model="ngram"))
    val = data.part("val")
    if len(val[0]) < MIN_VAL_ROWS:
        return ngram, "since val has too few rows to compare families on"
    rows = len((data.lessons or data.part("train"))[0])
    if rows > _FOREST_ROWS or sum(len(head.labels) for head in data.heads) > _FOREST_LABELS:
        return ngram, "the only family that is quick with so many rows or labels"
    forest = fit(data, replace(options, model="forest"))
    ours, theirs = merits(ngram.classifier, *val), merits(forest.classifier, *val)
    means = f"{ours.mean():.3f} for ngram and {theirs.mean():.3f} for forest"
    figures = f"{measure_of(data)} on val is {means}"
    gains = theirs - ours
    if gains.mean() > 2 * gains.std() / len(gains) ** 0.5:
        return forest, f"since {figures}"
    return ngram, f"since {figures}" + ", within chance, and ngram is faster" * bool(
        gains.mean() >= 0
    )


def finish(data: Dataset, fitted: Fitted, choice: str) -> Classifier:
    """The classifier with its report on the test rows, and its memory of the others."""
    classifier, model = fitted.classifier, fitted.classifier.model
    table, marks = data.part("test")
    report = Report(
        classifier.family,
        0,
        None,
        None,
        notes=["There are no test rows, so accuracy on new rows could not be measured."],
    )
    if len(table):
        log.info("scoring %s test rows", f"{len(table):,}")
        report = score(classifier, table.select(classifier.columns), marks.to_dict())
    notes = [*data.notes, *report.notes]
    if len(fitted.calibration) < len(data.heads):
        notes.append(
            f"With under {MIN_VAL_ROWS} usable val rows, confidence could not be calibrated, "
            "and no threshold could be chosen."
        )
    threshold = model.spec.head("label").thresholds[0] if classifier.labels else None
    if threshold == metrics.NEVER:
        notes.append(
            "No confidence is precise enough on val, so label is always null. Lower --precision."
        )
    training = Training(
        choice,
        data.split_by,
        {split: int((data.marks["split"] == split).sum()) for split in splits.SPLITS},
        fitted.calibration,
        threshold,
    )
    report = replace(report, training=training, left_out=data.left_out, notes=notes)
    seen = data.inherited | Seen.of(data.part("train")[1]) | Seen.of(data.part("val")[1], True)
    written = (report.to_json().encode(), report.to_html().encode())
    model.files = {
        **model.files,
        SEEN_FILE: bytes(seen),
        **dict(zip(REPORT_FILES, written, strict=True)),
    }
    return Classifier(model, report)


@contextmanager
def showing_progress(shown: bool) -> Iterator[None]:
    """Training logs to `sitekind.training`. Unless a program listens there, that goes to stderr."""
    logger = logging.getLogger("sitekind.training")
    if not shown or logger.isEnabledFor(logging.INFO):
        yield
        return
    handler, level, propagate = logging.StreamHandler(sys.stderr), logger.level, logger.propagate
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%X"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
