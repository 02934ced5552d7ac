"""What a report says, as small tables that the terminal and the HTML page both show."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sitekind.errors import printable
from sitekind.scoring.report import LEFT_OUT, Report, Training
from sitekind.scoring.scores import ClassScores, Interval, LabelScores, TagScores

_TERMINAL_ROWS = 12
_WEAKEST = 3


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    """Without one, each row is a name and its value."""
    shown: int = _TERMINAL_ROWS
    """How many rows under a header a terminal gets."""


def noted(notes: Sequence[str]) -> Section:
    return Section("Notes", [(note,) for note in notes])


def sections(report: Report) -> Iterator[Section]:
    """The report from top to bottom."""
    summary = [("model", report.family)]
    if report.training:
        summary = list(_training(report.family, report.training))
    summary += [
        ("left out", f"{count:,} {LEFT_OUT[why]}") for why, count in report.left_out.items()
    ]
    yield Section("Training" if report.training else "Evaluation", summary)
    rows = "test rows" if report.training else "rows"
    if label := report.label:
        yield Section(f"Label, on {label.rows:,} {rows}", list(_label(label)))
        yield _classes("label", label.classes)
        confusions = [
            (each.label, each.guess or "(outlier)", f"{each.rows:,}")
            for each in label.confusions
            if each.label != each.guess
        ]
        if confusions:
            yield Section("Confusions", confusions, ("label", "taken for", "rows"))
    if tags := report.tags:
        yield Section(f"Tags, on {tags.rows:,} {rows}", list(_tags(tags)))
        yield _classes("tag", tags.classes)
    if report.notes:
        yield noted(report.notes)


def as_text(parts: Iterable[Section]) -> str:
    blocks = []
    for section in (each for each in parts if each.rows):
        shown = section.rows[: section.shown] if section.header else section.rows
        rows = [list(map(printable, row)) for row in (section.header, *shown) if row]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if more := len(section.rows) - len(shown):
            lines.append(f"  and {more:,} more")
        blocks.append("\n".join([section.title, *lines]))
    return "\n\n".join(blocks)


def _training(family: str, training: Training) -> Iterator[tuple[str, str]]:
    yield "model", f"{family}, {training.choice}"
    yield "rows", ", ".join(f"{count:,} {split}" for split, count in training.rows.items())
    yield "split by", training.split_by
    for head, each in training.calibration.items():
        errors = f"ECE {each.error_before:.3f} before and {each.error_after:.3f} after, on val"
        yield f"{head} calibration", f"temperature {each.temperature:.2f}, {errors}"
    if training.threshold is not None:
        yield "label threshold", f"{training.threshold:.2f}"


def _label(scores: LabelScores) -> Iterator[tuple[str, str]]:
    yield "accuracy", _within(scores.accuracy, scores.accuracy_interval)
    yield "commonest label", f"{scores.commonest_share:.3f} of the rows"
    for k, share in scores.top_k.items():
        yield f"top {k}", _figure(share)
    yield "macro-F1", _within(scores.macro_f1, scores.macro_f1_interval)
    yield "weakest", _weakest(scores.classes)
    yield "calibration (ECE)", _figure(scores.calibration_error)
    yield "answered", f"{scores.answered:.3f}, of which right {_figure(scores.precision)}"
    yield "outliers", f"{scores.outliers:,}, counted as wrong"
    listed = f"recall {scores.list_recall:.3f}, mean length {scores.list_length:.2f}"
    yield f"labels above {scores.floor:g}", listed


def _tags(scores: TagScores) -> Iterator[tuple[str, str]]:
    yield "micro-F1", _within(scores.micro_f1, scores.micro_f1_interval)
    if scores.beta != 1:
        yield f"micro-F{scores.beta:g}", _figure(scores.f_beta)
    yield "precision; recall", f"{_figure(scores.precision)}; {_figure(scores.recall)}"
    yield "macro-F1", _figure(scores.macro_f1)
    yield "weakest", _weakest(scores.classes)
    yield "P@1; R@5", f"{_figure(scores.precision_at_1)}; {_figure(scores.recall_at_5)}"
    yield "tags a row", f"{scores.mean_length:.2f}"
    yield "outliers", f"{scores.outliers:,}"


def _classes(noun: str, classes: Sequence[ClassScores]) -> Section:
    rows = [
        (each.label, f"{each.rows:,}", *map(_figure, (each.precision, each.recall, each.f1)))
        for each in classes
    ]
    return Section(f"By {noun}, weakest first", rows, (noun, "rows", "precision", "recall", "F1"))


def _weakest(classes: Sequence[ClassScores]) -> str:
    weakest = classes[: min(_WEAKEST, max(1, len(classes) // 2))]
    return ", ".join(f"{each.label} (F1 {each.f1:.2f})" for each in weakest) or "-"


def _within(value: float, interval: Interval) -> str:
    return f"{value:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f})"


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
