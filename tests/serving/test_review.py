import polars as pl
import pytest
from playwright.sync_api import expect

import sitekind

MARKUP = '🐈 <img src=x onerror="window.ran=1"> <b>kitten</b>'


@pytest.fixture
def files(tmp_path):
    start = MARKUP.index("kitten")
    span = {"column": "text", "start": start, "end": start + 6, "text": "kitten", "importance": 2.0}
    sheet = pl.DataFrame(
        {
            "text": [MARKUP, "soup", "puppy", "wheel", "parrot", "rabbit"],
            "label": ["<i>cars</i>", "cars", "food", "food", "food", "food"],
            "suggested": ["pets", "food", "pets", "cars", "pets", "pets"],
            "confidence": 0.9,
            "decision": None,
            "explanation": [[span], *[[]] * 5],
            "key": [f"k{at:016}" for at in range(6)],
        }
    )
    sheet.write_parquet(tmp_path / "audit.parquet")
    return tmp_path / "audit.parquet", "--decisions", tmp_path / "decisions.jsonl"


def made(files):
    return {int(key[1:]): each[1:] for key, each in sitekind.Decisions(files[2]).latest.items()}


def test_markup_shows_as_text_with_the_reason_highlighted(tab, start_server, files):
    tab.goto(start_server("review", *files)[0])
    current = tab.locator("#rows [aria-current]")
    expect(current).to_contain_text(MARKUP)
    expect(current).to_contain_text("<i>cars</i> → pets (90%)")
    expect(current.locator("mark")).to_have_text("kitten")
    assert tab.locator("main img, main i").count() == 0
    assert tab.evaluate("window.ran") is None


def test_the_keyboard_decides_rows_and_trends_and_a_crash_loses_nothing(tab, start_server, files):
    url, process = start_server("review", *files)
    tab.goto(url)
    progress = tab.locator("#progress")
    expect(progress).to_have_text("0 of 6 decided")
    tab.keyboard.type("sd")
    tab.keyboard.press("Shift+A")
    expect(progress).to_have_text("5 of 6 decided")
    accepted = dict.fromkeys((2, 4, 5), ("accept", "pets"))
    assert made(files) == {0: ("keep", None), 1: ("drop", None), **accepted}

    tab.keyboard.type("ujrpe\n")
    expect(progress).to_have_text("3 of 6 decided")
    assert made(files) == {0: ("keep", None), 1: ("drop", None), 3: ("relabel", "pets")}

    process.kill()
    process.wait()
    tab.keyboard.type("a")
    expect(tab.locator("#error")).to_contain_text("does not answer")
    tab.goto(start_server("review", *files)[0])
    expect(progress).to_have_text("3 of 6 decided")
    expect(tab.locator("#rows [aria-current]")).to_contain_text("puppy")
