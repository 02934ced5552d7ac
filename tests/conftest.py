import csv
import io
import os
import random
import re
import shutil
import subprocess
import sys

import polars as pl
import pytest

import sitekind
from benchmarks.jvm import java_classpath


@pytest.fixture
def sitekind_cli(tmp_path):
    """Runs the real command in the test's folder."""

    def run(*arguments, stdin=b"", **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            [sys.executable, "-m", "sitekind", *map(str, arguments)],
            input=stdin,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            **options,
        )
        done.text = (done.stdout or b"").decode(errors="replace")
        done.message = done.stderr.decode()
        done.rows = lambda: list(csv.DictReader(io.StringIO(done.text)))
        return done

    return run


@pytest.fixture
def without_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


WORDS = {
    "food": "bread cheese soup pasta salad butter".split(),
    "pets": "kitten puppy hamster parrot rabbit leash".split(),
    "cars": "engine wheel brake diesel bumper garage".split(),
}
FILLERS = "the my a new old big nice for with about today really".split()


def make_notes(count, seed=0, noise=0.0):
    """Short texts, each with one word of its `kind`. `about` lists the kinds of `both`."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        kind, other = rng.choices(list(WORDS), k=2)
        words = [*rng.sample(FILLERS, 5), rng.choice(WORDS[kind])]
        rng.shuffle(words)
        rows.append(
            {
                "text": " ".join(words),
                "kind": rng.choice(list(WORDS)) if rng.random() < noise else kind,
                "both": " ".join([*words, rng.choice(WORDS[other])]),
                "about": sorted({kind, other}),
                "author": f"author {number % 97}",
            }
        )
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def notes():
    return make_notes


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a real BERT, with one small layer of random weights."""
    import tokenizers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", *FILLERS, *(word for words in WORDS.values() for word in words)]
    model = tokenizers.models.WordPiece(
        {piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"
    )
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def classifier():
    """Trained on noisy notes, with no option."""
    return sitekind.train(make_notes(3000, noise=0.3), text="text", label="kind", quiet=True)


@pytest.fixture(scope="session")
def tagger():
    return sitekind.train(make_notes(1500), text="both", tags="about", model="ngram", quiet=True)


@pytest.fixture(scope="session")
def odd_texts():
    """1,100 strings that runtimes tend to read differently."""
    rng = random.Random(0)
    parts = [
        *"🐈 👩‍👩‍👧 𠮷野家 猫 Příliš žluťoučký İSTANBUL ıI Iİ".split(),
        *"ΟΔΟΣ straße ﬁne ＫＩＴＴＥＮ e\u0301 ㌀ ½".split(),
        *["\t", "\n", "\u00a0", "\u200b", "\0", "'", "5.0", "KITTEN", "DIESEL", "soup", "RABBIT"],
    ]
    short = [
        rng.choice(["", " "]).join(rng.choices(parts, k=rng.randint(1, 6))) for _ in range(1096)
    ]
    return [*short, "🐈" * 20_000, "𠮷 puppy " * 5_000, "x" * 300_000, "ﷺ" * 4_000]


@pytest.fixture(scope="session")
def java_check():
    """Has the Java library answer folders' examples, in a Turkish locale with LANG=C."""
    if not (shutil.which("mvn") and shutil.which("javac")):
        pytest.skip("There is no JDK with Maven, so the Java library is not tested.")
    classpath = java_classpath()

    def check(*folders, turkish=True):
        locale = ["-Duser.language=tr", "-Duser.country=TR"] * turkish
        done = subprocess.run(
            ["java", *locale, "-cp", classpath, "sitekind.Driver", "check", *folders],
            env=os.environ | {"LANG": "C", "LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        return list(map(int, done.stdout.split())) if done.returncode == 0 else done.stderr

    return check


@pytest.fixture(scope="session")
def chromium():
    from sitekind.web.browser import chromium

    return chromium() or pytest.skip("There is no Chromium on the PATH.")


@pytest.fixture
def tab(chromium):
    """A real browser's tab. It must raise no error, and ask only its own server for anything."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        page, faults, urls = browser.new_page(viewport={"width": 1100, "height": 640}), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: urls.append(request.url))
        yield page
        browser.close()
    assert not faults
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url) for url in urls)


@pytest.fixture(scope="module")
def start_server():
    """Runs a command that serves, until the module's tests end, and gives its URL and process."""
    running = []

    def start(*arguments):
        command = [sys.executable, "-m", "sitekind", *map(str, arguments), "--port", "0"]
        running.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        line = process.stderr.readline()
        assert line.startswith("Open http://127.0.0.1:"), line + process.stderr.read()
        return line.split()[1], process

    yield start
    for process in running:
        process.kill()
        process.communicate()
