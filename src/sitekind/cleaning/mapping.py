"""The file in which people merge, rename and drop labels."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sitekind.errors import InputError
from sitekind.tables.cells import as_written
from sitekind.tables.layout import Named
from sitekind.tables.memory import as_table
from sitekind.texts.fields import with_titles
from sitekind.texts.labels import as_cells, distinct, folded, spelled_like

COLUMNS = ["label", "new_label"]
OTHERS = "*"

_SEPARATORS = (">", "»", "::", "/", "|")


def levels_of(labels: pl.Series, separator: str | None) -> tuple[pl.Series, str]:
    """Each label's path from the top of its hierarchy, and how the levels are joined."""
    if separator is None:
        found = (mark for mark in _SEPARATORS if labels.str.contains(mark, literal=True).any())
        separator = next(found, _SEPARATORS[0])
    mark = separator.strip() or separator
    paths = labels.str.split(mark).list.eval(
        pl.element().str.strip_chars().filter(pl.element() != "")
    )
    is_spaced = labels.str.contains(f" {mark} ", literal=True).any()
    return paths, f" {mark} " if is_spaced else mark


def mapped(labels: pl.Series, mapping: Any, separator: str | None) -> tuple[pl.Series, list[str]]:
    """The new labels, with null for a dropped one, and notes on rules that met no label.

    A rule covers its label and all below it, and the deepest rule wins.
    """
    if mapping is None:
        return labels, []
    rules, names = _rules(mapping), distinct(labels)["label"]
    plain = folded(pl.concat([names, rules["label"]]))
    # A label is known first by its whole text, since `>10` and `10` have the same path.
    keys = [
        (text, *(tuple(path[:depth]) for depth in range(len(path), 0, -1)))
        for text, path in zip(plain, levels_of(plain, separator)[0].to_list(), strict=True)
    ]
    targets: dict[object, tuple[str, str | None]] = {}
    for (text, *paths), (label, new) in zip(keys[len(names) :], rules.rows(), strict=True):
        if targets.setdefault(text, (label, new))[1] != new:
            raise InputError(f'The mapping gives "{label}" two different new labels. Keep one.')
        for path in paths[:1]:
            targets.setdefault(path, (label, new))
    unused, renamed = dict(rules.rows()), []
    for name, own in zip(names, keys, strict=False):
        covering = [targets[key] for key in (*own, OTHERS) if key in targets]
        renamed.append(covering[0][1] if covering else name)
        for label, _ in covering:
            unused.pop(label, None)
    idle = [label for label in unused if label != OTHERS]
    notes = [
        f'{len(idle):,} rules of the mapping fit no label, such as "{each}".' for each in idle[:1]
    ]
    return labels.replace_strict(names, pl.Series(renamed, dtype=pl.String), default=None), notes


def _rules(mapping: Any) -> pl.DataFrame:
    if isinstance(mapping, Mapping) and not all(isinstance(v, list) for v in mapping.values()):
        mapping = dict(zip(COLUMNS, (list(mapping), list(mapping.values())), strict=True))
    table, called = as_table(mapping, Named(COLUMNS))
    columns = with_titles(table, COLUMNS, called)
    old, new = (as_written(as_cells(each)).str.strip_chars() for each in columns)
    if len(lost := new.filter(old.is_null()).drop_nulls()):
        raise InputError(f'In {called}, the new label "{lost[0]}" has no label beside it.')
    return pl.DataFrame([old, spelled_like(new, new)]).drop_nulls("label")
