import datetime
import gzip
import io
import json

import openpyxl
import polars as pl
import pytest

from sitekind import InputError
from sitekind.names.column import name_column
from sitekind.tables.read import Source, open_table

HEADER = ["company", "website", "staff"]
ROWS = [
    ("Café Müller", "bäckerei-müller.de", "007"),
    ("Smith, Jones; Co", "https://smithlaw.com/?a=1,2", "12"),
    ("No site", None, "3"),
    ('The "Cat" Shop', "catshop.co.uk", None),
]
CLEAN = (
    "company,website,staff\nCafé Müller,bäckerei-müller.de,007\n"
    '"Smith, Jones; Co","https://smithlaw.com/?a=1,2",12\nNo site,,3\n'
    '"The ""Cat"" Shop",catshop.co.uk,\n'
)
TABLE = pl.DataFrame(ROWS, HEADER, orient="row")


@pytest.fixture
def read(tmp_path):
    def read(content, column=None, **options):
        path = tmp_path / "names [1].dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(Source(path, **options), name_column(column)) as table:
            return table.column, pl.concat(table.batches)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(table):
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": TABLE.write_csv(separator=";"),
    "tabs": TABLE.write_csv(separator="\t"),
    "pipes": TABLE.write_csv(separator="|"),
    "fenced": f"```csv\n{TABLE.write_csv()}```\n",
    "all quoted": TABLE.fill_null("").write_csv(quote_style="always"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title": "Customers, January\nFrom crm.example.com\n\n" + CLEAN,
    "padded title": "Website list,,\n,,\n" + CLEAN,
    "sep line": "sep=;\n" + TABLE.write_csv(separator=";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "short row": CLEAN.replace(".uk,", ".uk"),
    "stray quotes": CLEAN.replace('"The ""Cat"" Shop"', 'The "Cat" Shop'),
    "spaces after commas": CLEAN.replace(",website,", ", website, ").replace(",bäck", ", bäck"),
    "gzip": gzip.compress(CLEAN.encode()),
    "jsonl": TABLE.write_ndjson(),
    "jsonl from windows": TABLE.write_ndjson().replace("\n", "\r\n\r\n").encode("utf-16"),
    "jsonl from python": TABLE.write_ndjson().replace("null", "NaN"),
    "parquet": parquet(TABLE),
    "gzipped parquet": gzip.compress(parquet(TABLE)),
    "xlsx": workbook(Sites=[HEADER, *ROWS]),
    "xlsx with a title": workbook(
        Notes=[["Read me"]], Sites=[[], ["Customers"], [], HEADER, *ROWS[:2], [], *ROWS[2:]]
    ),
    "xlsx with a margin": workbook(Sites=[[None, *row] for row in [HEADER, *ROWS]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    column, table = read(SAVED[way])
    assert (column, table.columns, table.rows()) == ("website", HEADER, ROWS)


@pytest.mark.parametrize(
    ("content", "column", "values"),
    [
        ("a.com\nb.org\n", "input", ["a.com", "b.org"]),
        ("not a name\n192.0.2.1\nb.org", "input", ["not a name", "192.0.2.1", "b.org"]),
        ("# blocklist\n\na.com\n#N/A\n", "input", ["a.com", "#N/A"]),
        ("My list\n\nDomain Name\na.com\n", "Domain Name", ["a.com"]),
        ('"url"\n"a.com"\n"b.com/x,y"\n', "url", ["a.com", "b.com/x,y"]),
        ("a.com/x,y\nb.com\nc.com\n", "input", ["a.com/x,y", "b.com", "c.com"]),
        ("url\na.com/x;y\nb.com/p;q\n", "url", ["a.com/x;y", "b.com/p;q"]),
        ("Site list\nurl;n\na.com/x;1\nb.com/p;2\n", "url", ["a.com/x", "b.com/p"]),
        ("website\nno website\na.com\n", "website", ["no website", "a.com"]),
        ("localhost\na.com\n", "input", ["localhost", "a.com"]),
        ("a.com\nsee b.com\nc.com\n", "input", ["a.com", "see b.com", "c.com"]),
        ("1,a.com\n2,b.com\n", "column_2", ["a.com", "b.com"]),
        ("Acme,192.0.2.1\nBee,b.com\n", "column_2", ["192.0.2.1", "b.com"]),
        ("firma;kde\nAcme;n/a\nBee;b.com\n", "kde", ["n/a", "b.com"]),
        ("company.name,company.website\nAcme,a.com\n", "company.website", ["a.com"]),
        ("Acme,acme.site\nBee,b.com\n", "column_2", ["acme.site", "b.com"]),
        (",domain\n0,a.com\n", "domain", ["a.com"]),
        ("domain,note\na.com\nb.com\nc.com,hi\n", "domain", ["a.com", "b.com", "c.com"]),
        ("# hosts\n0.0.0.0 a.com\n0.0.0.0  b.com\n", "column_2", ["a.com", "b.com"]),
        ("company,domain\n", "domain", []),
        ("", "input", []),
        (workbook(Sheet=[["a.com"], ["b.com"]]), "input", ["a.com", "b.com"]),
        (workbook(Sheet=[]), "input", []),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_lists_and_odd_tables_lose_no_row(read, content, column, values):
    found, table = read(content)
    assert (found, table[found].to_list()) == (column, values)


def test_a_named_column_settles_a_tie_in_any_letter_case(read):
    content = "Site,Contact\na.com,jane@b.com\n"
    with pytest.raises(InputError, match=r"Its columns are: Site, Contact\. Use --column"):
        read(content)
    assert read(content, "contact")[0] == "Contact"


def test_repeated_titles_keep_their_columns(read):
    assert read("a,a,,url\n1,2,3,a.com\n")[1].columns == ["a", "a_2", "column_3", "url"]
    assert read("*,^a$,url\n1,2,a.com\n")[1].to_dicts() == [
        {"*_": "1", "^a$_": "2", "url": "a.com"}
    ]


@pytest.mark.parametrize("width", [199, 3000])
def test_a_wide_table_is_read(read, width):
    table = pl.DataFrame(
        {"url": ["a.com", "b.com"]} | {f"c{n}": ["ü", "x, y"] for n in range(width)}
    )
    assert read(table.write_csv())[1].equals(table)


def test_xlsx_keeps_numbers_and_dates(read):
    rows = [["url", "n", "share", "day"], ["a.com", 3, 0.5, datetime.date(2024, 2, 1)]]
    assert read(workbook(Sheet=rows))[1].write_csv() == "url,n,share,day\na.com,3,0.5,2024-02-01\n"


def test_a_stray_cell_far_out_is_refused_but_a_formatted_one_is_not(read):
    book = openpyxl.Workbook()
    book.active["A1"] = "a.com"
    book.active["XFD1048576"].number_format = "0.00"
    book.save(formatted := io.BytesIO())
    book.active["XFD1048576"] = "x"
    book.save(filled := io.BytesIO())
    assert read(formatted.getvalue())[1].rows() == [("a.com",)]
    with pytest.raises(InputError, match="stray cell"):
        read(filled.getvalue())


def test_a_named_sheet_settles_a_tie(read):
    content = workbook(Old=[["a.com"]], New=[["b.com"]])
    with pytest.raises(InputError, match=r"Its sheets are: Old, New\. Use --sheet"):
        read(content)
    assert read(content, sheet="new")[1].rows() == [("b.com",)]


def test_quoted_lines_survive_the_cuts_between_blocks(read):
    rows = [(f"site{n}.com", f'line one\nline "{n}",\nline three') for n in range(80_000)]
    content = pl.DataFrame(rows, ["url", "note"], orient="row").write_csv()
    assert read(content)[1].rows() == rows


def test_the_encoding_is_chosen_when_it_first_matters(read):
    content = "plain.com\n" * 300_000 + "bäckerei-müller.de\n"
    assert read(content.encode("cp1252"))[1]["input"][-1] == "bäckerei-müller.de"


def test_a_json_key_that_comes_late_is_kept(read):
    rows = [{"url": f"site{n}.com", "id": n} for n in range(60_000)]
    rows.append({"url": "last.com", "id": "x", "note": "late"})
    table = read("\n".join(map(json.dumps, rows)))[1]
    assert table[[0, -1]].rows() == [("site0.com", "0", None), ("last.com", "x", "late")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            CLEAN,
            {"column": "domian"},
            'no column "domian". Its columns are: company, website, staff',
        ),
        ("a,b\n1,2\n", {}, "no column of domain names. Its columns are: a, b"),
        (CLEAN + "Smith, Jones,a.com,4\n", {}, "line 6: 4 cells, in a table of 3"),
        (CLEAN + '"Open,a.com,1\nNext,b.com,2\n', {}, "line 6: a quotation mark is never closed"),
        (CLEAN + '"Open,a.com,1\n"Next",b.com,2\n', {}, "line 6: a quotation mark is out of place"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "line 2: this is not utf-8"),
        (CLEAN, {"encoding": "klingon"}, '"klingon" is not an encoding'),
        ('{"url": "a.com"}\n{"url": \n', {}, "line 2: not a whole JSON object"),
        ('{"url": ' + "[" * 100_000 + "]" * 100_000 + "}\n", {}, "line 1"),
        ('# sites\n{"url": "a.com"}\n', {}, "line 1: not a whole JSON object"),
        ('[{"url": "a.com"}]', {}, "is a JSON array"),
        ("$ORIGIN cz.\na NS b\n", {}, "Use --zone"),
        (bytes(range(256)) * 9, {}, "is not a text, xlsx or Parquet file"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "ended before"),
        (parquet(TABLE)[:-20], {}, "Cannot read"),
        (SAVED["xlsx"][:-200], {}, "not a readable xlsx"),
        ("a" * 20_000_000, {}, "has a line of over"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_file_gets_a_message_with_the_cause(read, content, options, message):
    with pytest.raises(InputError) as caught:
        read(content, **options)
    assert message in str(caught.value)
