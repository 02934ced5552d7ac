"""The name model's subtopics and risks, against the sources' own categories on the test split."""

import polars as pl

import sitekind
from benchmarks.report import data_folder, show
from recipes.names.rows import sites
from sitekind.names.taxonomy import RISKS


def main() -> None:
    test = sites(data_folder(__doc__)).filter(split="test", origin="site")
    ours = sitekind.classify_names(test["domain"])
    test = test.with_columns(*ours.select(answer="topic", finer="subtopic", flags="risks"))

    answered = test.filter("benchmark", pl.col("answer").is_not_null())
    judged = answered.drop_nulls(["finer", "subtopic"])
    right = judged["finer"] == judged["subtopic"]
    rows = [
        ("names with a topic that also get a subtopic", answered["finer"].is_not_null().mean()),
        (f"subtopics that are right, of {len(judged):,} that can be checked", right.mean()),
        (
            "the same where the topic is right",
            right.filter(judged["answer"] == judged["topic"]).mean(),
        ),
    ]
    show(["subtopics", "share"], rows)

    risks = []
    for risk in RISKS:
        true, flagged = test["risks"].list.contains(risk), test["flags"].list.contains(risk)
        risks.append(
            (
                risk,
                true.sum(),
                flagged.sum(),
                true.filter(flagged).mean(),
                flagged.filter(true).mean(),
            )
        )
    show([f"risk, in {len(test):,} sites", "listed", "flagged", "precision", "recall"], risks)
    clean = test.filter(pl.col("risks").list.len() == 0)
    print(
        f"Sites listed with no risk that get a flag: {(clean['flags'].list.len() > 0).mean():.2%}"
    )


if __name__ == "__main__":
    main()
