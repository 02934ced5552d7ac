"""Training the splitter on real and made-up names."""

import random
from pathlib import Path

import numpy as np
import polars as pl
import torch
from onnx import TensorProto, helper
from torch import Tensor

from recipes.kept import Kept
from recipes.splitter import graph, network, phrases
from recipes.splitter.dictionary import MAX_WORD, build_dictionary
from sitekind.domains.words import NAME
from sitekind.model.batches import Ragged
from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.training.batches import shuffled_batches
from sitekind.training.descent import descend
from sitekind.training.export import export_into
from sitekind.training.graphs import Graph

_GOLD_REPEATS = 12
_MAX_LETTERS = 32


class Stages(Kept):
    def splitter(self) -> bytes:
        """words.onnx."""
        firms = phrases.firm_names(self._data)
        return fit(
            self._table("dictionary", lambda: build_dictionary(self._data, firms)),
            self._table("lessons", lambda: lessons(self._data, firms)),
        )


def lessons(data: Path, firms: pl.Series) -> pl.DataFrame:
    """Each `phrase`, with some of its spaces as hyphens, and its `origin`."""
    rng = random.Random(0)
    origins = {
        "gold": phrases.gold(data, "train") * _GOLD_REPEATS,
        "foreign": phrases.foreign(data, rng),
        "english": phrases.english(data, rng),
        "firms": phrases.firms(firms.unique(maintain_order=True), rng),
    }
    rows = [
        (phrase.replace(" ", "-", rng.random() < 0.06), origin)
        for origin, some in origins.items()
        for phrase in some
    ]
    table = pl.DataFrame(rows, ["phrase", "origin"], orient="row")
    held_out = [each.replace(" ", "") for s in ("dev", "test") for each in phrases.gold(data, s)]
    joined = pl.col("phrase").str.replace_all("[ -]", "")
    return table.filter(
        ~joined.is_in(held_out),
        joined.str.len_bytes().is_between(2, _MAX_LETTERS),
        ~pl.col("phrase").str.contains(f"[a-z]{{{MAX_WORD + 1}}}"),
    )


def fit(dictionary: pl.DataFrame, table: pl.DataFrame) -> bytes:
    torch.manual_seed(0)
    g = Graph([NAME])
    inputs = graph.spans(g, dictionary["word"])
    front = Session(g.serialize({str(at): value for at, value in enumerate(inputs)}))
    names = Inputs([NAME]).encode(table.select(name=pl.col("phrase").str.replace_all(" ", "")))
    words = table["phrase"].str.extract_all("[a-z]+|-").explode().str.len_bytes().to_numpy()
    marks = np.zeros(words.sum(), np.int64)
    marks[words.cumsum(dtype=np.int64) - words] = words
    lengths = Ragged(marks, names.lengths, NAME.max_length)
    origins = [(table["origin"] == each).to_torch() for each in ("firms", "gold")]
    facts = dictionary.with_columns(pl.col("word").str.len_bytes() / 6).to_torch(dtype=pl.Float32)
    scorer = network.Scorer(facts)

    def features(rows: Tensor) -> list[Tensor]:
        return [torch.from_numpy(each) for each in front(names[rows.numpy()]).values()]

    def loss_of(rows: Tensor) -> Tensor:
        scores = scorer(*features(rows), *(each[rows] for each in origins))
        return network.loss(scores, torch.from_numpy(lengths[rows.numpy()]).T)

    batches = shuffled_batches(torch.tensor(names.lengths), 256)
    descend(scorer, loss_of, batches, learning_rate=6e-3, weight_decay=0.05)
    scorer.store()
    [scores] = export_into(g, scorer, inputs, features(torch.arange(3)))
    kind = helper.make_tensor_value_info("words", TensorProto.UINT8, ["rows", "words_length"])
    return g.serialize({"words": graph.spaced(g, scores)}, [kind])
