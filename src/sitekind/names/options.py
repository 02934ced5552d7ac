"""The options that classifying names and classifying pages have alike."""

import copy
import os
from dataclasses import dataclass, fields
from typing import Any, Self

from sitekind.names.overrides import OverrideSource

CODES = ("iab", "naics")


@dataclass(frozen=True, kw_only=True)
class SiteOptions:
    min_confidence: float | None = None
    """`topic` is None below this. By default it is where 89% of the answers on val are right."""
    codes: bool = False
    """Whether to give the IAB Content 3.1 and NAICS codes of the topic or subtopic."""
    overrides: OverrideSource | None = None
    """Your own answers: a file with the columns domain and topic, a mapping, or "well-known"."""
    model: str | os.PathLike[str] | None = None
    """A model folder to use instead of the shipped one."""
    explain: bool = False
    """Whether to say how much each word speaks for the answer."""

    def options(self) -> dict[str, Any]:
        """To make another like it, in another process."""
        return {name: getattr(self, name) for name in OPTIONS}

    def with_options(self, min_confidence: float | None, codes: bool, explain: bool) -> Self:
        """The same models and overrides, which are not read again."""
        changed = copy.copy(self)
        vars(changed).update(min_confidence=min_confidence, codes=codes, explain=explain)
        return changed


OPTIONS = [each.name for each in fields(SiteOptions)]


def result_columns(result: type, codes: bool = False) -> list[str]:
    """The fields of a result that every table has, and with `codes` those too."""
    asked_for = ("reason", "explanation", *(() if codes else CODES))
    return [each.name for each in fields(result) if each.name not in asked_for]
