import json
import sqlite3
import subprocess
import sys
import threading

import polars as pl
import pytest

import sitekind
from sitekind import InputError, OutputError

LAW = "<title>Hale & Hart</title><p>Our attorneys handle divorce, custody and injury lawsuits."
ANSWERS = ["domain", "status", "topic", "confidence", "topics", "kinds", "risks", "evidence"]


def test_a_killed_run_goes_on_without_fetching_again(site, sitekind_cli, tmp_path):
    reached = threading.Event()

    def stalling(handler):
        reached.set()
        handler.server.ending.wait()

    site.pages = {f"/{n}": LAW for n in range(8)} | {"/2": 500, "/5": stalling}
    urls = [site.url(path, "127.0.0.1") for path in site.pages]
    pl.DataFrame({"id": range(8), "url": urls}).write_csv(tmp_path / "in.csv")
    arguments = (
        "fetch -i in.csv -o out.csv --allow-private --per-host 1 --save-warc w.warc.gz".split()
    )
    process = subprocess.Popen([sys.executable, "-m", "sitekind", *arguments], cwd=tmp_path)
    assert reached.wait(60)
    assert "another run is using it" in sitekind_cli(*arguments).message
    process.kill()
    process.wait()
    with (tmp_path / "w.warc.gz").open("ab") as archive:
        archive.write(b"\x1f\x8b half a record")

    site.requests.clear()
    site.pages |= {"/2": LAW, "/5": LAW, "/7": 404}
    done = sitekind_cli(*arguments, "--report", "report.json")
    assert [path.rpartition("/")[2] for path in site.requests] == ["robots.txt", "2", "5", "6", "7"]
    rows = pl.read_csv(tmp_path / "out.csv")
    assert rows["id", "topic"].rows() == [(n, "legal" if n < 7 else None) for n in range(8)]
    assert "error: http_error" in done.message
    assert json.loads((tmp_path / "report.json").read_text())["errors"] == {"http_error": 1}
    assert not list(tmp_path.glob("*.state*"))
    archived = sitekind.classify_pages(tmp_path / "w.warc.gz")
    assert sorted(archived.filter(status="live")["input"]) == urls[:7]
    assert "truncated" not in archived["error"]


def test_a_saved_archive_gives_the_same_answers(site, fetch, tmp_path):
    czech = "<p>Pečeme čerstvý chléb, koláče a dorty každý den.".encode("cp1250")
    site.pages = {
        "catlovers.test/": (302, {"Location": site.url(host="other.test")}),
        "other.test/": LAW,
        "pekarna.test/": (czech, {"Content-Type": "text/html; charset=cp1250", "Set-Cookie": "a"}),
        "bakery.test/": 403,
    }
    names = [site.url(host=f"{name}.test") for name in ("bakery", "catlovers", "pekarna")]
    rows = fetch(*names, save_warc=tmp_path / "pages.warc.gz")
    again = sitekind.classify_pages(tmp_path / "pages.warc.gz").sort("domain")
    assert again[ANSWERS].to_dicts() == [{name: row[name] for name in ANSWERS} for row in rows]
    with pytest.raises(OutputError, match="is not of this run"):
        fetch(*names, save_warc=tmp_path / "pages.warc.gz")


def test_a_kept_state_answers_under_other_options(site, fetch, tmp_path):
    site.pages = {"/": LAW}
    fetch(site.url(), state=tmp_path / "state")
    site.pages = {}
    [row] = fetch(site.url(), state=tmp_path / "state", codes=True)
    assert (row["topic"], row["naics"][:4]) == ("legal", "5411")


def test_another_file_is_not_taken_for_a_state(fetch, tmp_path):
    (tmp_path / "text").write_text("my notes " * 100)
    with pytest.raises(OutputError, match="not a database"):
        fetch(state=tmp_path / "text")
    fetch(state=tmp_path / "state")
    for change, words in (("user_version = 2", "Upgrade"), ("application_id = 1", "not the state")):
        sqlite3.connect(tmp_path / "state").execute(f"PRAGMA {change}").connection.close()
        with pytest.raises(InputError, match=words):
            fetch(state=tmp_path / "state")
