import random

import polars as pl
import pytest

from sitekind.domains.columns import parse_names
from sitekind.domains.parse import parse_name

SPELLINGS = [
    "catlovers.com",
    "CatLovers.COM",
    "  catlovers.com\t",
    "\u00a0catlovers.com\u200b",
    "www.catlovers.com",
    "WWW.catlovers.com.",
    "catlovers.com:8080",
    "catlovers.com.:443/",
    "catlovers.com/a@b.org",
    "catlovers.com?from=dogs.org",
    "catlovers.com,",
    "https://www.catlovers.com/a/b?c=d#e",
    "HTTP://user:p@ss@catlovers.com:81/",
    "http:/catlovers.com",
    "http:\\\\catlovers.com\\a",
    "https://catlovers.com/a page with spaces",
    "https://catlovers.com/" + "long" * 3000,
    "//catlovers.com/x",
    "jane.doe+list@catlovers.com",
    "@catlovers.com",
    "mailto:jane@catlovers.com?subject=hi",
    "Jane Doe <jane@catlovers.com>",
    "<https://catlovers.com>",
    '"catlovers.com"',
    "*.catlovers.com",
    ".catlovers.com",
    "ｃａｔｌｏｖｅｒｓ。ｃｏｍ",
]
SITES = {
    "example.co.uk": ("example.co.uk", "example", "co.uk"),
    "www.gov.uk": ("gov.uk", "gov", "uk"),
    "www.com": ("www.com", "www", "com"),
    "catlovers.blogspot.com": ("catlovers.blogspot.com", "catlovers", "blogspot.com"),
    "www.catlovers.tumblr.com": ("catlovers.tumblr.com", "catlovers", "tumblr.com"),
    "dc_dogs.github.io": ("dc_dogs.github.io", "dc_dogs", "github.io"),
    "blogspot.com": ("blogspot.com", "blogspot", "com"),
    "shop.catlovers.com": ("shop.catlovers.com", "catlovers", "com"),
    "a.b.cdn3.catlovers.com.au": ("a.b.cdn3.catlovers.com.au", "catlovers", "com.au"),
    "www.law.harvard.edu": ("law.harvard.edu", "law.harvard", "edu"),
    "stmarys.kent.sch.uk": ("stmarys.kent.sch.uk", "stmarys.kent", "sch.uk"),
    "KVĚTINY.cz": ("xn--kvtiny-c5a.cz", "kvetiny", "cz"),
    "kve\u030ctiny.cz": ("xn--kvtiny-c5a.cz", "kvetiny", "cz"),
    "XN--KVTINY-C5A.cz": ("xn--kvtiny-c5a.cz", "kvetiny", "cz"),
    "straße.de": ("xn--strae-oqa.de", "strasse", "de"),
    "http://www.пример.рф/": ("xn--e1afmkfd.xn--p1ai", "primer", "xn--p1ai"),
    "shop.example": ("shop.example", "shop", "example"),
}
PROBLEMS = {
    None: "empty",
    "": "empty",
    " \t": "empty",
    "192.0.2.1": "ip_address",
    "http://192.0.2.1:80/x": "ip_address",
    "2001:db8::1": "ip_address",
    "::1": "ip_address",
    "https://[2001:db8::1]:443/": "ip_address",
    "localhost": "not_a_name",
    "not a name": "not_a_name",
    "cats.com dogs.com": "not_a_name",
    "cats.com,dogs.com": "not_a_name",
    "jane@cats.com;joe@dogs.com": "not_a_name",
    "cats.com\ndogs.com": "not_a_name",
    "two..dots.com": "not_a_name",
    "-dash.com": "not_a_name",
    "3.14": "not_a_name",
    "=1+1": "not_a_name",
    "a" * 64 + ".com": "not_a_name",
    "cats ♥ dogs.com": "not_a_name",
    "report.pdf": "unknown_suffix",
    "a.b.c.nosuchsuffix": "unknown_suffix",
    "a." * 130 + "com": "too_long",
    "https://cats.com/" + "a" * 70_000: "too_long",
}


@pytest.mark.parametrize("given", SPELLINGS, ids=lambda given: ascii(given[:40]))
def test_every_spelling_gives_the_same_host(given):
    assert parse_name(given) == ("catlovers.com", "catlovers", "com", None)


@pytest.mark.parametrize(("given", "parts"), SITES.items())
def test_the_words_are_those_of_the_site(given, parts):
    assert parse_name(given) == (*parts, None)


@pytest.mark.parametrize("given", PROBLEMS, ids=lambda given: ascii(given)[:40])
def test_a_problem_is_named(given):
    assert parse_name(given) == (None, None, None, PROBLEMS[given])


def test_a_column_parses_like_its_values():
    rng = random.Random(0)
    pieces = [
        *"....//::@<>\"'?#*-_, \n\\ü。İß",
        *["www.", "http://", "cats", "law", "mail", "xn--", "xn--p1ai", "80", "1.2.3.4", "x" * 60],
        *[".com", ".com", ".co.uk", ".blogspot.com", ".nosuch", "COM"],
    ]
    values = [*SPELLINGS, *SITES, *PROBLEMS]
    values += ["".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(100_000)]
    labels = ["www", "law", "shop", "co", "uk", "com", "cat-lovers", "blogspot"]
    values += [".".join(rng.choices(labels, k=rng.randint(2, 6))) for _ in range(20_000)]
    expected = [parse_name(value) for value in values]
    assert sum(parsed.error is None for parsed in expected) > 1000
    assert parse_names(pl.Series(values)).rows() == expected
