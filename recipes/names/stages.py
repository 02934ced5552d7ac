"""The recipe, stage by stage. Each is kept on disk, so a stopped run goes on where it was."""

import logging

import polars as pl
import torch
from torch import Tensor, nn

from recipes.kept import Kept
from recipes.names import labels, lessons, rows, terms, words
from recipes.names.readers import MAX_NAME_BYTES, NgramReader, WordReader
from recipes.names.teacher import Teacher, common_values
from sitekind import Model
from sitekind.model.spec import Field
from sitekind.training.families.wordgram import train_wordgram

REAL_NAME_REPEATS = 3

log = logging.getLogger(__name__)


class Stages(Kept):
    def sites(self) -> pl.DataFrame:
        return self._table("sites", lambda: rows.sites(self._data))

    def dictionary(self) -> pl.DataFrame:
        return self._table("dictionary", lambda: words.build_dictionary(self._data))

    def vectors(self) -> Tensor:
        return self._tensors("vectors", lambda: words.word_vectors(self.dictionary()))

    def labelled(self) -> pl.DataFrame:
        """All that the teachers learn from."""

        def make() -> pl.DataFrame:
            sites, written = self.sites(), terms.written_terms()
            train = sites.filter(split="train")
            phrases = pl.concat([terms.taxonomy_terms(self._data, train), *[written] * 5])
            table = pl.concat(
                [
                    train.select(rows.COLUMNS),
                    rows.borrowed_suffixes(train, seed=0),
                    rows.businesses(self._data, sites),
                    rows.trainable(phrases, sites),
                ]
            )
            segmenter = words.segmenter(self.dictionary())
            table, written = (
                each.with_columns(words.word_ids(segmenter, each["name"]))
                for each in (table, written)
            )
            return rows.as_registered(labels.refine_by_name(table, written))

        return self._table("labelled", make)

    def word_teacher(self, seed: int) -> Teacher:
        torch.manual_seed(seed)
        return self._teacher(f"word-teacher-{seed}", WordReader(self.vectors()), epochs=6)

    def ngram_teacher(self) -> Teacher:
        torch.manual_seed(0)
        return self._teacher("ngram-teacher", NgramReader(bits=23), epochs=2)

    def lessons(self) -> pl.DataFrame:
        """All that the student learns from."""

        def make() -> pl.DataFrame:
            teachers = [self.word_teacher(1), self.word_teacher(2), self.ngram_teacher()]
            real, dictionary = self.labelled(), self.dictionary()
            made_up = lessons.made_up_names(real, dictionary, teachers[0].suffixes)
            names = pl.concat([real.drop("words", "category"), made_up], how="diagonal")
            return lessons.teach(names, dictionary, teachers)

        return self._table("lessons", make)

    def student(self) -> Model:
        train = self.lessons()
        fields = [
            Field("name", "text", max_length=MAX_NAME_BYTES),
            Field("suffix", "category", values=common_values(train["suffix"], 100)),
        ]
        real = train.filter(pl.col("origin").is_in(["site", "other_site"]))
        train = pl.concat([train, *[real] * (REAL_NAME_REPEATS - 1)])
        # Listings without a topic add nothing to the topic's threshold, but hold most of the risks.
        val = self.sites().filter(split="val", origin="site")
        shares = dict(self.dictionary()[1:].select("word", "share").rows())
        log.info("training the student on %d rows", len(train))
        return train_wordgram(train, val, fields, lessons.HEADS, shares)

    def _teacher(self, name: str, reader: nn.Module, epochs: int) -> Teacher:
        labelled = self.labelled()
        teacher = Teacher(reader, labelled)

        def make() -> dict[str, Tensor]:
            teacher.fit(labelled, epochs)
            return teacher.state_dict()

        teacher.load_state_dict(self._tensors(name, make))
        return teacher.eval()
