"""Names in, answers out."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.columns import as_column, as_text
from sitekind.domains.columns import parse_names
from sitekind.domains.parse import NameProblem, ParsedName, parse_name
from sitekind.domains.words import words_of_names
from sitekind.errors import InputError, ModelError
from sitekind.explain.occlusion import Case, explain
from sitekind.explain.pieces import name_pieces
from sitekind.explain.spans import Explanation, as_columns, reason_of
from sitekind.model.runtime import Model
from sitekind.names.options import CODES, SiteOptions, result_columns
from sitekind.names.overrides import Overrides
from sitekind.names.taxonomy import codes_of, entries
from sitekind.parallel import map_slices
from sitekind.tables.parquet import BATCH_ROWS

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "names"

_BY_NAME = pl.Series("evidence", ["name"])
_RENAMED = {"topic_best_guess": "best_guess", "topic_confidence": "confidence"}


@dataclass(frozen=True, slots=True)
class NameResult:
    """What one name says about its site. The fields are the columns of `classify_names`."""

    input: str | None
    domain: str | None = None
    topic: str | None = None
    """None when the model is unsure."""
    confidence: float | None = None
    """The probability that `best_guess` is right."""
    best_guess: str | None = None
    subtopic: str | None = None
    risks: tuple[str, ...] = ()
    evidence: Literal["name", "override"] | None = None
    error: NameProblem | None = None
    iab: str | None = None
    naics: str | None = None
    reason: str | None = None
    """With `explain`, the word that speaks most for `best_guess`."""
    explanation: Explanation = ()


COLUMNS = result_columns(NameResult)


@dataclass(frozen=True, kw_only=True)
class NameClassifier(SiteOptions):
    """A model and the options to use it with. Make one to reuse it, from any thread."""

    _model: Model = field(init=False, repr=False, compare=False)
    _overrides: Overrides | None = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"The minimum confidence is from 0 to 1, not {self.min_confidence}.")
        overrides = None if self.overrides is None else Overrides(self.overrides)
        object.__setattr__(self, "_overrides", overrides)
        object.__setattr__(self, "_model", _shipped() if self.model is None else _load(self.model))

    def classify_name(self, name: str | None) -> NameResult:
        """Classify one domain name, URL or e-mail address."""
        return self.classify_few([name])[0]

    def classify_few(self, names: Sequence[str | None]) -> list[NameResult]:
        """For up to a few hundred names this is quicker than `classify_names`."""
        texts = list(map(as_text, names))
        parsed = list(map(parse_name, texts))
        fields = [{"name": each.name, "suffix": each.suffix} for each in parsed]
        rows = self._model.predict_few(fields, self.min_confidence)
        return list(map(self._result, texts, parsed, rows))

    def _result(self, given: str | None, parsed: ParsedName, row: dict[str, Any]) -> NameResult:
        domain, words, suffix, error = parsed
        if domain is None or suffix is None:
            return NameResult(given, error=error)
        answer = self._overrides.find(domain, suffix) if self._overrides else None
        if answer is None:
            answer = {_RENAMED.get(key, key): value for key, value in row.items()}
            answer["evidence"] = "name"
        answer = answer | {"risks": tuple(answer["risks"])}
        if self.codes:
            answer |= codes_of(answer["subtopic"] or answer["topic"])
        if self.explain and answer["evidence"] == "name":
            row = {"input": given, "name": words, "suffix": suffix, "evidence": "name"}
            spans = self._explain(pl.DataFrame([row | {"best_guess": answer["best_guess"]}]))[0]
            answer |= {"reason": reason_of(spans), "explanation": spans}
        return NameResult(given, domain, **answer)

    def topic_probabilities(self, name: str | None) -> NDArray[np.float32] | None:
        """Those of every topic for one name, in alphabetical order. None if it is not a name."""
        parsed = parse_name(name)
        return None if parsed.error else self._model.predict_proba_one(parsed._asdict())["topic"][0]

    def classify_names(self, names: Iterable[Any]) -> pl.DataFrame:
        """Classify a list, or a NumPy, Arrow, pandas or Polars column: a row for each, in order."""
        return map_slices(self._classify, as_column(names), BATCH_ROWS)

    def _classify(self, given: pl.Series) -> pl.DataFrame:
        parsed = parse_names(given)
        answers = self._model.predict(parsed, self.min_confidence)
        answers.columns = [_RENAMED.get(name, name) for name in answers.columns]
        evidence = _BY_NAME.new_from_index(0, len(given))
        rows = parsed.hstack([*answers, given.alias("input"), evidence])
        if parsed["error"].count():
            valid = pl.col("error").is_null()
            rows = rows.with_columns(pl.when(valid).then(pl.col(*answers.columns, "evidence")))
            rows = rows.with_columns(pl.col("risks").fill_null([]))
        if self._overrides:
            rows = self._overrides.apply(rows)
        finest = pl.coalesce("subtopic", "topic")
        codes = {
            code: finest.replace_strict(
                {key: getattr(entry, code) for key, entry in entries().items()},
                default=None,
                return_dtype=pl.String,
            )
            for code in CODES
            if self.codes
        }
        answers = rows.select(COLUMNS, **codes) if codes else rows[COLUMNS]
        return answers.hstack(as_columns(self._explain(rows))) if self.explain else answers

    def _explain(self, rows: pl.DataFrame) -> list[Explanation]:
        guess = pl.when(pl.col("evidence") == "name").then("best_guess")
        rows = rows.select(
            "input", words_of_names(rows["name"]).alias("words"), "name", "suffix", guess
        )
        cases = (
            Case(
                {"name": name, "suffix": suffix},
                name_pieces("input", given, words, ("name", name), ("suffix", suffix))
                if guess
                else (),
                guess,
            )
            for given, words, name, suffix, guess in rows.iter_rows()
        )
        return list(explain(self._model, "topic", cases))


def _load(folder: str | os.PathLike[str]) -> Model:
    model = Model.load(folder, keep_graph=False)
    shape = [each.name for each in model.spec.fields] + [each.name for each in model.spec.heads]
    if shape != ["name", "suffix", "topic", "subtopic", "risks"]:
        raise ModelError(f"{folder} is not a name model: its fields and heads are {shape}.")
    return model


@cache
def _shipped() -> Model:
    return _load(SHIPPED_MODEL)


def classify_name(name: str | None, **options: Any) -> NameResult:
    """Classify one domain name, URL or e-mail address. The options are `NameClassifier`'s."""
    return NameClassifier(**options).classify_name(name)


def classify_names(names: Iterable[Any], **options: Any) -> pl.DataFrame:
    """Classify many names: a row for each, in order. The options are `NameClassifier`'s."""
    return NameClassifier(**options).classify_names(names)
