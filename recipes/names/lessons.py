"""The student's training table: real and made-up names, with the teachers' probabilities."""

import logging
from collections.abc import Sequence

import polars as pl
import torch
from torch import Tensor

from recipes.names import words
from recipes.names.labels import RISKS, SUBTOPICS
from recipes.names.made_up import NameMaker
from recipes.names.teacher import LEAVES, TOPICS, Teacher
from sitekind.model.spec import Head, Spec
from sitekind.parallel import map_in_order
from sitekind.training.targets import targets

_NAMED = SUBTOPICS.drop_nulls("subtopic")
HEADS = [
    Head("topic", "single", TOPICS),
    Head(
        "subtopic",
        "nested",
        _NAMED["subtopic"].to_list(),
        parent="topic",
        parent_labels=_NAMED["topic"].to_list(),
    ),
    Head("risks", "multi", list(RISKS), parent="topic"),
]
_SPEC = Spec("", [], HEADS)
# Where a row has a label of its own, this is its share of the target.
LABEL_WEIGHT = 0.25

log = logging.getLogger(__name__)


def made_up_names(rows: pl.DataFrame, dictionary: pl.DataFrame, known: list[str]) -> pl.DataFrame:
    """Several made-up names for each real one. `known` is the suffixes that teachers have met."""
    sites = rows.filter(origin="site")
    maker = NameMaker(sites, dictionary, seed=0)
    parts = [
        maker.crossed(2 * len(sites), ["suffix"]),
        maker.crossed(4 * len(sites), ["suffix", "topic"]),
        maker.with_each_word(10),
        maker.around(rows.filter(origin="term").select("name", "suffix"), 8),
        maker.under_word_suffixes(known, 200),
    ]
    names = pl.concat(parts, how="diagonal")
    # The student must also cope with a suffix that it has never seen.
    return names.with_columns(suffix=pl.when(pl.int_range(pl.len()) % 50 > 0).then("suffix"))


def teach(
    names: pl.DataFrame, dictionary: pl.DataFrame, teachers: Sequence[Teacher]
) -> pl.DataFrame:
    """Label names with the mean of the teachers' logits."""
    segmenter = words.segmenter(dictionary)
    slots = [
        [LEAVES.index(label or topic) for label in row]
        for topic, row in zip(TOPICS, _SPEC.slots(HEADS[1]), strict=True)
    ]
    leaves = torch.tensor(slots)
    unused = -1e4 * (leaves == leaves[:, :1]).index_fill(1, torch.tensor(0), False)

    def label(part: pl.DataFrame) -> pl.DataFrame:
        reading = part.with_columns(
            name=pl.coalesce("reading", "name"),
            suffix=pl.when(pl.col("reading").is_null()).then("suffix").otherwise(pl.lit("com")),
        )
        reading = reading.with_columns(words.word_ids(segmenter, reading["name"]))
        logits = sum(teacher.logits(reading) for teacher in teachers) / len(teachers)
        topic, leaf, risks = logits.split([len(TOPICS), len(LEAVES), len(RISKS)], 1)
        labels = {name: torch.from_numpy(each[:]) for name, each in targets(_SPEC, part).items()}
        topic = _mixed(topic.softmax(1), labels["topic"], labels["topic"].any(1))
        best = topic.argmax(1)
        agrees = labels["subtopic"].any(1) & (labels["topic"].argmax(1) == best)
        subtopic = (leaf.gather(1, leaves[best]) + unused[best]).softmax(1)
        taught = {
            "topic": topic,
            "subtopic": _mixed(subtopic, labels["subtopic"], agrees),
            "risks": _mixed(
                risks.sigmoid(), labels["risks"], labels["topic"].any(1) | labels["risks"].any(1)
            ),
        }
        columns = [pl.Series(name, values.half().numpy()) for name, values in taught.items()]
        return part.select("name", "suffix", "origin").with_columns(columns)

    parts = []
    for part in map_in_order(label, names.iter_slices(200_000)):
        parts.append(part)
        log.info("labelled %d of %d names", sum(map(len, parts)), len(names))
    return pl.concat(parts)


def _mixed(taught: Tensor, label: Tensor, known: Tensor) -> Tensor:
    return taught.lerp(label.float(), LABEL_WEIGHT * known[:, None].float())
