import pytest

from sitekind.pages.extract import MAX_BYTES, extract

PAGE = """<!doctype html><html><head><title> Joan's
  Bikes </title>
<meta name="Description" content="Repairs &amp; sales"><meta name="keywords" content="cycling">
<meta property="og:description" content="Repairs &amp; sales">
<script type="application/ld+json">{"@type": "BikeStore", "name": "Caf\\u00e9 racer",
  "logo": {"@type": "ImageObject"}}</script>
<style>p { color: red }</style></head><body><svg><title>icon</title></svg>
<nav><a href="/">Home</a><a href="/shop">Shop</a></nav><h1>Ride <b class=x>on</b></h1>
<img src=a.png alt="A tandem"><script>var hidden = 1</script><p>Open daily</p></body></html>"""


def test_each_part_of_a_page_goes_to_its_field():
    assert extract(PAGE) == (
        "Joan's Bikes",
        "Repairs & sales cycling Bike Store Café racer",
        "Ride on A tandem",
        "Home Shop Ride on Open daily",
        None,
    )


def test_open_graph_stands_in_for_a_missing_title():
    assert extract('<meta property="og:title" content="Bikes"><div id=root></div>').title == "Bikes"


@pytest.mark.parametrize(
    ("encoding", "meta", "header"),
    [
        ("utf-8", "", None),
        ("utf-16", "", None),
        ("cp1250", "", None),
        ("iso-8859-2", '<meta charset="iso-8859-2">', None),
        ("cp1250", '<meta charset="utf-8">', "text/html; charset=windows-1250"),
    ],
)
def test_any_encoding_gives_the_same_text(encoding, meta, header):
    text = "Příliš žluťoučký kůň úpěl ďábelské ódy"
    assert extract(f"{meta}<p>{text}".encode(encoding), header, "http://kone.cz/").text == text


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"%PDF-1.7 text", "not_html"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not_html"),
        (b"<\0\1\2" + bytes(range(256)), "not_html"),
        (b"<div>" * 1_000_000, "too_deep"),
        (b"<b>" * 50_000 + b"x" + b"</b>" * 50_000, "too_deep"),
        (b"<p " + b" ".join(b"a%d" % n for n in range(500_000)) + b">", "too_deep"),
        (b"<x-y " + b"".join(b'a%d = ">"' % n for n in range(500_000)) + b">", "too_deep"),
    ],
    ids=range(9),
)
def test_what_is_no_page_gets_a_code(content, error):
    assert extract(content) == ("", "", "", "", error)


def test_a_page_that_is_cut_inside_a_meta_tag_is_read():
    assert extract(b"<title>Bikes</title><META").title == "Bikes"


def test_a_huge_page_is_read_from_its_start():
    page = extract(b"<title>Big</title><p>" + b"word " * (MAX_BYTES // 4))
    assert (page.title, page.text[:9], page.error) == ("Big", "word word", "too_large")


def test_formatting_that_is_left_open_does_not_multiply():
    page = extract("".join(f"<p><font size={n}>x" for n in range(5000)))
    assert (page.text[:5], page.error) == ("x x x", None)
