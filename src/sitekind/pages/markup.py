"""Parsing HTML in a time that its size bounds, whatever is in it.

The parser's work grows with the square of a page's depth, of the attributes of one tag, and of the
formatting tags that are left open.
"""

import re

import numpy as np
from selectolax.lexbor import LexborHTMLParser

MAX_DEPTH = 2_000

_FEW_FORMATS = 100
_FORMATS = b"b big code em font i nobr s small strike strong tt u".split()
_FORMAT = re.compile(rb"<(?=(?:%s)[\s/])" % b"|".join(_FORMATS), re.IGNORECASE)
_TAG_STRETCH = 8_192
_CROWDED_TAG = re.compile(
    rb"""<\w++(?:[\s/]++[^\s/>=]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+){500}"""
)

# Which three bytes, each cut to five bits, may begin a formatting tag with attributes.
_MAY_FORMAT = np.zeros((32, 32, 32), bool)
for _name in _FORMATS:
    for _after in b" \t\n\r\f/":
        _MAY_FORMAT[tuple(byte & 31 for byte in (_name + bytes([_after]))[:3])] = True


def parse(markup: str, most_tags: int) -> tuple[LexborHTMLParser | None, bool]:
    """The tree of a page's first tags, or None if it is past the limits, and whether it is all."""
    data = markup.encode()
    codes = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero(codes[:-3] == ord("<"))
    if not (is_whole := len(starts) <= most_tags):
        data, starts = data[: starts[most_tags]], starts[:most_tags]
    if _has_crowded_tag(data):
        return None, is_whole
    if (
        _MAY_FORMAT[codes[starts + 1] & 31, codes[starts + 2] & 31, codes[starts + 3] & 31].sum()
        > _FEW_FORMATS
    ):
        data = _FORMAT.sub(b"<x-", data)  # an unknown tag is never copied into later paragraphs
    tree = LexborHTMLParser(data)
    # Tags that are never closed pile up at the page's end.
    node, depth = tree.body, 0
    while node is not None and depth <= MAX_DEPTH:
        node, depth = node.last_child, depth + 1
    return tree if depth <= MAX_DEPTH else None, is_whole


def _has_crowded_tag(data: bytes) -> bool:
    """Only long stretches with no `>` are looked at, which keeps it quick."""
    start = 0
    while (start := start + _TAG_STRETCH) < len(data):
        if (end := data.find(b">", start)) < 0 or end - start > _TAG_STRETCH:
            opening = data.find(b"<", data.rfind(b">", 0, start) + 1, start)
            if opening >= 0 and _CROWDED_TAG.match(data, opening):
                return True
            start = len(data) if end < 0 else end
    return False
