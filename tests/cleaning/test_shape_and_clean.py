import random

import polars as pl
import pytest

import sitekind
from sitekind import InputError

SIZES = {"Food > Bar": 50, "Food > Cafe > Tea": 30, "food  > bar": 5, "Cars > Fuel": 11, "Art": 4}
TREE = pl.DataFrame({"label": [label for label, size in SIZES.items() for _ in range(size)]})


def new_labels(**options):
    return dict(sitekind.shape_labels(TREE, label="label", **options).mapping[:, :2].rows())


def test_the_long_tail_is_counted():
    found = sitekind.shape_labels(TREE, label="label")
    assert found.coverage == {0.8: 2, 0.9: 3, 0.95: 3}
    assert found.mapping.row(0) == ("Food > Bar", "Food > Bar", 55, 0.55)


def test_labels_are_rolled_up_and_the_tail_is_dropped():
    assert list(new_labels(level=2).values()) == ["Food > Bar", "Food > Cafe", "Cars > Fuel", "Art"]
    assert list(new_labels(level=1, coverage=0.9).values()) == ["Food", "Food", "Cars", None]


def test_the_deepest_rule_of_a_mapping_wins(tmp_path):
    path = tmp_path / "mapping.csv"
    path.write_text("My rules\nLabel;New Label\nFOOD;eat\nfood>cafe;drink\nArt;\nToys;play\n")
    assert list(new_labels(mapping=path).values()) == ["eat", "drink", "Cars > Fuel", None]
    assert '"Toys"' in sitekind.shape_labels(TREE, label="label", mapping=path).notes[0]
    assert list(new_labels(mapping={"Art": "art", "*": None}).values()) == [None] * 3 + ["art"]
    with pytest.raises(InputError, match="no label beside it"):
        new_labels(mapping={"": "a"})
    with pytest.raises(InputError, match="two different new labels"):
        new_labels(mapping={"Art": "a", "ART": "b"})


def test_a_written_mapping_reads_back_whatever_its_labels(sitekind_cli, tmp_path):
    labels = [">10", "10", "=SUM", "-1 to 0", "007", "*"]
    pl.DataFrame({"text": "bread", "label": labels}).write_parquet(tmp_path / "in.parquet")
    sitekind_cli("labels", "in.parquet", "--label", "label", "-o", "map.csv")
    cleaned = sitekind.clean(
        tmp_path / "in.parquet", text="text", label="label", mapping=tmp_path / "map.csv"
    )
    assert (cleaned.kept["label"].to_list(), cleaned.notes) == (labels, [])


def test_classes_that_trade_errors_are_proposed_for_merging(notes):
    table, rng = notes(900), random.Random(0)
    twins = [rng.choice(["pets", "pets", "animals"]) if k == "pets" else k for k in table["kind"]]
    table = table.with_columns(kind=pl.Series(twins))
    found = sitekind.shape_labels(table, text="text", label="kind", quiet=True)
    assert found.merges[:, :2].rows() == [("animals", "pets")]
    assert found.mapping.drop_nulls("merge_with")["label"].to_list() == ["animals"]


def test_each_row_is_kept_or_set_aside_with_its_reason(sitekind_cli, tmp_path):
    rows = {
        "Fresh bread,food": None,
        "Pekárna,Food": None,
        "面包店,food": None,
        "Fresh bread,shop": None,
        "Tyres,": "no_label",
        "Tyres,other": "dropped_label",
        ",food": "no_text",
        "xqzvw 123 ?!,food": "no_word",
        "aaaa,food": "no_word",
        "FRESH  bread,food": "duplicate",
    }
    source = "id,name,kind\n" + "".join(f"00{at},{row}\n" for at, row in enumerate(rows))
    (tmp_path / "in.csv").write_text(source)
    (tmp_path / "map.csv").write_text("label,new_label\nother,\nshop,retail\n")
    options = ["--text", "name", "--label", "kind", "--mapping", "map.csv"]
    assert "duplicate" in sitekind_cli("clean", "in.csv", *options, "-o", "out.csv").text
    kept, aside, conflicts = (
        pl.read_csv(tmp_path / f"out{part}.csv", infer_schema=False)
        for part in ("", ".aside", ".conflicts")
    )
    assert kept["id", "kind"].rows() == [
        ("000", "food"),
        ("001", "food"),
        ("002", "food"),
        ("003", "retail"),
    ]
    assert aside["reason"].to_list() == list(filter(None, rows.values()))
    assert conflicts["row", "conflict"].rows() == [("1", "1"), ("4", "1")]
    assert "is an input" in sitekind_cli("clean", "in.csv", *options, "-o", "in.csv").message
    assert (tmp_path / "in.csv").read_text() == source


def test_names_are_split_before_words_are_sought():
    names = ["bestcatfood.com", "zubniordinace.cz", "xqzkvw.com", "https://www.bestcatfood.com/"]
    cleaned = sitekind.clean({"site": names, "kind": ["a"] * 4}, domain="site", label="kind")
    assert cleaned.aside["row", "reason"].rows() == [(3, "no_word"), (4, "duplicate")]


def test_dead_pages_are_set_aside():
    texts = [
        "Our attorneys handle divorce, custody and injury lawsuits.",
        "This domain is for sale",
    ]
    pages = {"text": texts, "topic": ["legal"] * 2}
    cleaned = sitekind.clean(pages, text="text", label="topic", pages=True)
    assert cleaned.aside["row", "reason"].rows() == [(2, "dead_page")]
