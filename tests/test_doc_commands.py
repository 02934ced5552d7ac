"""Runs each page's shell examples in order, on small made-up files of the same names."""

import gzip
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import polars as pl
import pytest

import sitekind
from benchmarks.jvm import java_classpath
from sitekind.cli import app
from sitekind.pages.warc import record_of

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
# These install the project, or need the data folder.
NOT_RUN = re.compile(r"pip install|mvn .* install|scripts/(setup|test|build)|\S+ -m benchmarks")
HTML = b"<title>Hale & Hart</title><p>Our attorneys handle divorce and injury lawsuits."
CATEGORIES = {
    "food": "Food & Drink > Bakery",
    "pets": "Retail Goods > Shopping > Pets & Pet Supplies",
    "cars": "Retail Goods > Autos & Motor Vehicles > Repair",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if not NOT_RUN.match(line)]


@pytest.fixture(scope="module")
def files(tmp_path_factory, notes, classifier):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("saved", "crawl", "zone", "titles"):
        (folder / name).mkdir()

    def write(table, names):
        for path in (folder / name for name in names.split()):
            getattr(table, f"write_{path.suffix[1:].replace('xlsx', 'excel')}")(path)

    sites = pl.DataFrame({"domain": ["helpwithlaw.org", "oakhillwinery.com"], "title": "Welcome"})
    write(sites, "customers.xlsx names.csv sites.csv zone/0.parquet")
    for seed, names in enumerate(["reviews.csv", "new.csv new.xlsx checked.csv reviewed.csv"]):
        write(notes(400, seed).select(title="author", body="text", verdict="kind"), names)
    rows = notes(700, noise=0.1)
    category = pl.col("kind").replace(CATEGORIES)
    write(rows.select(name="text", category=category), "shops.csv listings.parquet")
    write(rows.select("text", label_name="kind", tags="about", group="author"), "past.parquet")
    write(rows.select("text"), "titles/0.parquet")
    comments = rows.select("text", label="kind").write_ndjson()
    contents = {
        "example.com.html": HTML,
        "saved/example.com.html": HTML,
        "crawl/0.warc": (record := record_of("http://example.com/", "example.com", 200, {}, HTML)),
        "crawl.warc.gz": gzip.compress(record),
        "cz.zone.gz": gzip.compress(b"kvetiny.cz. 3600 IN NS ns.example.\n"),
        "more.txt": "\n".join(notes(100, 2)["text"]).encode(),
        "march.csv": re.search("Statement for [^`]*", PAGES["statements.md"])[0].encode(),
        "youtube_spam.jsonl.gz": gzip.compress(comments.encode()),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    shutil.copy(ROOT / "docs/examples/simplegeo-mapping.csv", folder)
    for name in ("model", "moderation-model"):
        classifier.save(folder / name)
    return folder


@pytest.fixture
def offline(files, tmp_path, monkeypatch, without_proxies):
    """A copy of the files, in a world where no name resolves."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path, dirs_exist_ok=True))
    monkeypatch.setattr("sitekind.web.addresses._of_system", lambda host: [])


@pytest.mark.parametrize("page", sorted(filter(commands, PAGES)))
def test_shell_examples_run(page, offline, tiny_encoder, start_server, sitekind_cli, capfd):
    url = None
    for program, *words in commands(page):
        if program == "curl":
            address = url + words[0].partition("/")[2]
            request = Request(address, words[2].encode(), {"Content-Type": "application/json"})
            assert json.load(build_opener(ProxyHandler({})).open(request))["rows"]
        elif words[0] in ("serve", "review"):
            url = start_server(*words)[0]
            if words[0] == "review":
                sheet = pl.read_csv(words[1], infer_schema=False)
                kept = sheet.with_columns(decision=pl.lit("keep"))
                sitekind.Decisions("decisions.jsonl").add_sheet(kept)
        elif "--ray" in words:  # on a cluster of its own, in place of the example's
            done = sitekind_cli(*words[: words.index("--ray") + 1])
            assert done.returncode == 0, done.message
        else:
            stand_ins = {"encoder": "--encoder", "attention": "--vectors"}
            for family in stand_ins.keys() & set(words):
                words += [stand_ins[family], str(tiny_encoder)]
            assert (
                app.main(words + ["--epochs", "1"] * ("tune" in words), standalone_mode=False)
                is None
            )
        written = [words[at + 1] for at, word in enumerate(words) if word == "-o"]
        assert all(Path(each).stat().st_size for each in written)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.usefixtures("java_check", "offline")
def test_the_java_example_runs():
    sitekind.export("model", "exported")
    (code,) = blocks("java.md", "java")
    Path("Example.java").write_text(
        "import java.nio.file.Path; import sitekind.*;"
        f"class Example {{ public static void main(String[] a) throws Exception {{ {code} }} }}"
    )
    printed = subprocess.check_output(["java", "-cp", java_classpath(), "Example.java"], text=True)
    answer = sitekind.load("model").predict_one("Joan's Coffee Shop")
    assert printed.split()[0] == (answer.label or "null")
