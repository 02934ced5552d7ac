"""The report of a training run or an evaluation."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sitekind.atomic import replacing
from sitekind.errors import InputError
from sitekind.scoring.scores import LabelScores, TagScores

LEFT_OUT = {
    "train": "that the model trained on",
    "val": "that it was tuned and calibrated on",
    "no_text": "with no text",
    "no_label": "with no label",
    "rare": "of a rare class",
    "repeated": "held-out that repeat a text or group of an earlier split",
    "teacher": "held-out that the teacher has seen",
    "benchmark": "that are in the benchmark",
}
"""Why a row is not used."""


@dataclass(frozen=True)
class Calibration:
    """Of one head, on val."""

    temperature: float
    error_before: float
    error_after: float


@dataclass(frozen=True)
class Training:
    choice: str
    """Why it is this family."""
    split_by: str
    rows: dict[str, int]
    """In each split."""
    calibration: dict[str, Calibration]
    threshold: float | None
    """The confidence below which `label` is null."""


@dataclass(frozen=True)
class Report:
    """Scores on rows that the model has not seen. `print` it, or `save` it as JSON or HTML."""

    family: str
    rows: int
    """How many were scored."""
    label: LabelScores | None
    tags: TagScores | None
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What could not be measured, and what else to know."""
    training: Training | None = None

    def __str__(self) -> str:
        from sitekind.scoring.sections import as_text, sections

        return as_text(sections(self))

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    def to_html(self) -> str:
        """One page that loads nothing else, and has no script."""
        from sitekind.scoring.report_html import as_html

        return as_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON or HTML, by the extension."""
        content = self.to_json() if is_json(Path(path)) else self.to_html()
        with replacing(Path(path)) as file:
            file.write(content.encode())


def is_json(path: Path) -> bool:
    """Whether a report's path is for JSON, and not for HTML."""
    if path.suffix.lower() not in (".json", ".html", ".htm"):
        raise InputError(f"A report is written as .json or .html, and {path} is neither.")
    return path.suffix.lower() == ".json"
