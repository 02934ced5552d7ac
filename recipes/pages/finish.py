"""Joining the trained network with its SVMs and the name, and calibrating them on val."""

from dataclasses import replace

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from recipes.names.teacher import TOPICS
from recipes.pages.front import TEXTS, front
from recipes.pages.lessons import HEADS
from recipes.pages.margins import fit_margins
from recipes.pages.network import Margins, PageNetwork, repeats_of, signs_of_life
from recipes.pages.student import Sequences
from sitekind import Model, NameClassifier
from sitekind.model.spec import Field, Head, Spec
from sitekind.training import splits
from sitekind.training.batches import indices
from sitekind.training.calibration import calibrate
from sitekind.training.export import export_into
from sitekind.training.graphs import Graph
from sitekind.training.network import Examples
from sitekind.training.task import Draft
from sitekind.training.words import FIRST_WORD

FIELDS = [*TEXTS, Field("by_name", "vector", values=TOPICS)]


def finish(
    network: PageNetwork,
    keys: pl.DataFrame,
    kinds: pl.DataFrame,
    statuses: pl.DataFrame,
    val: pl.DataFrame,
) -> Model:
    """Join the network with SVMs on these pages and the name's evidence, and calibrate them all."""
    network.eval()
    stored = np.append(np.arange(FIRST_WORD), keys["place"].unique().sort() + FIRST_WORD)
    network.store(
        torch.from_numpy(stored),
        _margins(network, keys, kinds, HEADS[1]),
        _margins(network, keys, statuses.with_columns(domain=pl.lit("")), HEADS[0]),
    )
    keys = keys.with_columns(pl.col("place").rank("dense") - 1)
    names = NameClassifier()
    val = val.with_columns(
        by_name=np.stack([names.topic_probabilities(each) for each in val["domain"]]),
        topics=pl.when(pl.col("topic").is_not_null()).then(pl.concat_list("topic")),
    )
    spec = Spec(
        "page", FIELDS, [*HEADS, Head("topics", "multi", TOPICS, max_labels=3)], splits.RULE
    )
    g = Graph(FIELDS)
    values = [*front(g, keys), "by_name"]
    inputs = Examples(spec, g, values, val)[torch.arange(len(val))][0]
    _fit_on_val(network, inputs, val)
    example = [each[:3].contiguous() for each in inputs]
    logits = export_into(g, network, values, example)
    model = calibrate(Draft(spec, g, logits), val, precision=0.89, beta=2)[0]
    # Val has too few risks to be trusted far with their thresholds.
    heads = [
        replace(head, thresholds=np.clip(head.thresholds, 0.4, 0.5).tolist())
        if head.name == "risks"
        else head
        for head in model.spec.heads
    ]
    return Model(replace(model.spec, heads=heads), model.files)


@torch.no_grad()
def _margins(network: PageNetwork, keys: pl.DataFrame, pages: pl.DataFrame, head: Head) -> Margins:
    words, slots = Sequences(pages, keys)[torch.arange(len(pages))]
    others = torch.zeros(len(pages), 0)
    if head.name == "status":
        parts = zip(words.split(128), slots.split(128), strict=True)
        others = signs_of_life(torch.cat([network.pooled(*p, repeats_of(p[0])) for p in parts]))
    truth = indices(pages[head.name], list(head.labels))
    return fit_margins(words, others, truth, network.english.long())


def _fit_on_val(network: PageNetwork, inputs: list[Tensor], val: pl.DataFrame) -> None:
    """The name's weight, and shifts for the classes that are held near zero."""
    with torch.no_grad():
        status, kind, topic, *_ = network(*inputs)
    truths = [indices(val[head.name], list(head.labels)) for head in HEADS[:3]]
    gains = torch.ones(3)
    shifts = [network.status_shift, network.kind_shift, network.topic_shift]
    fitted = [network.name_weight, *shifts, gains]
    optimizer = torch.optim.LBFGS(
        [each.requires_grad_() for each in fitted], max_iter=200, line_search_fn="strong_wolfe"
    )

    def loss_of() -> Tensor:
        optimizer.zero_grad()
        logits = (status + shifts[0], kind + shifts[1], topic + network.from_name(inputs[2]))
        loss = sum(
            cross_entropy(each * gain, truth, reduction="sum") + stiffness * shift.square().sum()
            for each, gain, truth, shift, stiffness in zip(
                logits, gains, truths, shifts, (2, 5, 20), strict=True
            )
        )
        loss.backward()
        return loss

    optimizer.step(loss_of)
    for each in fitted:
        each.requires_grad_(False)
