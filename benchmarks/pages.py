"""The page model beside its peers: scores on the test split, and speed on one core."""

import benchmarks.one_core  # noqa: F401  # isort: skip

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import torch
from selectolax.lexbor import LexborHTMLParser
from sklearn.linear_model import LogisticRegression

import sitekind
from benchmarks import peers
from benchmarks.report import data_folder, rates, show, timed
from benchmarks.texts import for_fasttext
from recipes.pages import rows as page_rows
from sitekind import metrics
from sitekind.pages.extract import decode
from sitekind.scoring.scores import score_guesses
from sitekind.training.pretrained import Encoder
from sitekind.training.vectors import encode_words

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
QUESTIONS = ["topic", "status", "kind"]
LANGUAGES = ["en", "cs", "sk", "de"]
TEXT = pl.concat_str("title", "description", pl.col("text").str.head(2_000), separator=" ")

Guess = Callable[[pl.DataFrame], pl.Series]


def as_text(pages: pl.DataFrame) -> pl.Series:
    return pages.select(TEXT).to_series()


def tfidf(train: pl.DataFrame, question: str) -> Guess:
    model = peers.tfidf_svm(as_text(train), train[question])
    return lambda pages: model.predict(as_text(pages))


def fast_text(train: pl.DataFrame, question: str) -> Guess:
    model = peers.fast_text(for_fasttext(as_text(train)), train[question], epoch=50, lr=1.0, dim=50)
    return lambda pages: model.predict(for_fasttext(as_text(pages)))


def forest(train: pl.DataFrame, question: str) -> Guess:
    table = pl.DataFrame({"text": as_text(train), "label": train[question], "split": "train"})
    model, took = timed(
        sitekind.train,
        table,
        text="text",
        label="label",
        model="forest",
        min_class_rows=1,
        quiet=True,
    )
    print(f"The forest learned {question} in {took:.0f} s.")
    return lambda pages: model.predict(as_text(pages))["best_guess"]


def frozen_encoder() -> Callable[[pl.DataFrame, str], Guess]:
    encoder, known = Encoder(MULTILINGUAL_ENCODER), {}

    def vectors(pages: pl.DataFrame) -> torch.Tensor:
        texts = as_text(pages)
        if new := sorted(set(texts) - known.keys()):
            known.update(zip(new, encode_words(encoder, pl.Series(new), length=128), strict=True))
        return torch.stack([known[text] for text in texts])

    def fit(train: pl.DataFrame, question: str) -> Guess:
        model = LogisticRegression(C=10, max_iter=1_000).fit(vectors(train), train[question])
        return lambda pages: pl.Series(model.predict(vectors(pages)))

    return fit


def answers(pages: pl.DataFrame) -> pl.DataFrame:
    return sitekind.classify_pages(pages.select(pl.col("^(domain|title|description|text|html)$")))


def shipped(_: pl.DataFrame, question: str) -> Guess:
    column = {"topic": "best_guess", "status": "status", "kind": pl.col("kinds").list.first()}[
        question
    ]
    return lambda pages: answers(pages).select(column).to_series()


def within(value: float, interval: tuple[float, float]) -> str:
    return f"{value:.3f} ({interval[0]:.2f}–{interval[1]:.2f})"


def show_scores(pages: pl.DataFrame, translated: pl.DataFrame) -> None:
    train, test = (pages.filter(split=each, labelled_by="model") for each in ("train", "test"))
    fresh = test.filter(~page_rows.repeats(test, pages.filter(split="train")))
    contenders = {
        "TF-IDF + SVM": tfidf,
        "fastText": fast_text,
        "`forest`": forest,
        "multilingual encoder": frozen_encoder(),
        "sitekind": shipped,
    }
    rows, unseen, by_language = [], [], []
    for title, fit in contenders.items():
        guess = {question: fit(train.drop_nulls(question), question) for question in QUESTIONS}
        for table, into in ((test, rows), (fresh, unseen)):
            topic, status, kind = (
                score_guesses((known := table.drop_nulls(each))[each], guess[each](known))
                for each in QUESTIONS
            )
            into.append([title, *(within(*each) for each in (*topic, status[1], kind[0]))])
        right = translated.with_columns(
            right=guess["topic"](translated).eq_missing(translated["topic"])
        )
        by_language.append(
            [title, *(right.filter(lang=each)["right"].mean() for each in LANGUAGES)]
        )
    header = ["topic accuracy", "topic macro-F1", "status macro-F1", "main kind, accuracy"]
    print()
    show([f"{len(test)} test pages", *header], rows)
    show([f"the {len(fresh)} with no near-duplicate in train", *header], unseen)
    show([f"{len(translated) // 4} translated pages, topic accuracy", *LANGUAGES], by_language)


