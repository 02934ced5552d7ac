"""Files, folders, archives and tables."""

import gzip

import pandas as pd
import polars as pl
import pytest

from sitekind import InputError, classify_page, classify_pages

BAKERY = "<title>Pekárna Novák</title><p>Každé ráno pečeme čerstvý chléb, rohlíky a koláče. Dorty na objednávku.".encode(
    "cp1250"
)
LAWYER = b"<title>Hale & Hart</title><p>Our attorneys handle divorce, custody and injury lawsuits in court."


def record(kind, url, content, content_type="application/http; msgtype=response"):
    headers = f"WARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Type: {content_type}"
    return (
        f"WARC/1.0\r\n{headers}\r\nContent-Length: {len(content)}\r\n\r\n".encode()
        + content
        + b"\r\n\r\n"
    )


def response(url, body, headers="Content-Type: text/html", status="200 OK"):
    return record("response", url, f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body)


def test_a_folder_gives_a_row_for_each_file_in_order(tmp_path):
    (tmp_path / "z").mkdir()
    files = {
        "novak.cz.html": BAKERY,
        "notes.HTM.gz": gzip.compress(LAWYER),
        "smithveterinary.com.html": b"",
        "z/blob": bytes(range(256)),
        "z/broken.html.gz": gzip.compress(LAWYER)[:-30],
        "z/style.css": b"p {}",
        ".hidden": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    rows = classify_pages(tmp_path, min_confidence=0)
    assert rows["input"][1] == str(tmp_path / "novak.cz.html")
    assert rows.select("domain", "topic", "evidence", "error").rows() == [
        (None, "legal", "page", None),
        ("novak.cz", "food_drink", "page", None),
        ("smithveterinary.com", "pets", "name", "empty"),
        (None, None, None, "not_html"),
        (None, None, None, "unreadable"),
        (None, None, None, "not_html"),
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_archive_gives_a_row_for_each_page(tmp_path, pack):
    zipped = gzip.compress(LAWYER)
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(zipped), zipped)
    records = [
        record("warcinfo", "", b"software: test", "application/warc-fields"),
        record("request", "http://a.com/", b"GET / HTTP/1.1\r\n\r\n"),
        response("http://a.com/", BAKERY, "content-type: text/html; charset=windows-1250"),
        response("http://b.com/", chunked, "Content-Encoding: gzip\r\nTransfer-Encoding: chunked"),
        response("http://c.com/", LAWYER, "Content-Encoding: gzip"),
        response("http://d.com/", b"GIF89a", "Content-Type: image/gif"),
        response("http://e.com/", LAWYER, status="404 Not Found"),
        record(
            "conversion",
            "<http://f.com/>",
            b"Hale & Hart\nOur attorneys handle divorce and lawsuits in court.",
            "text/plain",
        ),
    ]
    (tmp_path / "crawl").write_bytes(b"".join(map(pack, records)))
    rows = classify_pages(tmp_path / "crawl")
    assert rows["domain"].to_list() == [f"{letter}.com" for letter in "abcdef"]
    assert rows["status"].to_list() == ["live", "live", "live", None, "unavailable", "live"]
    assert rows.filter(status="live")["best_guess"].to_list() == [
        "food_drink",
        "legal",
        "legal",
        "legal",
    ]
    assert rows["error"].drop_nulls().to_list() == ["not_html"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_archive_cut_anywhere_gives_an_error_row_and_the_rest_goes_on(tmp_path, pack):
    whole = pack(response("http://a.com/", LAWYER))
    (tmp_path / "next.html").write_bytes(LAWYER)
    for kept in range(12, len(whole) - 12, 7):
        (tmp_path / "cut.warc").write_bytes(whole + whole[:kept])
        assert classify_pages(tmp_path)["error"].to_list() == [None, "truncated", None], kept


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_a_table_in_memory_agrees_with_single_calls(form):
    rows = classify_pages(
        form({"URL": ["novak.cz", None, "smithveterinary.com"], "html": [BAKERY, LAWYER, None]})
    )
    assert rows["confidence"][:2].to_list() == [
        classify_page(BAKERY, "novak.cz").confidence,
        classify_page(LAWYER).confidence,
    ]
    assert rows.select("topic", "evidence", "error").row(2) == ("pets", "name", "empty")


def test_a_long_run_goes_through_other_processes_in_order():
    table = pl.DataFrame(
        {"domain": [f"n{n}.com" for n in range(2000)], "html": [LAWYER, BAKERY] * 1000}
    )
    rows = classify_pages(table, overrides={"n1999.com": "pets"})
    assert rows["domain"].equals(table["domain"])
    assert rows["best_guess"].to_list() == ["legal", "food_drink"] * 999 + ["legal", "pets"]


def test_nothing_gives_no_rows(tmp_path):
    assert classify_pages(tmp_path).shape == classify_pages({"html": []}).shape == (0, 12)


def test_what_cannot_be_run_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("id,body\n1,a\n")
    for pages, message in [
        (tmp_path / "nowhere", "no file or folder"),
        (tmp_path / "t.csv", "none of the columns domain, url"),
        ([tmp_path / "t.csv", tmp_path], "cannot be mixed"),
        ([LAWYER], "paths or a table"),
    ]:
        with pytest.raises(InputError, match=message):
            classify_pages(pages)
