"""Full disks, interrupts, and machines with no home folder or network."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COLUMNS = "notes.csv --text text --label kind"
OFFLINE = """
import shlex, sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
from sitekind.cli import app
for command in sys.argv[2:]:
    app(shlex.split(command), standalone_mode=False)
"""


@pytest.fixture(autouse=True)
def files(notes, classifier, tmp_path):
    notes(600, seed=5, noise=0.1).select("text", "kind", "both").write_csv(tmp_path / "notes.csv")
    classifier.save(tmp_path / "model")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("command", "room"),
    [
        (f"train {COLUMNS} -o new/model", 100_000),
        (f"clean {COLUMNS} -o clean.csv", 10_000),
        (f"audit {COLUMNS} --folds 2 -o audit.csv --classes classes.csv", 2_000),
        (f"refine {COLUMNS} --folds 2 -o refined", 100_000),
        ("evaluate model notes.csv -o report.json -o report.html", 6_000),
        ("export pages -o exported", 26_000_000),
    ],
)
def test_a_full_disk_leaves_none_of_a_commands_files(sitekind_cli, tmp_path, command, room):
    before = contents(tmp_path)
    done = sitekind_cli(
        *command.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert done.returncode == 2
    assert done.message.endswith("File too large.\n")
    assert contents(tmp_path) == before


def test_a_round_that_cannot_be_saved_leaves_the_earlier_one_whole(sitekind_cli, tmp_path):
    command = f"refine {COLUMNS} --folds 2 -q -o refined".split()
    sitekind_cli(*command)
    (tmp_path / "refined/changes.csv").unlink()
    (tmp_path / "refined/changes.csv").mkdir()
    before = contents(tmp_path)
    assert "Cannot write" in sitekind_cli(*command, "--text", "both").message
    assert contents(tmp_path) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_report_that_cannot_be_printed_gets_one_line(sitekind_cli):
    with Path("/dev/full").open("wb") as full:
        done = sitekind_cli("evaluate", "model", "notes.csv", stdout=full)
    assert (done.returncode, done.message.count("\n")) == (2, 1)
    assert "No space left" in done.message


def test_two_outputs_cannot_share_a_file(sitekind_cli):
    done = sitekind_cli(*f"audit {COLUMNS} -o a.csv --classes ./a.csv".split())
    assert "Two outputs would go to a.csv" in done.message


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_stopped_training_leaves_the_earlier_model(tmp_path, stop):
    before = contents(tmp_path)
    command = f"-m sitekind train {COLUMNS} --model cnn --epochs 1000 -o model".split()
    with subprocess.Popen(
        [sys.executable, *command],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        assert any(b"training cnn" in line for line in process.stderr)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + stop
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("missing", "commands"),
    [
        (
            "torch onnx sklearn pandas pyarrow",
            [
                "names květiny.cz",
                "split catlovers.com",
                "pages notes.csv",
                "predict model kitten",
                "evaluate model notes.csv",
                "export model -o exported",
            ],
        ),
        ("", [f"clean {COLUMNS}", f"audit {COLUMNS}", f"train {COLUMNS} --model cnn -o new"]),
    ],
)
def test_it_needs_no_network_and_no_home_folder(tmp_path, missing, commands):
    done = subprocess.run(
        [sys.executable, "-c", OFFLINE, missing, *commands],
        cwd=tmp_path,
        env={"HOME": f"{os.devnull}/home"},  # where not even root can write
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "pets" in done.stdout
