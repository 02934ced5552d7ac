"""The folder that a run of the loop leaves, and that the next run carries on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from sitekind.atomic import together
from sitekind.cleaning.decisions import read_decisions
from sitekind.cleaning.refine import Refined
from sitekind.cleaning.sheet import read_sheet
from sitekind.errors import InputError, OutputError
from sitekind.journal import Journal
from sitekind.model.folder import check_destination
from sitekind.tables.destination import Format, refuse_overwrite
from sitekind.tables.write import write_batches

_TABLES = ("table", "audit", "changes")


def check_sheet(path: Path | None, decisions: str | None) -> None:
    """Stop before an audit replaces one with typed decisions that are kept nowhere else."""
    try:
        sheet = read_sheet(path) if path and path.is_file() else None
    except InputError:  # so it is no audit
        return
    if (
        sheet is not None
        and set(sheet.drop_nulls("decision")["key"]) - read_decisions(decisions).keys()
    ):
        raise InputError(
            f"{path} has decisions typed into it. Keep them with sitekind review {path} --import, "
            "and name their file with --decisions."
        )


def check_folder(folder: Path, form: Format, inputs: Sequence[Path], decisions: str | None) -> None:
    """Stop if a round cannot be saved here, or would replace anything but an earlier round."""
    check_destination(folder / "model")
    is_ours = bool(list(_journal(folder).entries()))
    for path in (folder / f"{name}.{form}" for name in _TABLES):
        if path.exists() and not is_ours:
            raise OutputError(f"{path} is not from sitekind refine. Choose another folder.")
        for source in inputs:
            refuse_overwrite(path, source)
    check_sheet(folder / f"audit.{form}", decisions)


def save_round(refined: Refined, folder: Path, form: Format) -> Refined:
    """Write the folder. The result's `rounds` begin with those of the earlier runs."""
    journal = _journal(folder)
    earlier = list(journal.entries())
    rounds = refined.rounds.with_columns(pl.col("round") + len(earlier))
    changes = refined.changes.with_columns(pl.col("round") + len(earlier))
    # Reviewed changes are applied anew in each run, and only the new ones count for its round.
    reviewed = rounds["changed"][0]
    before = earlier[-1]["reviewed"] if earlier else 0
    rounds = rounds.with_columns(rounds["changed"].scatter(0, abs(reviewed - before)))
    with together():
        refined.model.save(folder / "model")
        for name, rows in zip(_TABLES, (refined.table, refined.audit.rows, changes), strict=True):
            write_batches(iter([rows]), folder / f"{name}.{form}", form)
        journal.add(row | {"reviewed": reviewed} for row in rounds.drop("kept").to_dicts())
    past = pl.DataFrame([row | {"kept": False} for row in earlier], rounds.schema)
    return replace(refined, rounds=pl.concat([past, rounds]))


def _journal(folder: Path) -> Journal:
    return Journal(folder / "rounds.jsonl", "rounds", 1)
