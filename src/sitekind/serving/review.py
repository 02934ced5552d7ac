"""The page on which a person reviews an audit."""

import json
import os
from contextlib import suppress
from typing import Any

import polars as pl
from fastapi import FastAPI
from pydantic import BaseModel

from sitekind.cleaning.decisions import Action, Decision, Decisions
from sitekind.cleaning.sheet import read_sheet
from sitekind.errors import InputError
from sitekind.serving.site import new_site


class Step(BaseModel):
    keys: list[str]
    action: Action
    label: str | None = None


def review_app(sheet: Any, path: str | os.PathLike[str]) -> FastAPI:
    """Its handlers are coroutines, so that steps are taken one at a time."""
    table = read_sheet(sheet).unique("key", keep="first", maintain_order=True)
    decisions = Decisions(path)
    suggestions = dict(table["key", "suggested"].rows())
    labels = pl.concat([table["label"], table["suggested"]]).drop_nulls().unique().sort()
    app = new_site("review.html", "127.0.0.1", openapi_url=None)

    def standing(keys: Any) -> dict[str, Any]:
        latest = decisions.latest
        return {key: latest[key]._asdict() if key in latest else None for key in keys}

    @app.get("/rows")
    async def rows() -> dict[str, Any]:
        shown = table["key", "text", "label", "suggested", "confidence", "explanation"].to_dicts()
        for row in shown:
            row["explanation"] = _spans(row["explanation"])
        return {"rows": shown, "labels": labels.to_list(), "decisions": standing(suggestions)}

    @app.post("/decide")
    async def decide(step: Step) -> dict[str, Any]:
        typed, made = (step.label or "").strip(), []
        for key in step.keys:
            label = {"accept": suggestions.get(key), "relabel": typed}.get(step.action)
            if key not in suggestions:
                raise InputError("That row is not in this audit. Reload the page.")
            if step.action in ("accept", "relabel") and not label:
                raise InputError("There is no label to give. Choose one with R.")
            made.append(Decision(key, step.action, label))
        decisions.add(made)
        return standing(step.keys)

    @app.post("/undo")
    async def undo() -> dict[str, Any]:
        """The decisions of other audits are not on the page, so they are left alone."""
        last = next(reversed(decisions.steps.values()), [])
        if not any(each.key in suggestions for each in last):
            raise InputError("There is nothing of this audit to undo.")
        return standing(each.key for each in decisions.undo())

    return app


def _spans(cell: str | None) -> Any:
    """A spreadsheet may have cut the cell short, and the row can be reviewed without it."""
    with suppress(ValueError):
        return json.loads(cell or "[]")
    return []
