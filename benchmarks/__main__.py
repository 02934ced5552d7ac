"""Run every benchmark, or those that are named. Each prints its tables in Markdown."""

import argparse
import subprocess
import sys
from pathlib import Path

ALL = """speed names subtopics_and_risks pages texts families attention explanations split labels
listings own_data commands web""".split()

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with names.parquet")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(ALL))
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(ALL):
    parser.error(f"There is no benchmark {min(unknown)}. There are: {', '.join(ALL)}.")
for name in arguments.names or ALL:
    print(f"## {name}\n", flush=True)
    # Some keep their process to one core, so each has its own.
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", arguments.data], check=True)
