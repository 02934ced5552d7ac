"""The word splitter beside wordninja and wordsegment, on one core."""

import benchmarks.one_core  # noqa: F401  # isort: skip

import re
from pathlib import Path

import polars as pl
import wordninja
import wordsegment

import sitekind
from benchmarks.report import data_folder, rates, show
from benchmarks.sets import text_set
from recipes.names.rows import in_ascii

LANGUAGES = ["en", "de", "cs", "sk"]
SPLITTERS = {
    "wordninja": lambda names: [" ".join(wordninja.split(name)) for name in names],
    "wordsegment": lambda names: [" ".join(wordsegment.segment(name)) for name in names],
    "`split_name`": lambda names: [sitekind.split_name(name) for name in names],
    "`split_names`": lambda names: sitekind.split_names(names)["words"],
}


def phrases(data: Path, language: str) -> list[str]:
    """The first three words of each of sib200's test sentences."""
    texts = in_ascii(text_set(data, f"sib200/{language}").filter(split="test")["text"])
    return texts.str.extract(r"^([a-z]+ [a-z]+ [a-z]+)\b").drop_nulls().to_list()


def merged(words: str) -> str:
    """With each run of single letters as one word."""
    return re.sub(r"(?<=\b\w) (?=\w\b)", "", words)


def main() -> None:
    data = data_folder(__doc__)
    wordsegment.load()
    gold = (
        text_set(data, "domain_segmentation").filter(split="test")["words"].list.join(" ").to_list()
    )
    cases = [(gold, str), (gold, merged), *((phrases(data, each), str) for each in LANGUAGES)]
    speeds = rates(
        [(split, [each.replace(" ", "") for each in gold]) for split in SPLITTERS.values()], 3
    )
    rows = []
    for (title, split), speed in zip(SPLITTERS.items(), speeds, strict=True):
        scores = []
        for truth, form in cases:
            found = split([each.replace(" ", "") for each in truth])
            scores.append((pl.Series(map(form, found)) == pl.Series(map(form, truth))).mean())
        rows.append([title, *scores, int(round(speed, -2))])
    show(["exact match", "domain names", "acronyms merged", *LANGUAGES, "names a second"], rows)


if __name__ == "__main__":
    main()
