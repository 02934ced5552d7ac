"""Pages that only lead to the real one: refreshes, framesets, welcomes and script shells."""

import re
from contextlib import suppress
from typing import Literal, NamedTuple

from yarl import URL

from sitekind.pages.extract import PageText, decode
from sitekind.pages.markup import parse
from sitekind.web.client import Response, web_url
from sitekind.web.failures import Failure

_LITTLE_TEXT, _NEARLY_NO_TEXT = 1_000, 120
_MOST_TAGS, _MOST_FRAMES, _MOST_OTHER_LINKS = 2_000, 4, 3
_LONGEST_DELAY = 15  # seconds. A later refresh is a page that reloads, and no redirect
_REFRESH = re.compile(r"""(?i)\s*(\d{1,5})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""")
# In the order in which they are preferred.
_WAYS_IN = [
    re.compile(rf"(?i)\W*(?:{words})\W*")
    for words in (
        r"(?:\w+ ){0,4}(?:enter|continue|proceed|skip intro|eintreten|weiter|eingang|vstup\w*"
        r"|vstúpiť|pokračovat|pokračovať|entrer|entrez|entrar|entra|wejdź)(?: \w+){0,3}",
        r"english(?: \w+)?|eng?",
        r"deutsch|česky|čeština|slovensky|slovenčina|français|español|italiano|português|polski"
        r"|nederlands|русский|de|cz|cs|sk|fr|es|it|pt|pl|nl|ru",
    )
]


class Door(NamedTuple):
    kind: Literal["refresh", "frames", "welcome", "script"]
    urls: list[URL]


def door_of(response: Response, texts: PageText) -> Door | None:
    """Where a page with little to read leads, if anywhere."""
    if texts.error or response.status >= 300 or len(texts.text) > _LITTLE_TEXT:
        return None
    tree, _ = parse(decode(response.body, response.headers.get("Content-Type")), _MOST_TAGS)
    if tree is None:
        return None
    is_shell = len(texts.text) < _NEARLY_NO_TEXT
    has_script = tree.css_first("script") is not None
    tree.strip_tags(["noscript"])
    base = response.url
    if node := tree.css_first("base[href]"):
        base = next(iter(_urls([node.attrs["href"]], base, None)), base)

    for meta in tree.css("meta[http-equiv=refresh i]"):
        found = _REFRESH.match(meta.attrs.get("content") or "")
        if (
            found
            and int(found[1]) <= _LONGEST_DELAY
            and (urls := _urls([found[2]], base, response.url))
        ):
            return Door("refresh", urls)
    frames = [each.attrs["src"] for each in tree.css("frame[src]")]
    if urls := _urls(frames, base, response.url):
        return Door("frames", urls[:_MOST_FRAMES])

    ways: list[tuple[int, URL]] = []
    site, others = (response.url.host or "").removeprefix("www."), 0
    for link in tree.css("a[href], area[href]"):
        image = link.css_first("img[alt]") or link
        label = " ".join((link.text().strip() or image.attrs.get("alt") or "").split())[:80]
        ranks = [rank for rank, way in enumerate(_WAYS_IN) if way.fullmatch(label)]
        others += not ranks
        urls = _urls([link.attrs["href"]], base, response.url) if ranks else []
        ways += [(ranks[0], url) for url in urls if f".{url.host}".endswith(f".{site}")]
    if ways and others <= _MOST_OTHER_LINKS:
        return Door("welcome", [min(ways, key=lambda way: way[0])[1]])
    return Door("script", []) if is_shell and has_script else None


def _urls(targets: list[str | None], base: URL, own: URL | None) -> list[URL]:
    urls = []
    for target in filter(None, targets):
        with suppress(Failure):
            urls.append(web_url(target, base))
    return [url for url in dict.fromkeys(urls) if url != own]
