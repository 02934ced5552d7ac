"""Training the page model, and finishing it on val."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
import torch
from onnx import TensorProto
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recipes.names.teacher import TOPICS
from recipes.pages.lessons import HEADS
from recipes.pages.network import FIRST_WORD, MOST_WORDS, UNKNOWN, PageNetwork, slots_of
from sitekind import Model, NameClassifier
from sitekind.model.inputs import Ragged
from sitekind.model.spec import Field, Head, Spec
from sitekind.pages.extract import LENGTHS
from sitekind.training import splits
from sitekind.training.batches import indices, mixed_batches
from sitekind.training.calibration import calibrate
from sitekind.training.descent import descend
from sitekind.training.export import export_into
from sitekind.training.graphs import Graph
from sitekind.training.letters import Letters, words_in
from sitekind.training.network import Examples
from sitekind.training.task import Draft

TEXTS = [Field(name, "letters", length) for name, length in {"domain": 100, **LENGTHS}.items()]
FIELDS = [*TEXTS, Field("by_name", "vector", values=TOPICS)]

_LONGEST = sum(MOST_WORDS.values()) + len(MOST_WORDS)
_TRANSLATED = 0.25  # of the rows, which are put word by word into another language
_CHOICES = 8
_BORDER = 0x110000  # between fields. It is past Unicode, so no text has it, and it is its own hash
_NAMED = 0.6  # of the rows, which keep their domain name


class Sequences:
    """Each view's words and their slots in one line, with a gap after each field."""

    def __init__(self, views: pl.DataFrame, keys: pl.DataFrame) -> None:
        parts = []
        for number, field in enumerate(TEXTS):
            most = MOST_WORDS[field.name]
            rows, hashes = words_in(views[field.name], field)
            found = pl.DataFrame({"row": rows, "hash": hashes}).with_columns(
                at=pl.int_range(pl.len()).over("row")
            )
            found = found.filter(pl.col("at") < most).join(
                keys, "hash", "left", maintain_order="left"
            )
            slots = pl.Series(slots_of(number, most)).gather(found["at"])
            parts.append(
                found.select(
                    "row", word=(pl.col("place") + FIRST_WORD).fill_null(UNKNOWN), slot=slots
                ).cast(pl.Int32)
            )
            parts.append(
                pl.DataFrame({"row": np.arange(len(views)), "word": 0, "slot": 0}).cast(pl.Int32)
            )
        line = pl.concat(parts).sort("row", maintain_order=True)
        sizes = np.bincount(line["row"].to_numpy())
        self._columns = [
            Ragged(line[name].to_numpy(), sizes, _LONGEST) for name in ("word", "slot")
        ]
        self.lengths = torch.tensor(sizes)

    def __getitem__(self, rows: Tensor) -> list[Tensor]:
        return [torch.from_numpy(each[rows.numpy()]).long() for each in self._columns]


def translators(vocabulary: pl.DataFrame, english: Tensor) -> Tensor:
    """As [language, word, choice], words of other languages to put in an English word's place."""
    words = vocabulary.with_row_index("own", FIRST_WORD).with_columns(
        english=english[FIRST_WORD:].numpy()
    )
    tables, rng = [], np.random.default_rng(0)
    for languages in (
        ["de"],
        ["cs"],
        ["sk", "cs"],
        ["fr", "es", "it", "pt"],
        ["de"],
        ["cs", "sk"],
        ["pl", "ru", "nl"],
    ):
        table = torch.arange(len(english))[:, None].repeat(1, _CHOICES)
        foreign = words.filter(
            pl.col("language").is_in(languages), pl.col("own") != pl.col("english")
        )
        for choice in range(_CHOICES):
            luck = (pl.col("share") + 1e-6).log() + pl.Series(rng.gumbel(size=len(foreign)))
            drawn = foreign.sort(luck).unique("english", keep="last")
            table[drawn["english"].to_torch(), choice] = drawn["own"].cast(pl.Int64).to_torch()
        tables.append(table)
    return torch.stack(tables)


def fit(
    network: PageNetwork,
    views: Sequences,
    lessons: Mapping[str, Tensor],
    order: Tensor,
    translator: Tensor,
) -> None:
    """Learn from the rows of `order`, each as often as it is there."""

    def loss_of(batch: Tensor) -> Tensor:
        rows = order[batch]
        words, slots = views[rows]
        wanted = {name: each[rows] for name, each in lessons.items()}
        has_name = torch.rand(len(rows), 1) < _NAMED
        words = words * (has_name | (slots >= slots_of(1, 1)[0]))
        language = torch.randint(len(translator), (len(rows), 1))
        translated = translator[language, words, torch.randint(_CHOICES, words.shape)]
        chosen = (torch.rand(len(rows)) < _TRANSLATED) & (wanted["origin"] < 2)
        logits = network.heads(
            network.features(torch.where(chosen[:, None], translated, words), slots), wanted
        )
        logits["topic"] = logits["topic"] + 10 * network.origins(wanted["origin"])
        weights = {"topic": 1, "subtopic": 0.3, "kind": 0.7, "status": 1}
        risks = binary_cross_entropy_with_logits(
            logits["risks"], wanted["risks"], wanted["risks_known"], reduction="sum"
        )
        return risks + sum(
            weight * cross_entropy(logits[name], wanted[name], reduction="sum")
            for name, weight in weights.items()
        )

    descend(
        network,
        loss_of,
        mixed_batches(views.lengths[order], 192, 1, pool=64),
        2e-3,
        weight_decay=0.05,
    )


