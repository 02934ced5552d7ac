"""Seeded random inputs, against rules that must hold for any input."""

import csv
import gzip
import io
import random

import polars as pl
import pytest

import sitekind
from sitekind.domains.parse import parse_name
from sitekind.tables.layout import Named
from sitekind.tables.read import Source, open_batches

PIECES = [
    *"cat law www . . .com .co.uk .cz - _ / // :// : @ ? # < > \" ' , ; * xn-- ě ß İ 猫 🐈 。 %2e".split(),
    *[" ", "\t", "\n", "\0", "\u200b", "\u202e", "https", "127.0.0.1", "[::1]", "8080", "a" * 70],
]
TAGS = "<p> </p> <b> <table> <td> <script> </script> <title> <!-- --> <meta <a href= &amp; &#0; bread law".split()


def mixtures(pieces, seed, count, most):
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randint(0, most))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_any_names_get_one_row_each_the_same_in_bulk_as_alone(seed):
    names = [text + ".com" * (at % 2) for at, text in enumerate(mixtures(PIECES, seed, 1500, 5))]
    rows = sitekind.classify_names(names, explain=True)
    assert rows["input"].to_list() == names
    assert rows["domain", "error"].rows() == [(p.domain, p.error) for p in map(parse_name, names)]
    assert 100 < rows["domain"].count() < 1400
    for name, spans in rows["input", "explanation"].rows():
        assert all(0 <= span["start"] < span["end"] <= len(name) for span in spans)


@pytest.mark.parametrize("seed", range(3))
def test_any_page_gets_a_status_or_an_error(seed):
    pages = [each.encode() for each in mixtures([*TAGS, *PIECES], seed, 300, 40)]
    rows = sitekind.classify_pages({"html": pages})
    assert len(rows) == len(pages)
    assert (rows["status"].is_null() == rows["error"].is_not_null()).all()


@pytest.mark.parametrize("seed", range(3))
def test_any_texts_get_one_row_each_the_same_in_bulk_as_alone(seed, classifier):
    texts = mixtures([*PIECES, " kitten ", " bread "], seed, 400, 6)
    alone = [classifier.predict_one(text).best_guess for text in texts]
    assert classifier.predict(texts)["best_guess"].to_list() == alone
    assert sitekind.split_names(texts)["words"].to_list() == list(map(sitekind.split_name, texts))


def saved_somehow(header, rows, rng):
    """A table's bytes, in one of the ways that programs write CSV."""
    file = io.StringIO()
    writer = csv.writer(
        file,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    writer.writerows([["Export of Monday"], []] * rng.randint(0, 1))
    writer.writerow(map(rng.choice([str.lower, str.upper]), header))
    for row in rows:
        writer.writerows([row, *[[]] * (rng.random() < 0.05)])
    content = file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return rng.choice([bytes, gzip.compress])(content)


def read(path, header):
    with open_batches(Source(path), Named(header)) as batches:
        return pl.concat(batches)


@pytest.mark.parametrize("seed", range(3))
def test_any_table_is_read_as_it_was_written(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "table"
    pieces = [piece for piece in PIECES if piece != "\0"] + ["|", "# "]
    for number in range(100):
        header = ["text", "label", "note"][: rng.randint(2, 3)]
        cells = (text.strip() or "-" for text in mixtures(pieces, f"{seed} {number}", 120, 4))
        rows = list(zip(*[cells] * len(header), strict=True))[: rng.randint(1, 40)]
        path.write_bytes(saved_somehow(header, rows, rng))
        assert read(path, header).rows() == rows, path.read_bytes()


@pytest.mark.parametrize("seed", range(4))
def test_any_damaged_file_is_read_or_refused_with_a_message(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "table"
    table, outcomes = pl.DataFrame({"text": ["a, b", "květiny"] * 20, "label": "x"}), set()
    for _ in range(150):
        getattr(table, f"write_{rng.choice(['csv', 'ndjson', 'parquet', 'excel'])}")(
            file := io.BytesIO()
        )
        content = bytearray(rng.choice([bytes, bytes, gzip.compress])(file.getvalue()))
        start = rng.randrange(len(content))
        content[start : start + rng.choice([1, 20, 10_000])] = rng.randbytes(rng.randint(0, 3))
        path.write_bytes(content)
        try:
            outcomes.add(type(read(path, table.columns)))
        except sitekind.InputError:
            outcomes.add("refused")
    assert outcomes == {pl.DataFrame, "refused"}