def show_confidence_and_risks(pages: pl.DataFrame) -> None:
    held_out = pages.filter(pl.col("split") != "train", labelled_by="model", status="live")
    held_out = held_out.hstack(
        answers(held_out).select("best_guess", "confidence", answer="topic", flags="risks")
    )
    known = held_out.drop_nulls(["topic", "confidence"])
    test, flagged = held_out.filter(split="test"), pl.col("flags").list.len() > 0
    safe = pl.col("risks").list.len() == 0
    figures = {
        "calibration error (ECE), val and test": metrics.calibration_error(
            known["confidence"].to_numpy(), (known["topic"] == known["best_guess"]).to_numpy()
        ),
        "pages with a topic that get one, test": test.drop_nulls("topic")["answer"]
        .is_not_null()
        .mean(),
        "of which right": (test["answer"] == test["topic"]).mean(),
    }
    show(["sitekind", "share"], figures.items())
    groups = {
        "shops with no risk": safe & (pl.col("kind") == "shop"),
        "all pages with no risk": safe,
        "pages with a risk": ~safe,
    }
    rows = [
        [
            title,
            *(
                f"{len(each.filter(group, flagged))} of {len(each.filter(group))}"
                for each in (test, held_out)
            ),
        ]
        for title, group in groups.items()
    ]
    show(["flagged with a risk", "test", "val and test"], rows)


def show_other_languages(data: Path) -> None:
    """SIB-200's test sentences, four to a page. All its languages say the same things."""
    sentences = pl.read_ndjson(data / "texts/sib200.jsonl.gz").filter(split="test")
    page = (pl.int_range(pl.len()).over("lang") // 4).alias("page")
    pages = sentences.group_by("lang", page).agg(pl.col("text").str.join(" "))
    found = pages.with_columns(sitekind.classify_pages(pages["text",])["risks"].list.len() > 0)
    counts = found.group_by("lang").agg(pl.len(), pl.col("risks").sum()).sort("risks", "lang")
    rows = [
        (" and ".join(langs) if len(langs) < 3 else f"{len(langs)} of them", f"{flagged} of {size}")
        for flagged, size, langs in counts.group_by("risks", "len", maintain_order=True)
        .agg("lang")
        .rows()
    ]
    show(["plain prose, in languages", "flagged with a risk"], rows)


def show_saved_pages(data: Path, pages: pl.DataFrame) -> None:
    saved = dict(page_rows.saved_pages(data, "homepages-2013"))
    listed = pages.filter(source="dmoz-2013", labelled_by="directory", split="test")
    listed = listed.filter((pl.col("domain") + ".html").is_in(saved.keys()))
    found = answers(
        listed.select(
            "domain", html=pl.Series([saved[f"{each}.html"] for each in listed["domain"]])
        )
    )
    files, decoded = dict(page_rows.saved_pages(data, "encodings")), []
    for entry in map(json.loads, files["index.jsonl"].splitlines()):
        if "encoding" in entry:
            content, url = files[entry["file"]], entry["domain"] and f"http://{entry['domain']}/"
            encoding = re.sub("-[a-z]{5,}$", "", entry["encoding"])  # some name a language too
            texts = decode(content, url=url), content.decode(encoding, "replace")
            # Python and browsers map a few symbols differently, so only letters are compared.
            ours, truth = (re.findall(r"[^\W\x00-\x7f]", text) for text in texts)
            decoded.append(ours == truth)
    rows = [
        (
            "topic of 2013 homepages, as DMOZ's editors gave it",
            len(listed),
            found["best_guess"].eq_missing(listed["topic"]).mean(),
        ),
        ("files of known encoding, with every letter right", len(decoded), np.mean(decoded)),
    ]
    show(["from raw bytes", "files", "right"], rows)


def bare_text(html: bytes, _url: str | None = None) -> str:
    tree = LexborHTMLParser(decode(html))
    tree.strip_tags(["script", "style"])
    return tree.text(separator=" ")


def show_speed(data: Path) -> None:
    saved = [
        (html, name.removesuffix(".html"))
        for name, html in page_rows.saved_pages(data, "homepages-2023")
    ]

    jobs = [
        (lambda pages, call=call: [call(*each) for each in pages], saved)
        for call in (bare_text, sitekind.classify_page)
    ]
    table = pl.DataFrame(saved, ["html", "url"], orient="row")
    base, *ours = (1e3 / rate for rate in rates([*jobs, (sitekind.classify_pages, table)], 5))
    show(
        ["ms a page, one core", "decode, parse and text", "`classify_page`", "`classify_pages`"],
        [[f"{len(saved):,} homepages of 2023", base, *(f"{t:.3f}, {t / base:.1f}x" for t in ours)]],
    )


def main() -> None:
    data = data_folder(__doc__)
    pages = pl.read_parquet(data / "pages.parquet")
    pages = pages.with_columns(pl.col("title", "description", "text").fill_null(""))
    pages = pages.with_columns(page_rows.templates(pages))
    show_speed(data)
    show_confidence_and_risks(pages)
    show_other_languages(data)
    show_saved_pages(data, pages)
    show_scores(
        pages, pl.read_parquet(data / "pages_translated.parquet").with_columns(text=pl.lit(""))
    )


if __name__ == "__main__":
    main()
