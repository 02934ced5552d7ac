"""One page as it is given, and the answer for it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sitekind.columns import as_text
from sitekind.explain.spans import Explanation
from sitekind.pages.extract import PageProblem, PageText, extract

Status = Literal["live", "parked", "unavailable", "blocked", "empty"]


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
    reason: str | None = None
    """With `explain`, the word that speaks most for `best_guess`."""
    explanation: Explanation = ()
    """The weightiest words, each where it first comes in the page's texts or in its `domain`."""


def page_texts(page: Page, domain: str | None) -> PageText:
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


def only_repeat(texts: Iterable[str], domain: str | None) -> bool:
    """Whether the texts have no letters but a part of the domain name."""
    name = "www" + _letters(domain or "")
    return all(len(text) <= 3 * len(name) + 30 and _letters(text) in name for text in texts)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
