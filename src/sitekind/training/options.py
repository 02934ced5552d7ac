"""Everything that can be said about a training run."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sitekind.errors import InputError
from sitekind.options import check, flag_of, option
from sitekind.training.families import FAMILIES

AUTO = "auto"
RANDOM = "random"

_NGRAM, _FOREST, _CNN, _ENCODER = ("ngram",), ("forest",), ("cnn",), ("encoder",)
_OF_WORDS = (*_CNN, "attention")
_NETWORKS = _OF_WORDS + _ENCODER
_ABOVE_0 = 1e-9


def _of_table(meaning: str, default: Any = None, metavar: str | None = "COL", **more: Any) -> Any:
    """An option that decides what is learned from, and so cannot be tuned."""
    return option(meaning, default, metavar=metavar, of_table=True, **more)


def _of(families: Sequence[str], meaning: str, default: Any = None, **more: Any) -> Any:
    """An option that only some families have."""
    return option(f"{', '.join(families)}: {meaning}", default, families=families, **more)


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The command line has the same options: `batch_size` is `--batch-size`."""

    text: Sequence[str] = _of_table("A column of text. Repeat it for more.", ())
    domain: str | None = _of_table("A column of domain names, URLs or e-mail addresses.")
    feature: Sequence[str] = _of_table("A column of numbers or categories. Repeat it for more.", ())
    category: Sequence[str] = _of_table("A feature that is a category even if it is a number.", ())
    label: str | None = _of_table("The column with each row's class.")
    tags: str | None = _of_table("The column with any number of labels for each row.")
    group: str | None = _of_table("Rows that agree in this column stay in one split.")
    tag_separator: str | None = _of_table("Between tags; by default | or ; or a comma.", None, "S")
    merge_labels: bool = _of_table("Join labels that differ only in case or spaces.", False, None)
    min_class_rows: int | None = _of_table("Leave out classes and tags with fewer rows.", None, "N")
    teacher: Any = _of_table("A model whose probabilities are learned too.", None, "MODEL")
    unlabelled: Any = _of_table("More rows, for the teacher to label.", None, "FILE")

    model: str = option(f"One of {AUTO}, {', '.join(FAMILIES)}.", AUTO, metavar="FAMILY")
    precision: float = option("The share of labels on val that must be right.", 0.9, metavar="P")
    beta: float = option("Tag thresholds maximise F-beta.", 1.0, within=(0.01, 100))
    max_labels: int | None = option("Give at most this many tags.")
    seed: int = option("The same seed gives the same model.", 0, within=(0, 2**32 - 1))
    quiet: bool = option("Show no progress.", False)

    ngram_sizes: Sequence[int] = _of(_NGRAM, "n-gram lengths.", (2, 3, 4, 5), within=(1, 12))
    regularisation: float = _of(_NGRAM, "more gives a simpler model.", 1.0, within=(1e-3, 1e3))
    vocabulary: int | None = _of(_NGRAM + _OF_WORDS + _FOREST, "the most words or n-grams to keep.")
    trees: int = _of(_FOREST, "how many trees.", 50, within=(1, 2_000))
    split_features: int = _of(_FOREST, "random features to try at each split.", 50)
    dimensions: int | None = _of(_OF_WORDS, "the size of a word vector.", within=(1, 4_096))
    widths: Sequence[int] = _of(_CNN, "of the filters, in words.", (3, 4, 5), within=(1, 32))
    filters: int = _of(_CNN, "how many of each width.", 100, within=(1, 4_096))
    recurrent: int | None = _of(_CNN, "add a GRU with this many units.", within=(1, 4_096))
    dense: Sequence[int] = _of(_CNN, "sizes of the dense layers.", (128,), within=(1, 8_192))
    dropout: float = _of(_CNN, "the share dropped before the dense layers.", 0.5, metavar="P")
    vectors: str | None = _of(
        _OF_WORDS, f"a file of word vectors, an encoder, or {RANDOM}.", metavar="PATH"
    )
    freeze: bool = _of(_CNN, "leave the word vectors as they start.", False)
    encoder: str = _of(
        _ENCODER, "a Hugging Face name or folder.", "intfloat/e5-small-v2", metavar="PATH"
    )
    length: int | None = _of(_NETWORKS, "the most words or tokens to read.", within=(4, 2_048))
    epochs: int | None = _of(_NETWORKS, "the most passes over the rows.", within=(1, 1_000))
    batch_size: int | None = _of(_NETWORKS, "rows in each step.", within=(1, 65_536))
    learning_rate: float | None = _of(_NETWORKS, "at its peak.", within=(_ABOVE_0, 1))
    device: str | None = _of(_CNN + _ENCODER, "cpu or cuda; by default a GPU if there is one.")

    def __post_init__(self) -> None:
        if self.model not in (AUTO, *FAMILIES):
            choices = ", ".join((AUTO, *FAMILIES))
            raise InputError(f'There is no family "{self.model}". Choose from: {choices}.')
        for each in fields(self):
            value = getattr(self, each.name)
            if isinstance(value, os.PathLike):
                value = os.fspath(value)
            elif isinstance(each.default, tuple):
                value = (
                    (value,)
                    if isinstance(value, str | int)
                    else tuple(() if value is None else value)
                )
            object.__setattr__(self, each.name, value)
            families = each.metadata.get("families", [self.model])
            if self.model not in families and value != each.default:
                raise InputError(
                    f"{flag_of(each.name)} is for --model {' or '.join(families)}, "
                    f"not {self.model}."
                )
        check(self)
        if not self.ngram_sizes or not self.widths:
            raise InputError("--ngram-sizes and --widths each need at least one number.")
        self._check_columns()

    @property
    def columns(self) -> list[str]:
        """Those of the table that the model reads."""
        return [*self.text, *filter(None, [self.domain]), *self.feature, *self.category]

    def of_model(self) -> dict[str, Any]:
        """What a model's folder notes of these. Paths stay out of it."""
        return {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if self.model in each.metadata.get("families", [self.model])
            and each.metadata.get("metavar") not in ("COL", "MODEL", "FILE", "PATH")
            and each.name != "quiet"
        }

    def _check_columns(self) -> None:
        if not self.text and not self.domain:
            raise InputError("Name the column to learn from, with --text or --domain.")
        if not self.label and not self.tags:
            raise InputError("Name the column to predict, with --label or --tags.")
        if self.unlabelled is not None and self.teacher is None:
            raise InputError("Unlabelled rows need a --teacher to label them.")
        named = [*self.columns, *filter(None, (self.label, self.tags))]
        if not all(isinstance(name, str) for name in named):
            raise InputError(f"Columns are named by their titles, as text, and not as {named}.")
        named = [name.strip().casefold() for name in named]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f'The column "{twice[0]}" is named twice. Each column has one role.')
