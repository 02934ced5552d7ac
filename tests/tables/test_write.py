import csv
import datetime
import json

import openpyxl
import polars as pl
import pyarrow.parquet
import pytest

from sitekind import InputError, OutputError
from sitekind.tables.destination import Format, choose_format
from sitekind.tables.layout import Named
from sitekind.tables.read import Source, open_batches
from sitekind.tables.write import write_batches

FORMULAS = ["=1+1", "+420 123", "-a", "@SUM(A1)", "\t=1", " =1", "{=1+1}"]
PLAIN = ["-5", "+1.5", "a=b", "https://a.com"]
CELLS = pl.DataFrame({"=title": FORMULAS + PLAIN})


def write(path, *batches):
    write_batches(iter(batches), path, choose_format(path, None))
    return path


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("OUT.TSV", "\t")])
def test_formulas_stay_text_in_delimited_files(tmp_path, name, separator):
    with write(tmp_path / name, CELLS[:3], CELLS[3:]).open(newline="") as file:
        cells = [row[0] for row in csv.reader(file, delimiter=separator)]
    assert cells == ["'=title", *("'" + cell for cell in FORMULAS[:-1]), "{=1+1}", *PLAIN]


def test_formulas_stay_text_in_xlsx(tmp_path):
    sheet = openpyxl.load_workbook(write(tmp_path / "out.xlsx", CELLS[:3], CELLS[3:])).active
    assert [cell.value for cell in sheet["A"]] == ["=title", *FORMULAS, *PLAIN]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_data_formats_keep_values_as_they_are(tmp_path):
    table = CELLS.with_columns(tags=["a", "b"], n=1)
    assert pl.read_parquet(write(tmp_path / "out.parquet", table[:3], table[3:])).equals(table)
    assert pl.read_ndjson(write(tmp_path / "out.jsonl", table[:3], table[3:])).equals(table)


@pytest.mark.parametrize("form", Format)
def test_any_column_can_be_written_in_any_format(tmp_path, form):
    table = pl.DataFrame(
        {
            "struct": [{"a": [1]}],
            "list": [["x", "y"]],
            "bytes": [b"\xff"],
            "wait": [datetime.timedelta(1)],
            "when": [datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)],
            "kind": pl.Series(["=x"], dtype=pl.Categorical),
            "nothing": [None],
        }
    )
    write_batches(iter([table]), path := tmp_path / "out", form)
    assert path.stat().st_size
    if form == Format.CSV:
        row = next(csv.DictReader(path.open()))
        assert (json.loads(row["struct"]), row["list"], row["kind"]) == ({"a": [1]}, "x|y", "'=x")


def test_xlsx_keeps_every_digit_and_refuses_what_it_cannot_hold(tmp_path):
    path = write(tmp_path / "out.xlsx", pl.DataFrame({"id": [12345678901234567]}))
    assert openpyxl.load_workbook(path).active["A2"].value == "12345678901234567"
    with pytest.raises(OutputError, match="32,767 characters"):
        write(path, pl.DataFrame({"text": ["a" * 40_000]}))
    with pytest.raises(OutputError, match="1,048,575 rows"):
        write(path, pl.DataFrame({"n": range(1_048_576)}))


def test_a_terminal_gets_no_control_characters(tmp_path):
    write_batches(
        iter([pl.DataFrame({"a": ["\x1b[2Jx"], "b": [None]})]), tmp_path / "t", Format.TABLE
    )
    assert (tmp_path / "t").read_text() == "a      b\n [2Jx  -\n"


@pytest.mark.parametrize("form", Format)
def test_a_failed_run_leaves_the_old_file_and_nothing_else(tmp_path, form):
    def batches():
        yield CELLS
        raise InputError("bad line")

    (path := tmp_path / "out").write_text("old")
    with pytest.raises(InputError, match="bad line"):
        write_batches(batches(), path, form)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (target := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    write(link, pl.DataFrame({"a": [1]}))
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a\n1\n", 0o600)


def test_parquet_of_whole_pages_is_held_a_part_at_a_time(tmp_path):
    pages = pl.DataFrame({"html": [f"{n}" + "x" * 100_000 for n in range(1000)]})
    write_batches(pages.iter_slices(100), path := tmp_path / "pages.parquet", Format.PARQUET)
    assert pyarrow.parquet.read_metadata(path).num_row_groups >= 3
    with open_batches(Source(path), Named(["html"])) as batches:
        parts = list(batches)
    assert max(map(len, parts)) < 400
    assert pl.concat(parts).equals(pages)
