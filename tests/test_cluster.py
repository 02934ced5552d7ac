"""On a real local Ray cluster, which each command starts."""

import os
import select
import signal
import socket

import polars as pl
import pytest
import requests

import sitekind
from sitekind.cluster import LOCAL, on_ray
from sitekind.pages.warc import record_of

NAMES = ["oakhillwinery.com", None, "helpwithlaw.org", "květiny.cz", "?"]


def same_as_local(sitekind_cli, tmp_path, *arguments):
    for name, more in (("local", []), ("ray", ["--ray"])):
        done = sitekind_cli(*arguments, "-o", f"{name}.parquet", *more, timeout=300)
        assert done.returncode == 0, done.message
    local, spread = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("local", "ray"))
    assert spread.schema == local.schema
    assert spread.equals(local)
    return len(local)


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "parts").mkdir()
    for at, size in enumerate([50, 0, 5, 20]):
        table = pl.DataFrame({"site": NAMES * 10, "text": "my kitten", "part": at}).head(size)
        table.write_parquet(tmp_path / f"parts/{at}.parquet")


def test_names(sitekind_cli, tmp_path, parts):
    assert same_as_local(sitekind_cli, tmp_path, "names", "-i", "parts", "--codes") == 75
    assert "is an input" in sitekind_cli("names", "-i", "parts", "-o", "parts/0.parquet").message
    assert "Parquet" in sitekind_cli("names", "a.com", "--ray").message


def test_predict(sitekind_cli, tmp_path, parts, classifier):
    classifier.save(tmp_path / "model")
    assert same_as_local(sitekind_cli, tmp_path, "predict", "model", "-i", "parts/*.parquet") == 75


def test_pages(sitekind_cli, tmp_path):
    for at in range(3):
        body = b"<p>Our attorneys handle divorce and injury lawsuits." + b" " * (at * 5 << 20)
        record = record_of(f"http://a{at}.com/", f"a{at}.com", 200, {}, body)
        (tmp_path / f"{at}.warc").write_bytes(record * 4 + record[:90])
    assert same_as_local(sitekind_cli, tmp_path, "pages", "0.warc", "1.warc", "2.warc") == 15
    assert "after the paths" in sitekind_cli("pages", "--ray", "0.warc", "1.warc").message


def test_a_killed_worker_loses_and_repeats_no_row(tmp_path):
    folder, names = str(tmp_path), NAMES

    def start():
        classifier = sitekind.NameClassifier()
        with open(f"{folder}/loads", "a") as loads:  # noqa: PTH123
            print(os.getpid(), file=loads)

        def work(unit):
            yield classifier.classify_names(names).with_columns(unit=unit)
            if unit == 5 and not os.path.exists(f"{folder}/killed"):  # noqa: PTH110
                os.mkdir(f"{folder}/killed")  # noqa: PTH102
                os.kill(os.getpid(), signal.SIGKILL)
            yield classifier.classify_names(names[:1]).with_columns(unit=unit)

        return work

    rows = pl.concat(on_ray(LOCAL, range(12), start))
    assert (tmp_path / "killed").exists()
    assert rows["unit", "input"].rows() == [
        (n, name) for n in range(12) for name in NAMES + NAMES[:1]
    ]
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) <= pl.thread_pool_size() + 1


def test_a_local_cluster_cannot_ask_the_web_where_it_is(without_proxies):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.1:{server.getsockname()[1]}/"  # loopback, spelled as another host

        def ask(_):
            with pytest.raises(requests.RequestException) as failure:
                requests.get(url, timeout=1)  # as Ray's own probes do
            yield pl.DataFrame({"error": [failure.typename]})

        assert pl.concat(on_ray(LOCAL, [0], lambda: ask)).item() == "InvalidProxyURL"
        assert not select.select([server], [], [], 0)[0]
        list(ask(None))
        assert select.select([server], [], [], 0)[0]
