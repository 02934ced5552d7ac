"""The options of each step. Those that train a model also take `TrainOptions`'."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sitekind.options import check, option


@dataclass(frozen=True, kw_only=True)
class _Checked:
    def __post_init__(self) -> None:
        check(self)


@dataclass(frozen=True, kw_only=True)
class _Mapped(_Checked):
    mapping: Any = option("A table with the columns label and new_label.", metavar="FILE")
    separator: str | None = option("Between a label's levels; by default > or /.", metavar="S")


@dataclass(frozen=True, kw_only=True)
class FoldOptions(_Checked):
    folds: int = option("Each row is judged by a model of the other folds.", 5, within=(2, 20))


@dataclass(frozen=True, kw_only=True)
class ShapeOptions(FoldOptions, _Mapped):
    level: int | None = option("Roll the hierarchy up to this level; 1 is the top.")
    coverage: float | None = option("Drop the labels past this share of the rows.", metavar="P")


@dataclass(frozen=True, kw_only=True)
class CleanOptions(_Mapped):
    text: Sequence[str] = option("A column of text. Repeat it for more.", (), metavar="COL")
    domain: str | None = option("A column of domain names or URLs.", metavar="COL")
    label: str | None = option("The column with each row's class.", metavar="COL")
    pages: bool = option("The rows are pages: set aside those that are not live.", False)


@dataclass(frozen=True, kw_only=True)
class AuditOptions(FoldOptions):
    top: int | None = option("List only this many rows.")
    decisions: Any = option("Apply these decisions first, and skip their rows.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class RefineOptions(AuditOptions):
    benchmark: Any = option("Reviewed rows to score on, or a drawn sample.", metavar="FILE")
    unattended: bool = option("Change the very clear labels without review, and repeat.", False)
    rounds: int = option("With --unattended, the most rounds of changes.", 4, within=(1, 50))
