import csv
import io
import subprocess
import sys

import pytest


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
