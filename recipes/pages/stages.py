"""The recipe, stage by stage."""

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from recipes.kept import Kept
from recipes.names.rows import sites
from recipes.names.words import ENGLISH_ENCODER
from recipes.pages import abroad, phrases, rows, student, teacher, words
from recipes.pages.finish import finish
from recipes.pages.lessons import lessons
from recipes.pages.made_up import PageMaker
from recipes.pages.network import PageNetwork
from sitekind import Model
from sitekind.training.words import FIRST_WORD

TEACHERS = 3
EPOCHS = 3
MADE_UP = 250_000


class Stages(Kept):
    def sites(self) -> pl.DataFrame:
        return self._table("sites", lambda: sites(self._data))

    def pages(self) -> pl.DataFrame:
        def make() -> pl.DataFrame:
            listed = rows.listed_pages(self._data, self.sites())
            return listed.with_columns(rows.templates(listed))

        return self._table("pages", make)

    def train(self) -> pl.DataFrame:
        return self._table("train", lambda: rows.training_pages(self._data, self.pages()))

    def phrases(self) -> pl.DataFrame:
        return self._table("phrases", lambda: phrases.topic_phrases(self._data, self.sites()))

    def vocabulary(self) -> pl.DataFrame:
        return self._table(
            "vocabulary", lambda: words.build_vocabulary(self.train(), phrases.all_written())
        )

    def views(self) -> pl.DataFrame:
        """All that the teachers label: views of the train pages, English words, and val."""

        def make() -> pl.DataFrame:
            train = pl.concat([self.train(), rows.excerpts(self.train())])
            english = (
                self.vocabulary().filter(words.IS_ENGLISH).select(title="word", view=pl.lit("word"))
            )
            val = (
                self.pages()
                .filter(split="val", labelled_by="model")
                .with_columns(view=pl.lit("val"))
            )
            views = pl.concat([train, english, val.select(train.columns)], how="diagonal")
            head = (pl.col("view") == "head") & (pl.col("page") % 2 == 0)
            learned = pl.col("labelled_by").is_not_null() & ((pl.col("view") == "listed") | head)
            return views.with_columns(pl.col(rows.FIELDS).fill_null(""), to_learn=learned)

        return self._table("views", make)

    def taught(self) -> Tensor:
        """The teachers' logits for each view."""

        def make() -> Tensor:
            logits = [
                self._tensors(
                    f"teacher-{seed}",
                    lambda seed=seed: teacher.teach(ENGLISH_ENCODER, self.views(), seed),
                )
                for seed in range(TEACHERS)
            ]
            views = rows.with_added_labels(self.views())
            return teacher.stacked(views, torch.stack(logits).float().mean(0))

        return self._tensors("taught", make)

    def multilingual_vectors(self) -> Tensor:
        return self._tensors("multilingual", lambda: words.multilingual_vectors(self.vocabulary()))

    def english_vectors(self) -> Tensor:
        return self._tensors("english", lambda: words.english_vectors(self.vocabulary()))

    def translations(self) -> tuple[Tensor, Tensor]:
        return self._tensors(
            "translations",
            lambda: words.translations(self.vocabulary(), self.multilingual_vectors()),
        )

    def facts(self) -> tuple[Tensor, Tensor]:
        """For each word of the network, all that is known of it, and its English translation."""

        def make() -> tuple[Tensor, Tensor]:
            vocabulary, (places, weights) = self.vocabulary(), self.translations()
            english = vocabulary.select(words.IS_ENGLISH).to_series().to_torch()
            taught = self.taught()[(self.views()["view"] == "word").to_torch()]
            answers = [part.softmax(1).sqrt() * 3 for part in taught.split(teacher.WIDTHS, 1)[:2]]
            known = torch.cat([self.english_vectors().float(), *answers], 1)
            borrowed = embedding_bag(
                (english.cumsum(0) - 1)[places], known, mode="sum", per_sample_weights=weights
            )
            plain = vocabulary.select(
                words.IS_ENGLISH,
                (pl.col("share") * 1e6).log1p() / 3,
                pl.col("word").str.len_chars().log(),
            ).to_torch(dtype=pl.Float32)
            parts = [
                self.multilingual_vectors(),
                borrowed,
                words.name_answers(vocabulary) * 3,
                plain,
            ]
            facts = pad(torch.cat([part.bfloat16() for part in parts], 1), (0, 0, FIRST_WORD, 0))
            return facts, torch.cat([torch.arange(FIRST_WORD), places[:, 0] + FIRST_WORD])

        return self._tensors("facts", make)

    def made_up(self) -> pl.DataFrame:
        def make() -> pl.DataFrame:
            hosts = self.train().filter(
                pl.col("risks").list.len() == 0,
                pl.col("text").str.len_chars() > 600,
                status="live",
                lang="en",
            )
            made = PageMaker(self.phrases(), hosts, seed=0).pages(MADE_UP)
            made = made.with_columns(rows.templates(made))
            return rows.apart_from(made, self.pages().filter(pl.col("split") != "train")).drop(
                "template"
            )

        return self._table("made-up", make)

    def student(self) -> Model:
        torch.manual_seed(0)
        is_page = ~self.views()["view"].is_in(["word", "val"])
        real, made = rows.with_added_labels(self.views()).filter(is_page), self.made_up()
        heads = real.with_columns(head=pl.col("title") + " " + pl.col("description").str.head(100))
        real = real.with_columns(phrases.refined(heads, "head")["subtopic"])
        parts = lessons(real, self.taught()[is_page.to_torch()]), lessons(made, None)
        wanted = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        keys = words.keys_of(self.vocabulary())
        views = student.Sequences(
            pl.concat(each["domain", *rows.FIELDS] for each in (real, made)), keys
        )
        # The few pages with a full set of labels come most often, and dead ones more often still.
        repeats = real.select(
            pl.when(pl.col("status") != "live").then(4 * EPOCHS)
            .when(pl.col("risks").list.len() > 0).then(3 * EPOCHS)
            .when(pl.col("labelled_by") == "model", pl.col("view") != "stretch").then(2 * EPOCHS)
            .otherwise(EPOCHS)
        ).to_series().to_torch()  # fmt: skip
        order = torch.cat(
            [
                torch.arange(len(real)).repeat_interleave(repeats),
                len(real) + torch.arange(len(made)),
            ]
        )
        facts, english = self.facts()
        network = PageNetwork(facts, english)
        student.fit(network, views, wanted, order, student.translators(self.vocabulary(), english))
        return self.finished(network, keys)

    def finished(self, network: PageNetwork, keys: pl.DataFrame) -> Model:
        torch.manual_seed(0)
        movable = abroad.movable_words(self.vocabulary(), keys, len(network.english))
        made = self._table("abroad", lambda: abroad.made_up_pages(self._data, seed=0))
        abroad.correct(network, keys, movable, rows.with_added_labels(self.train()), made)
        val = self.pages().filter(split="val", labelled_by="model")
        kinds = self.train().filter(view="listed").drop_nulls("kind")
        return finish(network, keys, kinds, rows.with_a_status(self.train()), val)
