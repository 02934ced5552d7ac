"""From a page's bytes to the four texts that the model reads."""

import re
from collections.abc import Iterable
from html import unescape
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from sitekind.pages.markup import parse

PageProblem = Literal["empty", "not_html", "too_large", "too_deep", "truncated", "unreadable"]

MAX_BYTES = 8 << 20
LENGTHS = {"title": 200, "description": 700, "outline": 700, "text": 2_000}
"""How many letters are read of each text."""

# Nearly every page has said enough by the first of these counts of tags.
_MOST_TAGS, _ENOUGH_TEXT = (700, 12_000), 300

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_TAG = re.compile(r"<(?:!doctype|[a-z]{2,}[\s>])", re.IGNORECASE)
_HIDDEN = ["script", "style", "svg", "noscript", "iframe", "select", "title"]
_LINKED_DATA = re.compile(r'"(?:@type|name|description|slogan)"\s*:\s*\[?\s*"([^"]{1,300})"')
_PLUMBING_TYPES = frozenset(
    "WebSite WebPage ImageObject ListItem BreadcrumbList SearchAction ReadAction EntryPoint "
    "PostalAddress ContactPoint PropertyValueSpecification Organization Person".split()
)
_ABOUT = ("description", "og:description", "twitter:description", "keywords")
_NAMES = ("og:title", "twitter:title", "og:site_name", "application-name")


class PageText(NamedTuple):
    title: str = ""
    description: str = ""
    """What the page says of itself: its description, keywords, Open Graph and JSON-LD."""
    outline: str = ""
    """Its headings, and the text that stands in for its images."""
    text: str = ""
    """All that a visitor sees, menus and links included."""
    error: PageProblem | None = None


def decode(html: bytes, content_type: str | None = None, url: str | None = None) -> str:
    """As a browser would."""
    if html[-5:].lower() == b"<meta":  # at which w3lib's detector panics
        html += b" "
    return html_to_unicode(content_type, html, url=url)[1]


def extract(html: bytes | str, content_type: str | None = None, url: str | None = None) -> PageText:
    """A page's texts. Past `MAX_BYTES` they come from its start, with the error `too_large`."""
    error: PageProblem | None = "too_large" if len(html) > MAX_BYTES else None
    html = html[:MAX_BYTES]
    markup = html if isinstance(html, str) else decode(html, content_type, url)
    if not markup or markup.isspace():
        return PageText(error="empty")
    start = markup[:1_024]
    if start.startswith("%PDF-") or (_CONTROL.search(start) and not _TAG.search(start[:256])):
        return PageText(error="not_html")
    for most_tags in _MOST_TAGS:
        tree, is_whole = parse(markup, most_tags)
        if tree is None:
            return PageText(error="too_deep")
        texts = _read(tree, error)
        if is_whole or len(texts.text) >= _ENOUGH_TEXT:
            break
    return texts


def _read(tree: LexborHTMLParser, error: PageProblem | None) -> PageText:
    metas: dict[str, str] = {}
    for meta in tree.tags("meta"):
        attributes = meta.attributes
        if content := attributes.get("content"):
            key = attributes.get("name") or attributes.get("property") or ""
            metas.setdefault(key.lower(), content)
    title = tree.css_first("head > title, body > title")
    linked = " ".join(
        each.text()[:5_000] for each in tree.css('script[type="application/ld+json"]')[:3]
    )
    facts = [
        _unescaped(each) for each in _LINKED_DATA.findall(linked) if each not in _PLUMBING_TYPES
    ]
    names = [
        each
        for each in (title.text() if title else None, *map(metas.get, _NAMES))
        if each and not each.isspace()
    ]

    tree.strip_tags(_HIDDEN)
    marked = tree.css("h1, h2, h3, img[alt], area[alt]")[:60]
    outline = [each.attrs.get("alt") or each.text(separator=" ") for each in marked]
    return PageText(
        _joined(names[:1], "title"),
        _joined([*map(metas.get, _ABOUT), *facts], "description"),
        _joined(outline, "outline"),
        _joined([tree.body.text(separator=" ") if tree.body else None], "text"),
        error,
    )


def _unescaped(text: str) -> str:
    """A JSON string's content, with a type such as `BikeStore` in words."""
    text = re.sub(r"\\u([0-9a-cA-C][0-9a-fA-F]{3})", lambda code: chr(int(code[1], 16)), text)
    return unescape(text if " " in text else re.sub("(?<=[a-z])(?=[A-Z])", " ", text))


def _joined(parts: Iterable[str | None], field: str) -> str:
    """Each different part once, with single spaces, cut to the field's length."""
    length = LENGTHS[field]
    words = " ".join(dict.fromkeys(filter(None, parts))).split(maxsplit=length // 3)
    return " ".join(words[: length // 3])[:length]
