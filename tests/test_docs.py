import re
import shlex
from pathlib import Path

import pytest

from sitekind.domains.parse import NameProblem, parse_name

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = [
    code for text in PAGES.values() for code in re.findall(r"```python\n(.*?)```", text, re.S)
]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_python_examples_hold(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "assert" in code
    exec(code, {})


def test_the_readme_shows_what_its_command_prints(sitekind_cli):
    readme = PAGES[ROOT / "README.md"]
    command, shown = re.search(
        r"scripts/sitekind (.*?)\n```\n\n```\n(.*?)```", readme, re.S
    ).groups()
    printed = sitekind_cli(*shlex.split(command), "--format", "table").text
    # The last digit of a confidence may differ between processors.
    assert re.sub(r"[01]\.\d+ *", "", printed) == re.sub(r"[01]\.\d+ *", "", shown)


def test_the_manual_on_names_is_true():
    page = PAGES[ROOT / "docs/names.md"]
    readings = re.findall(r"^\| `(.*)` \| `(.*)` \| `(.*)`, `(.*)` \|$", page, re.M)
    assert readings
    assert [(given, *parse_name(given)[:3]) for given, *_ in readings] == readings
    assert all(f"| `{code}` |" in page for code in NameProblem.__args__)


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target in re.findall(r"\]\((?!http|#)([^)#]*)", text):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
