"""What the student should answer for each view, real or made up."""

import polars as pl
import torch
from torch import Tensor

from recipes.names.lessons import HEADS as NAME_HEADS
from recipes.pages.rows import KINDS, STATUSES
from recipes.pages.teacher import QUESTIONS, WIDTHS
from sitekind.model.spec import Head, Spec
from sitekind.training.targets import Targets

HEADS = [Head("status", "single", STATUSES), Head("kind", "single", KINDS), *NAME_HEADS]
ORIGINS = ["model", "directory", "made_up"]
"""Each has its own mix of topics. The student answers as for the first."""

_TRUST = {"topic": 0.7, "kind": 0.3}  # more, and the student learns the labelled pages by heart
_SPEC = Spec("", [], HEADS)
# Where a page has no list of risks, these topics leave it open whether it has one.
_RISKY = [
    "adult",
    "gambling",
    "food_drink",
    "sports",
    "general_retail",
    "hobbies",
    "health",
    "dating",
]


def lessons(views: pl.DataFrame, taught: Tensor | None) -> dict[str, Tensor]:
    """Each head's target, whose sum is the weight of a row, and the rows' `origin`.

    `taught` has the teachers' logits, which count only for English.
    """
    view, labelled_by = pl.col("view"), pl.col("labelled_by")
    views = views.with_columns(
        # A description shows that a site was alive, and so does a long text.
        pl.col("status").fill_null(
            pl.when(
                view.is_in(["head", "stretch"])
                | (pl.col("description").str.len_chars() > 50) & (pl.col("text") == "")
            ).then(pl.lit("live"))
        )
    )
    labels = {
        head.name: torch.from_numpy(Targets(_SPEC, head, views[head.name])[:]) for head in HEADS
    }

    def rows(*conditions: pl.Expr) -> Tensor:
        return views.select(pl.all_horizontal(*conditions).fill_null(False)).to_torch().float()

    lesson = dict(labels)
    if taught is not None:
        soft = {
            name: part.softmax(1)
            for name, part in zip(QUESTIONS, taught.split(WIDTHS, 1), strict=True)
        }
        english = rows(pl.col("lang").fill_null("en") == "en")
        # A part of a page may not show what the whole is about.
        trust = rows(view != "stretch") * (0.25 + 0.2 * rows(labelled_by == "model")) + 0.1
        for name in QUESTIONS:
            known = labels[name].sum(1, keepdim=True)
            share = known * (1 if name == "status" else 1 - english * (1 - trust * _TRUST[name]))
            lesson[name] = share * labels[name] + (1 - share) * english * soft[name]
        has_text = rows(pl.col("text") != "")
        lesson["status"] *= torch.maximum(labels["status"].sum(1, keepdim=True), has_text)
        # Dead pages teach no topic.
        live = torch.where(
            lesson["status"].any(1, keepdim=True), lesson["status"][:, :1] > 0.7, True
        )
        weight = live * (
            1
            - 0.6 * rows(view == "stretch")
            - 0.5
            * rows(
                view == "listed",
                labelled_by.is_null(),
                pl.col("text") == "",
                pl.col("description") == "",
            )
        )
        lesson["topic"] *= weight
        lesson["kind"] *= weight * (0.4 + 0.6 * has_text)
        lesson["subtopic"] *= (
            weight * (lesson["topic"].argmax(1) == labels["topic"].argmax(1))[:, None]
        )
    listed = rows(
        pl.col("risks").is_not_null(), (view != "stretch") | (pl.col("risks").list.len() == 0)
    )
    lesson["risks_known"] = torch.maximum(
        listed, rows(pl.col("risks").is_null(), ~pl.col("topic").is_in(_RISKY))
    )
    lesson["origin"] = (
        rows(labelled_by.ne_missing("model"), view != "made_up") + 2 * rows(view == "made_up")
    ).long()[:, 0]
    return lesson
