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
_SMALL = 128_000  # bytes, in which the most crowded tag takes a second
_UNCROWDED = re.compile(
    rb"""(?:
        [^<]++ | <(?![a-z])
      | <!--(?:-?>|.*?(?:--!?>|\Z))
      | <script(?=[\s>]) (?:%(attribute)s){0,500}+ [\s/]*+ > (?:[^<]++|<(?!/script))*+
      | <[^\s/>]++ (?:%(attribute)s){0,500}+ [\s/]*+ (?:>|\Z)
    )*+"""
    % {b"attribute": rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""},
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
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
    if len(data) > _SMALL and not _UNCROWDED.fullmatch(data):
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
