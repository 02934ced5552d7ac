"""Teachers: slow, well-read networks whose answers the shipped model learns to copy."""

import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recipes.names.labels import RISKS, SUBTOPICS
from sitekind.training.batches import UNKNOWN, indices, shuffled_batches
from sitekind.training.descent import descend

TOPICS = SUBTOPICS["topic"].unique().sort().to_list()
# A topic stands among the leaves for "none of its subtopics".
LEAVES = SUBTOPICS.select(pl.coalesce("subtopic", "topic")).to_series().to_list()
ORIGINS = ["site", "other_site", "business", "term"]


class Teacher(nn.Module):
    """A reader of words, with a head for each question.

    It is told each row's origin, so that the mix of topics among businesses and terms does not
    leak into its answers on sites. Guessing the source's own category is a side task, which lets
    it learn from the listings that have no topic.
    """

    def __init__(self, reader: nn.Module, rows: pl.DataFrame) -> None:
        super().__init__()
        self.reader = reader
        self.suffixes = common_values(rows["suffix"], 30)
        self.categories = common_values(_categories(rows), 1)
        self.suffix = nn.Embedding(len(self.suffixes) + 1, reader.context_width)
        self.origin = nn.Embedding(len(ORIGINS), reader.context_width)
        nn.init.normal_(self.suffix.weight, std=0.1)
        nn.init.normal_(self.origin.weight, std=0.1)
        self.topic = nn.Linear(reader.width, len(TOPICS))
        self.leaf = nn.Linear(reader.width, len(LEAVES))
        self.risks = nn.Linear(reader.width, len(RISKS))
        nn.init.constant_(self.risks.bias, -5)
        self.category = nn.Sequential(
            nn.Linear(reader.width, 128), nn.Linear(128, len(self.categories))
        )
        parents = indices(SUBTOPICS["topic"], TOPICS)
        self.foreign = -1e4 * (torch.arange(len(TOPICS))[:, None] != parents)

    def forward(self, tokens: Tensor, suffix: Tensor, origin: Tensor) -> Tensor:
        return self.reader(tokens, self.suffix(suffix) + self.origin(origin))

    def fit(self, rows: pl.DataFrame, epochs: int) -> None:
        tokens = self.reader.tokens(rows)
        suffix = indices(rows["suffix"], self.suffixes, len(self.suffixes))
        origin = indices(rows["origin"], ORIGINS)
        topic = indices(rows["topic"], TOPICS)
        leaf = indices(rows["subtopic"], LEAVES)
        category = indices(_categories(rows), self.categories)
        risks = rows.select(pl.col("risks").list.contains(r).alias(r) for r in RISKS).to_torch()
        risks_known = (topic != UNKNOWN) | risks.any(1)

        @torch.autocast("cpu", torch.bfloat16)
        def loss_of(batch: Tensor) -> Tensor:
            seen = suffix[batch].where(torch.rand(len(batch)) > 0.03, len(self.suffixes))
            hidden = self(tokens[batch], seen, origin[batch])
            siblings = self.leaf(hidden) + self.foreign[topic[batch].clamp(min=0)]
            risk_losses = binary_cross_entropy_with_logits(
                self.risks(hidden), risks[batch].float(), reduction="none"
            )
            return (
                cross_entropy(self.topic(hidden), topic[batch], reduction="sum")
                + 0.5 * cross_entropy(self.category(hidden), category[batch], reduction="sum")
                + 0.3 * cross_entropy(siblings, leaf[batch], reduction="sum")
                + 0.5 * risk_losses[risks_known[batch]].sum()
            )

        batches = shuffled_batches(tokens.lengths, self.reader.batch_size, epochs)
        descend(self, loss_of, batches, self.reader.learning_rate, weight_decay=0.05)

    @torch.inference_mode()
    def logits(self, rows: pl.DataFrame) -> Tensor:
        """Logits of the topics, leaves and risks side by side, taking every row for a site."""
        tokens = self.reader.tokens(rows)
        suffix = indices(rows["suffix"], self.suffixes, len(self.suffixes))
        logits = torch.zeros(len(rows), len(TOPICS) + len(LEAVES) + len(RISKS))
        for batch in shuffled_batches(tokens.lengths, self.reader.batch_size):
            with torch.autocast("cpu", torch.bfloat16):
                hidden = self(tokens[batch], suffix[batch], torch.zeros_like(batch))
                heads = [head(hidden) for head in (self.topic, self.leaf, self.risks)]
            logits[batch] = torch.cat(heads, 1).float()
        return logits


def _categories(rows: pl.DataFrame) -> pl.Series:
    """Each category cut back to its deepest ancestor that has 250 rows."""
    ancestors = [
        pl.col("category").str.extract(f"^((?:[^/]+/?){{1,{depth}}})").str.strip_suffix("/")
        for depth in range(6, 1, -1)
    ]
    common = (pl.when(pl.len().over(ancestor) >= 250).then(ancestor) for ancestor in ancestors)
    return rows.select(pl.coalesce(common)).to_series()


def common_values(values: pl.Series, at_least: int) -> list[str]:
    counts = values.drop_nulls().value_counts().filter(pl.col("count") >= at_least)
    return counts.to_series().sort().to_list()