def finish(network: PageNetwork, keys: pl.DataFrame, val: pl.DataFrame) -> Model:
    """Join the network with the name's evidence, and calibrate the two together."""
    network.store()
    names = NameClassifier()
    val = val.with_columns(
        by_name=np.stack([names.topic_probabilities(each) for each in val["domain"]]),
        topics=pl.when(pl.col("topic").is_not_null()).then(pl.concat_list("topic")),
    )
    spec = Spec(
        "page", FIELDS, [*HEADS, Head("topics", "multi", TOPICS, max_labels=3)], splits.RULE
    )
    g = Graph(FIELDS)
    values = [*_front(g, keys), "by_name"]
    inputs = Examples(spec, g, values, val)[torch.arange(len(val))][0]
    _fit_on_val(network, inputs, val)
    example = [each[:3].contiguous() for each in inputs]
    logits = export_into(g, network, values, example)
    model = calibrate(Draft(spec, g, logits), val, precision=0.89, beta=2)[0]
    # Val has too few risks to be trusted far with their thresholds.
    heads = [
        replace(head, thresholds=np.clip(head.thresholds, 0.2, 0.5).tolist())
        if head.name == "risks"
        else head
        for head in model.spec.heads
    ]
    return Model(replace(model.spec, heads=heads), model.files)


def _front(g: Graph, keys: pl.DataFrame) -> list[str]:
    """The words of all the fields in one line, and their slots. One pass is quicker than five."""
    border = g(
        "Expand", np.int32(_BORDER), g("Concat", g("Shape", TEXTS[0].name, end=1), [1], axis=0)
    )
    joined = g("Concat", *(part for field in TEXTS for part in (border, field.name)), axis=1)
    length = sum(field.max_length + 1 for field in TEXTS)
    hashes = g("Transpose", Letters(g, Field(joined, "letters", length)).words())
    # Each word's field, counted from 1, and its position there, where the border is 0.
    fields = g("CumSum", g("Cast", g("Equal", hashes, np.int32(_BORDER)), to=TensorProto.INT64), 1)
    fields = g("Min", fields, len(TEXTS))
    at = g(
        "Expand",
        g("Slice", np.arange(length + 2), [0], g("Shape", hashes, start=1)),
        g("Shape", hashes),
    )
    far = g("Expand", length, g("Concat", g("Shape", hashes, end=1), [len(TEXTS) + 1], axis=0))
    starts = g("ScatterElements", far, fields, at, axis=1, reduction="min")
    positions = g("Min", g("Sub", at, g("GatherElements", starts, fields, axis=1)), _LONGEST)

    slots, kept = np.zeros((2, len(TEXTS) + 1, _LONGEST + 1), np.int32)
    for number, most in enumerate(MOST_WORDS.values()):
        slots[number + 1, 1 : most + 1], kept[number + 1, 1 : most + 1] = slots_of(number, most), 1
    cell = g("Add", g("Mul", fields, _LONGEST + 1), positions)
    known = np.append(np.int32(0), keys["hash"].to_numpy())
    places = np.append(0, keys["place"].to_numpy() + FIRST_WORD)
    words = g.find(g("Mul", hashes, g.lookup(kept.ravel(), cell)), known, places, UNKNOWN)
    return [words, g.lookup(slots.ravel().astype(np.int64), cell)]


def _fit_on_val(network: PageNetwork, inputs: list[Tensor], val: pl.DataFrame) -> None:
    """The name's weight, and shifts for the classes that are held near zero."""
    with torch.no_grad():
        status, _, topic, *_ = network(*inputs)
    truths = indices(val["topic"], TOPICS), indices(val["status"], list(HEADS[0].labels))
    gains = torch.ones(2)
    fitted = [network.name_weight, network.topic_shift, network.status_shift, gains]
    optimizer = torch.optim.LBFGS(
        [each.requires_grad_() for each in fitted], max_iter=200, line_search_fn="strong_wolfe"
    )

    def loss_of() -> Tensor:
        optimizer.zero_grad()
        logits = (
            (topic + network.from_name(inputs[2])) * gains[0],
            (status + network.status_shift) * gains[1],
        )
        loss = sum(
            cross_entropy(*each, reduction="sum") for each in zip(logits, truths, strict=True)
        )
        loss = (
            loss + 20 * network.topic_shift.square().sum() + 2 * network.status_shift.square().sum()
        )
        loss.backward()
        return loss

    optimizer.step(loss_of)
    for each in fitted:
        each.requires_grad_(False)
