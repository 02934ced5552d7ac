import gzip
import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import polars as pl
import pytest

COLUMNS = "input domain topic confidence best_guess subtopic risks evidence error".split()
SALES = """company,domain,topic
Vet,www.smithveterinary.com,old
Router,192.0.2.1,
Nobody,hendersons.com,
"""
COMMAND = [sys.executable, "-m", "sitekind", "names"]


def test_a_pipe_gets_csv(sitekind_cli):
    done = sitekind_cli("names", "smithveterinary.com", "192.0.2.1", "--codes")
    rows = done.rows()
    assert (done.returncode, done.message) == (0, "")
    assert list(rows[0]) == [*COLUMNS, "iab", "naics"]
    assert [(row["topic"], row["error"]) for row in rows] == [("pets", ""), ("", "ip_address")]


def test_a_terminal_gets_a_table(sitekind_cli):
    screen, terminal = pty.openpty()
    sitekind_cli("names", "smithveterinary.com", stdout=terminal)
    header, row = os.read(screen, 4096).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert header.split() == COLUMNS
    assert header.index("topic") == row.index("pets")


def test_a_file_keeps_its_columns_and_ends_with_a_summary(sitekind_cli, tmp_path):
    (tmp_path / "sales.csv").write_text(SALES)
    done = sitekind_cli("names", "-i", "sales.csv", "-o", "out.parquet")
    table = pl.read_parquet(tmp_path / "out.parquet")
    assert table.columns == ["company", "input_domain", "input_topic", *COLUMNS]
    assert table.select("input_topic", "topic").rows() == [
        ("old", "pets"),
        (None, None),
        (None, None),
    ]
    assert "1 with a topic, 1 unsure, 1 errors" in done.message
    assert [line.split()[:-2] for line in done.message.splitlines()[1:]] == [
        ["pets"],
        ["error:", "ip_address"],
    ]


def test_options_reach_the_classifier(sitekind_cli, tmp_path):
    (tmp_path / "own.csv").write_text("domain,topic\nsmithveterinary.com,legal\n")
    options = ["--overrides", "own.csv", "--min-confidence", 0, "--format", "jsonl", "--quiet"]
    done = sitekind_cli("names", "-i", "-", *options, stdin=gzip.compress(SALES.encode()))
    vet, _, nobody = map(json.loads, done.text.splitlines())
    assert (vet["topic"], vet["evidence"], done.message) == ("legal", "override", "")
    assert nobody["topic"] == nobody["best_guess"] is not None


def test_a_zone_goes_to_a_spreadsheet(sitekind_cli, tmp_path):
    zone = b"smithveterinary NS a.example.\n NS b.example.\n"
    sitekind_cli("names", "--zone", "--origin", "com", "-o", "out.xlsx", stdin=zone)
    rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert [row[1:3] for row in rows] == [("domain", "topic"), ("smithveterinary.com", "pets")]


def test_a_long_stream_gives_one_row_for_each_in_order(sitekind_cli):
    names = [f"site{n}.com" if n % 1000 else f"bad{n}" for n in range(300_000)]
    done = sitekind_cli("names", stdin="\n".join(names).encode())
    assert pl.read_csv(done.stdout)["input"].to_list() == names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-i", "sales.csv", "-o", "./sales.csv"], "is an input"),
        (["-i", "sales.csv", "-o", "link.csv"], "is an input"),
        (["a.com", "--overrides", "sales.csv", "-o", "sales.csv"], "is an input"),
        (["-i", "sales.csv", "--column", "domian"], "columns are: company, domain, topic"),
        (["-i", "sales.csv", "-o", "out.doc"], "names no format"),
        (["-i", "sales.csv", "-o", "missing/out.csv"], "Cannot write missing/out.csv"),
        (["-i", "missing.csv"], "Cannot read missing.csv"),
        (["-i", "."], "Cannot read ."),
        (["a.com", "-i", "sales.csv"], "not both"),
        (["sales.csv"], "-i sales.csv"),
        (["a.com", "--model", "."], "not a model folder"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_nothing(sitekind_cli, tmp_path, arguments, message):
    (tmp_path / "sales.csv").write_text(SALES)
    (tmp_path / "link.csv").hardlink_to(tmp_path / "sales.csv")
    done = sitekind_cli("names", *arguments)
    assert (done.returncode, done.text, done.message.count("\n")) == (2, "", 1)
    assert message in done.message
    assert [path.read_text() for path in tmp_path.iterdir()] == [SALES, SALES]


def test_redirection_cannot_feed_the_output_back_in(sitekind_cli, tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    with path.open("ab") as appended:
        assert sitekind_cli("names", "-i", path, stdout=appended).returncode == 2
    with path.open("rb") as read:
        assert (
            subprocess.run([*COMMAND, "-o", path], stdin=read, capture_output=True).returncode == 2
        )
    assert path.read_text() == SALES


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_no_file(tmp_path, stop):
    with subprocess.Popen([*COMMAND, "-o", tmp_path / "out.csv"], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"smithveterinary.com\n" * 300_000)
        process.stdin.flush()
        while not any(tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        process.stdin.close()  # as the other end of a pipeline does on the same signal
        assert process.wait(60) == 128 + stop
    assert not any(tmp_path.iterdir())


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    (tmp_path / "names.txt").write_text("smithveterinary.com\n" * 100_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-i", tmp_path / "names.txt"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_predicting_needs_no_network_and_no_training_library():
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "pandas", "pyarrow"]))
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit(event))
from sitekind.cli import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", program, "names", "květiny.cz"], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"home_garden" in done.stdout


def test_onnx_runtime_keeps_no_telemetry(sitekind_cli, tmp_path):
    """With telemetry on, it stores a device id and its events under the home folder."""
    assert sitekind_cli("names", "a.com", env={"HOME": str(tmp_path)}).returncode == 0
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_full_disk_gets_one_line(sitekind_cli, form):
    done = sitekind_cli("names", "-o", "/dev/full", "--format", form, stdin=b"a.com\n" * 2000)
    assert (done.returncode, done.message.count("\n")) == (2, 1)
    assert "No space left" in done.message


def test_a_file_with_no_extension_is_not_taken_for_a_name(sitekind_cli, tmp_path):
    (tmp_path / "patreon").write_text("example.com\n")
    assert "use -i patreon" in sitekind_cli("names", "patreon").message
    assert sitekind_cli("split", "patreon").rows()[0]["words"] == "patreon"
