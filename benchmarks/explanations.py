"""How faithful explanations are, and how far they agree with people."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

import sitekind
from benchmarks.report import data_folder, show, timed
from benchmarks.sets import text_set
from sitekind import Span
from sitekind.domains.parse import parse_name
from sitekind.model.folder import GRAPH_FILE
from sitekind.model.session import Session
from sitekind.model.spec import ATTENTION
from sitekind.names.taxonomy import topics

ROWS = 600
Spans = Sequence[Span]


def removed(text: str, span: Span, gap: str = " ") -> str:
    return gap.join(filter(None, (text[: span.start], text[span.end :])))


def falls(
    texts: Sequence[str],
    explanations: Sequence[Spans],
    without: Callable[[int, Span | None], float],
) -> list[object]:
    """The mean fall of the answer's probability without the top word, a random one or another."""
    rng, found = random.Random(0), []
    for at in (at for at in range(len(texts)) if len(explanations[at]) > 1):
        top, *others = sorted(explanations[at], key=lambda span: -span.importance)
        whole, chosen = without(at, None), (top, rng.choice(explanations[at]), rng.choice(others))
        found.append([whole - without(at, span) for span in chosen])
    top, any_word, other = np.mean(found, 0).tolist()
    return [top, f"{any_word:.3f}, {top / any_word:.1f}x", f"{other:z.3f}"]


def of_model(
    model: sitekind.Classifier, texts: list[str], explanations: list[Spans]
) -> list[object]:
    best = model.predict_proba(texts).argmax(1)

    def without(at: int, span: Span | None) -> float:
        text = removed(texts[at], span) if span else texts[at]
        return float(model.model.predict_proba_one({"field_0": text})["label"][0, best[at]])

    return falls(texts, explanations, without)


def explained(model: sitekind.Classifier, texts: list[str]) -> tuple[list[Spans], int]:
    """The spans, and how many texts get theirs in a second."""
    answers, seconds = timed(model.predict, texts, explain=True)
    spans = [[Span(**each) for each in row] for row in answers["explanation"].to_list()]
    return spans, int(round(len(texts) / seconds, -2))


def by_attention(model: sitekind.Classifier, texts: list[str], spans: list[Spans]) -> list[Spans]:
    session = Session(model.model.files[GRAPH_FILE])
    weights = (session(model.model.inputs.one({"field_0": text}))[ATTENTION][0] for text in texts)
    return [
        [Span(s.column, s.start, s.end, s.text, w) for s, w in zip(row, each, strict=False)]
        for row, each in zip(spans, weights, strict=True)
    ]


def of_names(data: Path) -> list[object]:
    names = pl.read_parquet(data / "names.parquet").filter(split="test", readable=True)["domain"]
    names, classifier = names.sample(ROWS, seed=0).to_list(), sitekind.NameClassifier()
    rows, seconds = timed(sitekind.classify_names, names, explain=True)
    spans = [
        [Span(**s) for s in row if s["text"][0] != "."] for row in rows["explanation"].to_list()
    ]

    def without(at: int, span: Span | None) -> float:
        parsed = parse_name(names[at])
        name = f"{removed(parsed.name, span, '-')}.{parsed.suffix}" if span else names[at]
        found = classifier.topic_probabilities(name.strip("-"))
        return 0 if found is None else float(found[topics().index(rows["best_guess"][at])])

    return [
        "the name model",
        "names",
        *falls(names, spans, without),
        int(round(ROWS / seconds, -2)),
    ]


def of_pages(data: Path) -> list[object]:
    """On descriptions, of which every word has a span."""
    pages = pl.read_parquet(data / "pages.parquet").filter(split="test", labelled_by="model")
    texts = pages["description"].filter(pages["description"].str.len_chars().is_between(50, 160))
    rows, seconds = timed(sitekind.classify_pages, texts.to_frame(), explain=True)
    spans = [[Span(**each) for each in row] for row in rows["explanation"].to_list()]
    model = sitekind.Model.load(Path(sitekind.__file__).with_name("models") / "pages")

    def without(at: int, span: Span | None) -> float:
        found = model.predict_proba_one(
            {"description": removed(texts[at], span) if span else texts[at]}
        )
        return float(found["topic"][0, topics().index(rows["best_guess"][at])])

    rate = int(round(len(texts) / seconds, -2))
    return ["the page model", "descriptions", *falls(texts, spans, without), rate]


def agreement(test: pl.DataFrame, explanations: list[Spans]) -> list[float]:
    """How often the top word is in the marked span, and how often a random word is."""
    found = []
    for (start, end), spans in zip(test["span"], explanations, strict=True):
        words = [span for span in spans if span.text.isalnum()]
        inside = [span.start < end and span.end > start for span in words]
        if words:
            found.append([inside[np.argmax([s.importance for s in words])], np.mean(inside)])
    return np.mean(found, 0).tolist()


def main() -> None:
    data = data_folder(__doc__)
    rows, marks = [of_names(data), of_pages(data)], []
    titles = text_set(data, "stackexchange_titles")
    model = sitekind.train(
        titles, text="text", label="label", tags="tags", model="attention", quiet=True
    )
    texts = titles.filter(split="test")["text"].sample(ROWS, seed=0).to_list()
    spans, rate = explained(model, texts)
    rows.append(["`attention`", "stackexchange_titles", *of_model(model, texts, spans), rate])
    weighted = by_attention(model, texts, spans)
    rows.append(["its attention weights", "the same", *of_model(model, texts, weighted), None])

    tweets = text_set(data, "tweet_rationales")
    test = tweets.filter(pl.col("label") != "neutral", split="test").drop_nulls("span")
    test = test.sample(ROWS, seed=0)
    tweets, texts = tweets.filter(pl.col("split") != "test"), test["text"].to_list()
    fewer = tweets.sample(4_000, seed=0)  # for the slow family
    for family in ("ngram", "forest", "cnn", "encoder"):
        table, more = (fewer, {"epochs": 1}) if family == "encoder" else (tweets, {})
        model = sitekind.train(table, text="text", label="label", model=family, quiet=True, **more)
        spans, rate = explained(model, texts)
        rows.append(
            [f"`{family}`", "tweet_rationales", *of_model(model, texts, spans), rate or "under 50"]
        )
        marks.append([f"`{family}`", *agreement(test, spans)])
    show(
        ["model", "set", "top word", "a random word", "a random other word", "texts a second"], rows
    )
    show(["positive and negative tweets", "top word is marked", "a random word is"], marks)


if __name__ == "__main__":
    main()
