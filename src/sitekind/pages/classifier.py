"""A page in, the four answers out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress, repeat
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.columns import as_text
from sitekind.domains.parse import parse_name
from sitekind.errors import InputError, ModelError
from sitekind.explain.occlusion import Case, explain
from sitekind.explain.pieces import value_piece, word_pieces, words_of
from sitekind.explain.spans import Explanation, Span, as_columns, reason_of
from sitekind.model.runtime import Model
from sitekind.names.classifier import NameClassifier
from sitekind.names.options import OPTIONS, SiteOptions, result_columns
from sitekind.names.taxonomy import codes_of
from sitekind.options import build
from sitekind.pages.extract import LENGTHS, PageProblem, PageText
from sitekind.pages.page import Page, PageResult, only_repeat, page_texts

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "pages"


_HEADS = ["status", "kind", "topic", "subtopic", "risks", "topics"]
_SECOND_KIND = 0.3  # the probability at which a kind is listed after the main one
_FROM_NAME = ("topic", "confidence", "best_guess", "subtopic", "risks", "evidence")
_MOST_SPANS = 30
_TYPES = {"confidence": pl.Float64()} | dict.fromkeys(
    ("topics", "kinds", "risks"), pl.List(pl.String)
)
_BARRED = (401, 403, 407, 429, 451)


@dataclass(frozen=True, kw_only=True)
class PageClassifier(SiteOptions):
    """The models and the options to use them with. Make one to reuse it, from any thread."""

    _names: NameClassifier = field(init=False, repr=False, compare=False)
    _model: Model = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        names = NameClassifier(min_confidence=self.min_confidence, overrides=self.overrides)
        object.__setattr__(self, "_names", names)
        object.__setattr__(self, "_model", _shipped() if self.model is None else _load(self.model))

    def classify_page(
        self, html: bytes | str | None = None, url: str | None = None, **known: Any
    ) -> PageResult:
        """Classify a page from its HTML, or from its `title`, `description` and `text`.

        `content_type` and `http_status` are those of the response, if there was one.
        """
        if isinstance(html, bytearray | memoryview):
            html = bytes(html)
        if not isinstance(html, bytes | str | None):
            raise InputError(
                f"Expected a page's HTML as bytes or text, and got a {type(html).__name__}."
            )
        return self.classify(build(Page, {"input": url, "html": html, "url": url, **known}))

    def classify(self, page: Page, texts: PageText | None = None) -> PageResult:
        """`texts` are the page's, if they have been read."""
        return self.classify_all([page], [texts])[0]

    def classify_all(
        self, pages: Sequence[Page], texts: Sequence[PageText | None] | None = None
    ) -> list[PageResult]:
        """Each step is taken for all the pages in turn, so that it stays in the CPU's cache."""
        domains = [parse_name(as_text(page.url)).domain for page in pages]
        known = [
            given or page_texts(page, domain)
            for page, domain, given in zip(pages, domains, texts or repeat(None), strict=False)
        ]
        is_read = [each.error in (None, "too_large") for each in known]
        answers = self._read(list(compress(map(self._values, known, domains), is_read)))
        return [
            self._result(
                page, domain, each.error, next(answers) if has_answer else {"status": None}
            )
            for page, domain, each, has_answer in zip(pages, domains, known, is_read, strict=True)
        ]

    def _result(
        self, page: Page, domain: str | None, error: PageProblem | None, answer: dict[str, Any]
    ) -> PageResult:
        if (page.http_status or 0) >= 400 and answer["status"] not in ("parked", "blocked"):
            answer["status"] = "blocked" if page.http_status in _BARRED else "unavailable"
        is_live = answer["status"] == "live"
        if not is_live:
            answer = {"status": answer["status"]}
        if domain and (self.overrides is not None or not is_live):
            names = self._names.with_options(self.min_confidence, False, self.explain)
            named = names.classify_name(domain)
            if not is_live or named.evidence == "override":
                answer |= {part: getattr(named, part) for part in _FROM_NAME}
                answer["topics"] = (named.topic,) if named.topic else ()
                answer["explanation"] = tuple(
                    replace(span, column="domain") for span in named.explanation
                )
        if self.explain:
            answer["reason"] = reason_of(answer.get("explanation", ()))
        if self.codes:
            answer |= codes_of(answer.get("subtopic") or answer.get("topic"))
        return PageResult(page.input, domain, error=error, **answer)

    def topic_probabilities(self, page: Page) -> NDArray[np.float32] | None:
        """Those of every topic, in alphabetical order, from the same evidence as the answer."""
        domain = parse_name(as_text(page.url)).domain
        values = self._values(texts := page_texts(page, domain), domain)
        if self.with_options(None, False, False).classify(page, texts).status != "live":
            return self._names.topic_probabilities(domain)
        return np.asarray(self._model.predict_proba_one(values)["topic"][0])

    def as_frame(self, results: Sequence[PageResult]) -> pl.DataFrame:
        """A row for each result, with the columns that the options ask for."""
        names = result_columns(PageResult, self.codes)
        columns = [
            pl.Series(
                name, [getattr(each, name) for each in results], _TYPES.get(name, pl.String())
            )
            for name in names
        ]
        if self.explain:
            columns += as_columns([each.explanation for each in results])
        return pl.DataFrame(columns)

    def _values(self, texts: PageText, domain: str | None) -> dict[str, Any]:
        by_name = self._names.topic_probabilities(domain)
        return texts._asdict() | {"domain": domain, "by_name": by_name}

    def _read(self, pages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """What each page's texts say."""
        outputs, *others = map(self._model.predict_proba_one, pages)
        if others:
            outputs = {k: np.concatenate([v, *(o[k] for o in others)]) for k, v in outputs.items()}
        decider = self._model.decider
        decided = decider.decide(decider.digest(outputs), self.min_confidence)
        labels = {head.name: head.labels for head in self._model.spec.heads}

        def best_first(head: str, at: int) -> list[tuple[float, str]]:
            return sorted(zip((-outputs[head][at]).tolist(), labels[head], strict=True))

        for at, values in enumerate(pages):
            row, (main, *kinds) = decider.as_row(decided, at), best_first("kind", at)
            status = row["status_best_guess"]
            if status == "live" and only_repeat(map(values.__getitem__, LENGTHS), values["domain"]):
                status = "empty"
            is_explained = self.explain and status == "live"
            topics = row["topics"]
            if len(topics) > 1:
                topics = [label for _, label in best_first("topics", at) if label in topics]
            yield {
                "status": status,
                "topic": row["topic"],
                "confidence": row["topic_confidence"],
                "best_guess": row["topic_best_guess"],
                "subtopic": row["subtopic"],
                "topics": tuple(topics),
                "kinds": (main[1], *(label for low, label in kinds if -low >= _SECOND_KIND)),
                "risks": tuple(row["risks"]),
                "evidence": "page",
                "explanation": self._explain(values, row["topic_best_guess"])
                if is_explained
                else (),
            }

    def _explain(self, values: dict[str, Any], topic: str) -> Explanation:
        texts = {name: values[name][:length] for name, length in LENGTHS.items()}
        words = words_of(pl.Series(texts.values()))
        pieces = word_pieces(
            {name: (name, texts[name], each) for name, each in zip(texts, words, strict=True)}
        )
        if values["domain"]:
            pieces.append(
                value_piece("domain", values["domain"], {"domain": None, "by_name": None})
            )
        firsts: dict[str, Span] = {}
        for span in next(explain(self._model, "topic", [Case(values | texts, pieces, topic)])):
            firsts.setdefault(span.text.lower(), span)
        weightiest = sorted(firsts.values(), key=lambda span: -abs(span.importance))[:_MOST_SPANS]
        return tuple(span for span in firsts.values() if span in weightiest)


def _load(folder: str | os.PathLike[str]) -> Model:
    model = Model.load(folder, keep_graph=False)
    if [head.name for head in model.spec.heads] != _HEADS:
        raise ModelError(f"{folder} is not a page model.")
    return model


@cache
def _shipped() -> Model:
    return _load(SHIPPED_MODEL)


@cache
def _usual() -> PageClassifier:
    return PageClassifier()


def classify_page(
    html: bytes | str | None = None, url: str | None = None, **more: Any
) -> PageResult:
    """Classify one page. It takes what `PageClassifier.classify_page` does, and its options."""
    options = {name: more.pop(name) for name in OPTIONS if name in more}
    return (PageClassifier(**options) if options else _usual()).classify_page(html, url, **more)
