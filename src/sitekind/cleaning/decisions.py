"""Reviewers' decisions, in a file that is only ever added to.

Each line is JSON. The first has the format's version. Any other is a step: some decisions that were
made together, or the undoing of an earlier step.
"""

import json
import os
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import polars as pl

from sitekind.cleaning.rows import Labelled, key_of
from sitekind.cleaning.sheet import read_sheet
from sitekind.errors import InputError
from sitekind.journal import Journal
from sitekind.texts.labels import folded, spelled_like

FORMAT_VERSION = 1

Action = Literal["accept", "keep", "relabel", "drop"]


class Decision(NamedTuple):
    key: str
    """Of the row's text, and of the label that it had."""
    action: Action
    label: str | None
    """The new label. None for `keep` and `drop`."""


class Decisions:
    """The steps of a file that still stand."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._journal = Journal(Path(path), "decisions", FORMAT_VERSION)
        self.steps: dict[str, list[Decision]] = {}
        for entry in self._journal.entries():
            try:
                self._take(entry)
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(f"{path} has a damaged step: {json.dumps(entry)[:80]}") from error

    @property
    def latest(self) -> dict[str, Decision]:
        """For each key, in the order in which they were made."""
        found: dict[str, Decision] = {}
        for step in self.steps.values():
            for decision in step:
                found.pop(decision.key, None)
                found[decision.key] = decision
        return found

    def add(self, decisions: Sequence[Decision]) -> None:
        """Take one step. It is on the disk when this returns."""
        rows = [each._asdict() for each in decisions]
        self._write({"step": secrets.token_hex(6), "decisions": rows})

    def undo(self) -> list[Decision]:
        """Take back the last step that stands, and give its decisions."""
        if not self.steps:
            return []
        step, decisions = next(reversed(self.steps.items()))
        self._write({"undo": step})
        return decisions

    def add_sheet(self, sheet: Any) -> int:
        """Take the decisions that were typed into a sheet. It gives the number of new ones."""
        latest = self.latest
        if new := [each for each in typed_into(read_sheet(sheet)) if latest.get(each.key) != each]:
            self.add(new)
        return len(new)

    def _write(self, entry: dict[str, Any]) -> None:
        self._journal.add([entry | {"time": f"{datetime.now(UTC):%FT%TZ}"}])
        self._take(entry)

    def _take(self, entry: Mapping[str, Any]) -> None:
        if "undo" in entry:
            self.steps.pop(entry["undo"], None)
            return
        step = [Decision(**each) for each in entry["decisions"]]
        if any(each.action not in get_args(Action) for each in step):
            raise ValueError("unknown action")
        self.steps[entry["step"]] = step


def typed_into(sheet: pl.DataFrame) -> list[Decision]:
    """A sheet's `decision` is accept, keep, drop, or a label that is in the sheet."""
    labels = pl.concat([sheet["label"], sheet["suggested"]]).drop_nulls().unique()
    known = dict(zip(folded(labels), labels, strict=True))
    rows = sheet.with_columns(plain=folded(sheet["decision"])).drop_nulls("decision")
    found: dict[str, Decision] = {}
    for key, typed, plain, suggested in rows["key", "decision", "plain", "suggested"].rows():
        if plain in ("keep", "drop"):
            decision = Decision(key, plain, None)
        elif plain == "accept" and suggested:
            decision = Decision(key, plain, suggested)
        elif plain.startswith("label:") and (label := typed[len("label:") :].strip()):
            decision = Decision(key, "relabel", label)
        elif plain in known:
            decision = Decision(key, "relabel", known[plain])
        else:
            raise InputError(
                f'The decision "{typed[:60]}" is not keep, drop, accept (with a suggestion), '
                f'or a label in the sheet. For another label, write "label: {typed[:60]}".'
            )
        if found.setdefault(key, decision) != decision:
            raise InputError(f"The rows with the key {key} are alike, and have two decisions.")
    return list(found.values())


def read_decisions(path: str | os.PathLike[str] | None) -> dict[str, Decision]:
    if path is not None and not Path(path).exists():
        raise InputError(f"There is no file {path}. sitekind review makes it.")
    return {} if path is None else Decisions(path).latest


def decided(data: Labelled, decisions: Mapping[str, Decision]) -> tuple[Labelled, pl.Series]:
    """The rows as the decisions leave them, and which of those were reviewed.

    A row that got a new label may have a later decision under that label.
    """
    if not decisions:
        return data, pl.repeat(False, len(data), eager=True)
    order = {key: at for at, key in enumerate(decisions)}
    new = pl.Series([each.label for each in decisions.values()], dtype=pl.String)
    plain = folded(new).to_list()
    new = spelled_like(new, data.labels)
    labels, keys, texts = data.labels.to_list(), data.keys(), folded(data.marks["text"])
    is_reviewed, is_kept = keys.is_in(list(order)), [True] * len(data)
    for at in is_reviewed.arg_true():
        key, last = keys[at], -1
        while order.get(key, -1) > last:
            last, is_kept[at] = order[key], decisions[key].action != "drop"
            if plain[last] is not None:
                labels[at], key = new[last], key_of(texts[at], plain[last])
    kept = pl.Series(is_kept)
    return data.relabelled(pl.Series(labels, dtype=pl.String)).filter(kept), is_reviewed.filter(
        kept
    )
