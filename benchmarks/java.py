"""The Java library beside Python, on one core. It needs a JDK and Maven."""

import benchmarks.one_core  # noqa: F401  # isort: skip

import statistics
import subprocess
import tempfile
from pathlib import Path

import polars as pl

import sitekind
from benchmarks.jvm import java_classpath
from benchmarks.report import data_folder, rates, show, timed
from benchmarks.sets import text_set

ROOMY = ["-Xms1g", "-Xmn600m", "-XX:+AlwaysPreTouch"]


def main() -> None:
    data, driver = data_folder(__doc__), ["-cp", java_classpath(), "sitekind.Driver", "time"]
    names = pl.read_parquet(data / "names.parquet")["domain"].sample(200_000, seed=0).to_list()
    table = text_set(data, "stackexchange_titles")
    options = {"text": "text", "label": "label", "quiet": True}
    jobs = {"the name model": ("names", sitekind.classify_names, sitekind.classify_name, names)}
    for family, more in {"ngram": {}, "attention": {"tags": "tags"}}.items():
        model = sitekind.train(table, model=family, **options, **more)
        jobs[f"`{family}`"] = (model, model.predict, model.predict_one, table["text"].to_list())
    rows = []
    for title, (model, many, one, texts) in jobs.items():
        with tempfile.TemporaryDirectory() as folder:
            sitekind.export(model, folder)
            (path := Path(folder, "texts")).write_text("\n".join(texts))
            (whole, single), (roomy, _) = (
                map(float, subprocess.check_output(["java", *flags, *driver, folder, path]).split())
                for flags in ([], ROOMY)
            )
        python, java = rates([(many, texts)], 7)[0], len(texts) / whole
        call = statistics.median(timed(one, each)[1] for each in texts[:5_000])
        speeds = (int(round(each, -2)) for each in (python, java))
        rows.append(
            [
                title,
                *speeds,
                *(f"{len(texts) / each / python:.0%}" for each in (whole, roomy)),
                call * 1e3,
                single * 1e3,
            ]
        )
    show(
        [
            "one core",
            "Python, a second",
            "Java",
            "ratio",
            "with a larger heap",
            "Python, ms a call",
            "Java",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
