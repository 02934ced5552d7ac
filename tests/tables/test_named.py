"""Files whose columns are known by their titles, and lists of texts."""

import polars as pl
import pytest
import xlsxwriter

from sitekind.tables.layout import Named
from sitekind.tables.read import Source, open_batches

ROWS = [('Good; "very" good, text', "yes"), ("# 1 in Plzeň", "no")]


def read(path, content, *columns):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_batches(Source(path), Named(columns, or_list=len(columns) == 1)) as batches:
        return pl.concat(batches)


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n"Good; ""very"" good, text",yes\n# 1 in Plzeň,no\n',
        'A, label\n\nTEXT; Label \r\n"Good; ""very"" good, text";yes\r\n;\r\n# 1 in Plzeň;no',
        'text\tlabel\nGood; "very" good, text\tyes\n# 1 in Plzeň\tno\n'.encode("utf-16"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    assert read(tmp_path / "t", content, "text", "label").rows() == ROWS


def test_a_sheet_is_found_by_its_titles(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["About", "this"])
        sheet = book.add_worksheet()
        for at, row in enumerate([["Reviews"], [], ["Text", "Label"], *ROWS]):
            sheet.write_row(at, 0, row)
    assert read(tmp_path / "t.xlsx", None, "text", "label").rows() == ROWS


def test_tsv_needs_no_quoting(tmp_path):
    content = 'text\tlabel\n"Great" film\tyes\n"never closed\tno\n"quoted ""twice"""\tno\n'
    texts = read(tmp_path / "t", content, "text", "label")["text"]
    assert texts.to_list() == ['"Great" film', '"never closed', 'quoted "twice"']


def test_a_table_with_no_header_has_numbered_columns(tmp_path):
    assert read(tmp_path / "t", "yes\tgood\nno\tbad\n", "column_2", "column_1").height == 2


def test_a_table_that_lacks_the_titles_still_shows_its_own(tmp_path):
    assert read(tmp_path / "t", "id,body\n1,good\n", "text").columns == ["id", "body"]


def test_every_line_of_a_list_is_a_text(tmp_path):
    lines = [
        "Well, good",
        "# 1 again, really",
        '"Great" film',
        '"open',
        "text",
        'shut"',
        "a, text, too",
    ]
    assert read(tmp_path / "t", "\n\n".join(lines), "text")["input"].to_list() == lines


def test_one_titled_column_may_have_quoted_cells_across_blocks(tmp_path):
    texts = ["", "plain, with a comma", *[f'line {n}\nand "more"\n' * 20 for n in range(5000)]]
    pl.DataFrame({"text": texts}).write_csv(tmp_path / "t.csv")
    assert read(tmp_path / "t.csv", None, "text")["text"].to_list() == texts
