"""Texts and tables in, answers and scores out."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.columns import as_column, as_text
from sitekind.domains.words import Splitter
from sitekind.errors import InputError, ModelError
from sitekind.explain.occlusion import explain
from sitekind.explain.spans import Explanation, as_columns, reason_of
from sitekind.model.batches import Arrays
from sitekind.model.folder import SEEN_FILE, SPLITTER_FILE
from sitekind.model.runtime import Model
from sitekind.model.spec import FAMILIAR, KNOWN_TAGS
from sitekind.options import build
from sitekind.parallel import map_slices
from sitekind.tables.layout import Named, column_called
from sitekind.tables.memory import as_table, is_table
from sitekind.texts.answers import Answers, Prediction, PredictOptions
from sitekind.texts.cases import cases_of
from sitekind.texts.fields import columns_of, read_fields, with_titles
from sitekind.texts.known import known_tags
from sitekind.texts.numbers import as_numbers
from sitekind.texts.seen import Seen

if TYPE_CHECKING:
    from sitekind.scoring.report import Report

_SLICE_CELLS = 4_000_000  # probabilities held at once on each core
_KNOWN = "\0known tags"  # which no column of the user's is called


class Classifier:
    """A model trained on a table, of any family. Threads may share one.

    Its methods take a table with the columns that it was trained on, or plain texts. A plain text
    stands in for every text column, with the features missing.
    """

    def __init__(self, model: Model, report: "Report | None" = None) -> None:
        self.model = model
        self.report = report
        """How training went. A saved model has this as report.json and report.html."""
        self.family = model.spec.family
        self.columns = columns_of(model.spec.fields)
        self.seen = Seen(model.files.get(SEEN_FILE, b""))
        self.answers = Answers(model)
        self._texts = [field for field in model.spec.fields if field.is_text]
        self._features = [name for name in self.columns if name not in columns_of(self._texts)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Classifier, (self.model, self.report)

    def __repr__(self) -> str:
        return f"<Classifier {self.family}: {len(self.labels)} labels, {len(self.tags)} tags>"

    @property
    def labels(self) -> list[str]:
        """Those of which a row has one."""
        return self._labels_of("single")

    @property
    def tags(self) -> list[str]:
        """Those of which a row has any number."""
        return self._labels_of("multi")

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model folder. An earlier model stays until the new one is complete."""
        self.model.save(folder)

    def predict(self, texts: Any, *, column: str | None = None, **options: Any) -> pl.DataFrame:
        """A row of answers for each text or row, in order. The options are `PredictOptions`'.

        `column` names the table's text, if it is not under the titles that the model knows.
        """
        asked = build(PredictOptions, options)
        return self.answer(self.read(texts, column, known=asked.known_tags), asked)

    def predict_one(self, text: str | Mapping[str, Any] | None, **options: Any) -> Prediction:
        """The answer for one text, or for one row given by column."""
        asked = build(PredictOptions, options)
        is_plain = asked.known_tags is None and not asked.explain
        if is_plain and not isinstance(text, Mapping) and not any(f.part for f in self._texts):
            outputs = self.model.predict_proba_one({f.name: as_text(text) for f in self._texts})
            return self.answers.as_row(outputs, asked)
        known = asked.known_tags
        table = self.read([text], known=known if isinstance(known, str | None) else [known])
        outputs = self._outputs(fields := self.fields(table))
        answer = self.answers.as_row(outputs, asked)
        if not asked.explain:
            return answer
        spans = self._explain(table, fields, outputs)[0]
        return replace(answer, reason=reason_of(spans), explanation=spans)

    def predict_proba(self, texts: Any, *, tags: bool = False) -> NDArray[np.float32]:
        """Calibrated probabilities in the order of `labels`, or of `tags`. Outliers get NaN."""
        head = "tags" if tags or not self.labels else "label"
        if tags and not self.tags:
            raise InputError("This model gives no tags.")

        def keep(outputs: Arrays) -> pl.DataFrame:
            return pl.Series(np.where(outputs[FAMILIAR][:, None], outputs[head], np.nan)).to_frame()

        return self.run(self.read(texts), keep).to_series().to_numpy(writable=True)

    def evaluate(self, table: Any, **options: Any) -> "Report":
        """Scores on the labelled rows that it has not seen. The options are `EvaluateOptions`'."""
        from sitekind.scoring.evaluation import EvaluateOptions, evaluate

        return evaluate(self, table, build(EvaluateOptions, options))

    def wanted(self, column: str | None = None, known: Any = None) -> Named:
        """What to look for in a file."""
        titles = self.columns if column is None else [column, *self._features]
        return Named([*titles, *([known] if isinstance(known, str) else [])], or_list=True)

    def read(
        self, given: Any, column: str | None = None, label: str = "The table", known: Any = None
    ) -> pl.DataFrame:
        """Just the columns that the model reads, under the titles that it knows."""
        if is_table(given):
            table = as_table(given, self.wanted(column, known))[0]
        else:
            table = as_column([given] if isinstance(given, str) else given).to_frame("input")
        rows = self._own_columns(table, column, label)
        if known is None:
            return rows
        separator = self.model.spec.options.get("tag_separator")
        return rows.hstack([known_tags(known, table, self.tags, separator).alias(_KNOWN)])

    def answer(self, table: pl.DataFrame, options: PredictOptions) -> pl.DataFrame:
        """`predict` for a table from `read`."""

        def work(rows: pl.DataFrame) -> pl.DataFrame:
            outputs = self._outputs(fields := self.fields(rows))
            answers = self.answers.as_frame(outputs, options)
            if options.explain:
                return answers.hstack(as_columns(self._explain(rows, fields, outputs)))
            return answers

        return self._in_slices(work, table)

    def run(self, table: pl.DataFrame, keep: Callable[[Arrays], pl.DataFrame]) -> pl.DataFrame:
        """What `keep` makes of the graph's outputs for a table from `read`."""
        return self._in_slices(lambda rows: keep(self._outputs(self.fields(rows))), table)

    def _own_columns(self, table: pl.DataFrame, column: str | None, label: str) -> pl.DataFrame:
        texts = columns_of(self._texts)
        if column is not None:
            text = table[column_called(column, table.columns, label)]
        elif table.width == 1 and (len(texts) == 1 or not self.wanted().fits(table.columns[0])):
            text = table.to_series()
        else:
            advice = f" The model reads: {', '.join(self.columns)}. Name the text with --column."
            return with_titles(table, self.columns, label, advice)
        if table.width == 1:
            table = pl.DataFrame([text.clear(len(text)).alias(name) for name in self._features])
        return pl.DataFrame([*map(text.alias, texts), *with_titles(table, self._features, label)])

    def _in_slices(
        self, work: Callable[[pl.DataFrame], pl.DataFrame], table: pl.DataFrame
    ) -> pl.DataFrame:
        # Slices are small enough to keep every core busy, and large enough to be worth a thread.
        least, most = (32, 512) if self._texts[0].kind == "tokens" else (1_000, 20_000)
        most = min(most, _SLICE_CELLS // (len(self.labels) + len(self.tags)))
        size = min(most, max(least, -(-len(table) // pl.thread_pool_size())))
        # A number's decimal mark is told from its whole column.
        numbers = columns_of(each for each in self.model.spec.fields if each.kind == "number")
        table = (
            table.with_columns(as_numbers(table[name]) for name in numbers) if numbers else table
        )
        return map_slices(work, table, size)

    def fields(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table from `read`, by the graph's fields."""
        fields = read_fields(table, self.model.spec.fields, self._splitter)
        return fields.hstack([table[_KNOWN].alias(KNOWN_TAGS)]) if _KNOWN in table else fields

    def _outputs(self, fields: pl.DataFrame) -> Arrays:
        outputs = self.model.predict_proba(fields)
        known = fields.get_column(KNOWN_TAGS, default=None)
        return outputs if known is None else self.answers.without_known(outputs, known)

    def _explain(
        self, table: pl.DataFrame, fields: pl.DataFrame, outputs: Arrays
    ) -> list[Explanation]:
        head = self.model.spec.heads[0]
        answers = pl.Series(head.labels).gather(outputs[head.name].argmax(1))
        answers = answers.set(pl.Series(~outputs[FAMILIAR]), None)
        cases = cases_of(table, fields, self.model.spec.fields, answers)
        return list(explain(self.model, head.name, cases))

    def _labels_of(self, kind: str) -> list[str]:
        return [each for head in self.model.spec.heads if head.kind == kind for each in head.labels]

    @cached_property
    def _splitter(self) -> Splitter | None:
        graph = self.model.files.get(SPLITTER_FILE)
        return None if graph is None else Splitter(graph)


def load(folder: str | os.PathLike[str]) -> Classifier:
    """Open a model that `train` made. Its folder holds only data, so nothing in it is run."""
    model = Model.load(folder)
    if not {head.name for head in model.spec.heads} <= {"label", "tags"}:
        raise ModelError(
            f"{folder} is a name or page model. Use it with sitekind names --model, or with "
            "sitekind pages --model."
        )
    return Classifier(model)
