"""A page in, the four answers out."""

import os
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal

from sitekind.columns import as_text
from sitekind.domains.parse import parse_name
from sitekind.errors import InputError, ModelError
from sitekind.model.decisions import ranked
from sitekind.model.runtime import Model
from sitekind.names.classifier import NameClassifier, SiteOptions
from sitekind.names.taxonomy import codes_of
from sitekind.options import build
from sitekind.pages.extract import PageProblem, PageText, extract

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "pages"

Status = Literal["live", "parked", "unavailable", "blocked", "empty"]

OPTIONS = [each.name for each in fields(SiteOptions)]

_HEADS = ["status", "kind", "topic", "subtopic", "risks", "topics"]
_SECOND_KIND = 0.3  # the probability at which a kind is listed after the main one
_FROM_NAME = ("topic", "confidence", "best_guess", "subtopic", "risks", "evidence")
_BARRED = (401, 403, 407, 429, 451)


@dataclass(frozen=True, slots=True)
class Page:
    """What is known of one page: its HTML, or else its texts."""

    input: str | None = None
    html: bytes | str | None = None
    url: str | None = None
    """Or just its domain name."""
    content_type: str | None = None
    """Its HTTP header."""
    http_status: int | None = None
    title: str | None = None
    description: str | None = None
    text: str | None = None
    error: PageProblem | None = None
    """Why it could not be read."""


@dataclass(frozen=True, slots=True)
class PageResult:
    """What one page says about its site. The fields are the columns of `classify_pages`."""

    input: str | None
    domain: str | None = None
    status: Status | None = None
    """None if the page could not be read."""
    topic: str | None = None
    """None when the model is unsure."""
    confidence: float | None = None
    """The probability that `best_guess` is right."""
    best_guess: str | None = None
    subtopic: str | None = None
    topics: tuple[str, ...] = ()
    """Up to three that pass their own thresholds, best first."""
    kinds: tuple[str, ...] = ()
    """The main one first."""
    risks: tuple[str, ...] = ()
    evidence: Literal["page", "name", "override"] | None = None
    error: PageProblem | None = None
    iab: str | None = None
    naics: str | None = None


@dataclass(frozen=True, kw_only=True)
class PageClassifier(SiteOptions):
    """The models and the options to use them with. Make one to reuse it, from any thread."""

    _names: NameClassifier = field(init=False, repr=False, compare=False)
    _model: Model = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_model", _shipped() if self.model is None else _load(self.model))
        names = NameClassifier(min_confidence=self.min_confidence, overrides=self.overrides)
        object.__setattr__(self, "_names", names)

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

    def classify(self, page: Page) -> PageResult:
        domain = parse_name(as_text(page.url)).domain
        texts = _texts(page, domain)
        answer: dict[str, Any] = {"status": None}
        if texts.error in (None, "too_large"):
            answer = self._read(texts, domain)
        if (page.http_status or 0) >= 400 and answer["status"] not in ("parked", "blocked"):
            answer["status"] = "blocked" if page.http_status in _BARRED else "unavailable"
        is_live = answer["status"] == "live"
        if not is_live:
            answer = {"status": answer["status"]}
        if domain and (self.overrides is not None or not is_live):
            named = self._names.classify_name(domain)
            if not is_live or named.evidence == "override":
                answer |= {part: getattr(named, part) for part in _FROM_NAME}
                answer["topics"] = (named.topic,) if named.topic else ()
        if self.codes:
            answer |= codes_of(answer.get("subtopic") or answer.get("topic"))
        return PageResult(page.input, domain, error=texts.error, **answer)

    def _read(self, texts: PageText, domain: str | None) -> dict[str, Any]:
        by_name = self._names.topic_probabilities(domain)
        outputs = self._model.predict_proba_one(
            texts._asdict() | {"domain": domain, "by_name": by_name}
        )
        decider = self._model.decider
        decided = decider.decide(decider.digest(outputs), self.min_confidence)
        kinds = outputs["kind"]
        lists = {"kind": kinds >= min(_SECOND_KIND, kinds.max()), "topics": decided.pop("topics")}
        best_first = {
            head: tuple(
                self._model.spec.head(head).labels[at] for at in ranked(outputs[head], chosen)[1]
            )
            for head, chosen in lists.items()
        }
        row = decider.as_row(decided)
        return {
            "status": row["status_best_guess"],
            "topic": row["topic"],
            "confidence": row["topic_confidence"],
            "best_guess": row["topic_best_guess"],
            "subtopic": row["subtopic"],
            "topics": best_first["topics"],
            "kinds": best_first["kind"],
            "risks": tuple(row["risks"]),
            "evidence": "page",
        }


def _texts(page: Page, domain: str | None) -> PageText:
    """Those of the HTML, but for any that were given beside it."""
    if page.error:
        return PageText(error=page.error)
    given: dict[str, Any] = {
        name: text
        for name in ("title", "description", "text")
        if (text := as_text(getattr(page, name)))
    }
    if page.html is None or (given and not page.html):
        is_known = any(each is not None for each in (page.title, page.description, page.text))
        return PageText(**given) if is_known else PageText(error="empty")
    html = page.html if isinstance(page.html, bytes) else as_text(page.html) or ""
    return extract(html, page.content_type, domain and f"http://{domain}/")._replace(**given)


def _load(folder: str | os.PathLike[str]) -> Model:
    model = Model.load(folder, keep_graph=False)
    if [head.name for head in model.spec.heads] != _HEADS:
        raise ModelError(f"{folder} is not a page model.")
    return model


@cache
def _shipped() -> Model:
    return _load(SHIPPED_MODEL)


def classify_page(
    html: bytes | str | None = None, url: str | None = None, **more: Any
) -> PageResult:
    """Classify one page. It takes what `PageClassifier.classify_page` does, and its options."""
    options = {name: more.pop(name) for name in OPTIONS if name in more}
    return PageClassifier(**options).classify_page(html, url, **more)
