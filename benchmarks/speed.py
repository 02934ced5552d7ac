"""Every feature through every interface, beside its fastest peer, on one core.

No model or speed was tuned on these inputs.
"""

import benchmarks.one_core  # noqa: F401  # isort: skip

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import polars as pl
import wordninja

import sitekind
from benchmarks import peers
from benchmarks.commands import SITEKIND, measured
from benchmarks.jvm import java_classpath
from benchmarks.names import FASTTEXT, FASTTEXT_INPUT
from benchmarks.pages import bare_text
from benchmarks.report import data_folder, rates, show, timed
from benchmarks.sets import text_set
from benchmarks.texts import FASTTEXT_FOR_TEXTS, for_fasttext
from benchmarks.web import serving
from recipes.pages.rows import saved_pages
from sitekind.pages.extract import decode

_SMALL, _ROUNDS = [1, 100], 100


@dataclass(frozen=True)
class Feature:
    title: str
    inputs: pl.Series
    """Ten times as many as is usual. Its name is that of their column in a file."""
    peer: Callable[[list[Any]], object]
    for_peer: pl.Series
    one: Callable[[Any], object]
    many: Callable[[list[Any]], object]
    command: list[object]
    """It takes a file next."""
    route: str | None = None
    most_a_request: int = 10_000
    exported: str | sitekind.Classifier | None = None


def names(data: Path) -> Iterator[Feature]:
    """Hosts of every listing, subdomains too. fastText gets them ready-made."""
    train = pl.read_parquet(data / "names.parquet").filter(split="train")
    peer = peers.fast_text(train.select(FASTTEXT_INPUT).to_series(), train["topic"], **FASTTEXT)
    hosts = pl.read_parquet(data / "listings.parquet").sample(1_000_000, shuffle=True, seed=0)
    yield Feature(
        "`names`",
        hosts["domain"],
        peer.run,
        hosts.select(FASTTEXT_INPUT).to_series(),
        sitekind.classify_name,
        sitekind.classify_names,
        ["names", "-i"],
        route="names",
        exported="names",
    )
    yield Feature(
        "`split`",
        hosts["domain"][:200_000],
        lambda labels: list(map(wordninja.split, labels)),
        hosts["domain"][:200_000].str.extract(r"^([^.]*)"),
        sitekind.split_name,
        sitekind.split_names,
        ["split", "-i"],
    )


def pages(data: Path) -> Iterator[Feature]:
    """The homepages of 2013. The peer only decodes, parses and takes the text."""
    saved = (html for name, html in saved_pages(data, "homepages-2013") if name.endswith(".html"))
    html = pl.Series("html", saved).sample(10_000, with_replacement=True, seed=0)
    yield Feature(
        "`pages`",
        html,
        lambda some: list(map(bare_text, some)),
        html,
        sitekind.classify_page,
        lambda some: sitekind.classify_pages({"html": some}),
        ["pages"],
        route="pages",
        most_a_request=100,
    )


def texts(data: Path, folder: Path) -> Iterator[Feature]:
    """Models of stackexchange_titles, on Stack Overflow's titles. fastText gives no tags."""
    table = text_set(data, "stackexchange_titles")
    train = table.filter(split="train")
    peer = peers.fast_text(for_fasttext(train["text"]), train["label"], **FASTTEXT_FOR_TEXTS)
    titles = text_set(data, "stackoverflow_tags")["text"].str.replace_all(r"\s", " ")
    titles = titles.sample(200_000, with_replacement=True, seed=0)
    for family, more in {"ngram": {}, "attention": {"tags": "tags"}}.items():
        model = sitekind.train(table, text="text", label="label", model=family, quiet=True, **more)
        model.save(folder / family)
        yield Feature(
            f"`predict`, `{family}`",
            titles,
            peer.run,
            for_fasttext(titles),
            model.predict_one,
            model.predict,
            ["predict", folder / family, "-i"],
            route=f"models/{family}",
            exported=model,
        )


def samples(inputs: pl.Series, size: int) -> list[list[Any]]:
    """The inputs of each round. A small size gets many, and all differ."""
    if size in _SMALL:
        return [inputs.slice(at * size, size).to_list() for at in range(_ROUNDS)]
    return [inputs[:size].to_list()]


def in_python(feature: Feature, size: int) -> list[float]:
    """Rows a second of the peer, and of sitekind."""
    ours = feature.many if size > 1 else lambda some: feature.one(*some)
    jobs = [
        (lambda lists, call=call: list(map(call, lists)), samples(inputs, size))
        for call, inputs in ((feature.peer, feature.for_peer), (ours, feature.inputs))
    ]
    return [size * each for each in rates(jobs, 3)]


def over_http(feature: Feature, size: int, port: int) -> float:
    def body(some: list[Any]) -> bytes:
        if feature.route == "pages":
            return json.dumps({"pages": [{"html": decode(each)} for each in some]}).encode()
        return json.dumps({"names" if feature.route == "names" else "texts": some}).encode()

    def post(some: list[Any]) -> float:
        most, headers = feature.most_a_request, {"Content-Type": "application/json"}
        seconds = 0.0
        for content in (body(some[at : at + most]) for at in range(0, size, most)):
            seconds += timed(server.request, "POST", f"/v1/{feature.route}", content, headers)[1]
            response, waited = timed(server.getresponse)
            seconds += waited + timed(response.read)[1]
            assert response.status == 200
        return seconds

    with closing(HTTPConnection("127.0.0.1", port)) as server:
        return size / statistics.median(map(post, samples(feature.inputs, size)))


def in_java(feature: Feature, sizes: list[int], folder: Path) -> list[float | None]:
    if feature.exported is None:
        return [None] * len(sizes)
    sitekind.export(feature.exported, exported := folder / "exported")
    (path := folder / "lines").write_text("\n".join(feature.inputs))
    driver = ["java", "-cp", java_classpath(), "sitekind.Driver", "time", exported, path]
    seconds = subprocess.check_output([*driver, *map(str, sizes)]).split()
    return [size / float(each) for size, each in zip(sizes, seconds, strict=True)]


def show_feature(feature: Feature, folder: Path) -> None:
    sizes, rows = [*_SMALL, len(feature.inputs) // 10, len(feature.inputs)], []
    with serving(*feature.command[1:-1]) as port:
        for size, java in zip(sizes, in_java(feature, sizes, folder), strict=True):
            peer, python = in_python(feature, size)
            http = feature.route and over_http(feature, size, port)
            feature.inputs[:size].to_frame().write_parquet(path := folder / "in.parquet")
            command = [SITEKIND, *feature.command, path, "-qo", folder / "out.parquet"]
            seconds, _, peak = measured(*command)
            is_spread = feature.route and size == sizes[-1]
            ray = size / measured(*command, "--ray")[0] if is_spread else None
            found = (peer, python, http, java, size / seconds, ray)
            peer_cell, ours, *others = (each and round(float(f"{each:.3g}")) for each in found)
            rows.append([size, peer_cell, ours, f"{python / peer:.2g}x", *others, peak])
    interfaces = ["peer", "Python", "ratio", "HTTP", "Java", "command", "`--ray`"]
    show([f"{feature.title}, rows", *interfaces, "command's MB"], rows)


def main() -> None:
    data = data_folder(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for features in (names(data), pages(data), texts(data, Path(scratch))):
            for feature in features:
                show_feature(feature, Path(scratch))


if __name__ == "__main__":
    main()
