import gzip
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

import sitekind

NAMES = ["oakhillwinery.com", "helpwithlaw.org", "smithlawfirm.com", "hendersons.com", "?"]
LAW = "<title>Hale & Hart</title><p>Our attorneys handle divorce, custody and injury lawsuits."


@pytest.fixture(scope="module")
def url(start_server, classifier, tmp_path_factory):
    classifier.save(folder := tmp_path_factory.mktemp("models") / "notes")
    return start_server("serve", folder)[0]


def ask(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    if isinstance(body, dict):
        body, headers["Content-Type"] = json.dumps(body), "application/json"
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    content = response.read()
    is_json = response.getheader("Content-Type") == "application/json"
    return response.status, json.loads(content) if is_json else content.decode()


@pytest.mark.parametrize(
    "names", [[], NAMES[:1], [None], ["\ud800.com"], [*NAMES, None] * 200], ids=len
)
def test_names_get_the_librarys_rows(url, names):
    rows = sitekind.classify_names(names).to_dicts()
    assert ask(url, "/v1/names", {"names": names}) == (200, {"rows": rows})


def test_callers_at_the_same_time_each_get_their_own_answer(url):
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda name: ask(url, "/v1/names", {"names": [name]}), NAMES * 20)
    assert [answer["rows"][0] for _, answer in answers] == sitekind.classify_names(
        NAMES * 20
    ).to_dicts()


def test_options_apply_to_one_request(url):
    asked = {"names": ["hendersons.com"], "min_confidence": 0, "codes": True, "explain": True}
    [row] = ask(url, "/v1/names", asked)[1]["rows"]
    assert row["probabilities"][0] == {"topic": row["topic"], "probability": row["confidence"]}
    assert row["iab"]
    assert ask(url, "/v1/names", {"names": ["hendersons.com"]})[1]["rows"][0]["topic"] is None


def test_pages_and_trained_models_are_served(url, classifier):
    rows = ask(url, "/v1/pages", {"pages": [{"html": LAW}, {}]})[1]["rows"]
    assert [(row["topic"], row["error"]) for row in rows] == [("legal", None), (None, "empty")]
    assert ask(url, "/v1/models")[1]["notes"]["labels"] == classifier.labels
    for texts in (["my kitten", None], [{"text": "soup"}], ["my kitten"], [None]):
        answer = ask(url, "/v1/models/notes", {"texts": texts})
        assert answer == (200, {"rows": classifier.predict(texts).to_dicts()})


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "words"),
    [
        ("/v1/names", {"names": ["a.com"] * 100_001}, {}, 413, "at most 100000"),
        ("/v1/names", {"names": ["a.com"] * 101, "explain": True}, {}, 413, "At most 100"),
        ("/v1/names", b"", {"Content-Length": str(1 << 30)}, 413, "over 32 MB"),
        ("/v1/names", {"name": "a.com"}, {}, 422, "body.name"),
        ("/v1/names", {"names": [], "min_confidence": 2}, {}, 422, "min_confidence"),
        ("/v1/models/other", {"texts": []}, {}, 404, "There are: notes"),
        ("/v1/models/notes", {"texts": ["a"], "top_tags": 2}, {}, 422, "gives no tags"),
        ("/v1/fetch", {"names": []}, {}, 403, "--allow-fetch"),
        ("/v1/files", b"a,b\n1,2\n", {}, 422, "The file has no column of domain names"),
        ("/v1/files", gzip.compress(b"a.com\n" * 1_100_000), {}, 413, "1,000,000 rows"),
        ("/health", None, {"Host": "rebound.example"}, 403, "only as localhost"),
        ("/v1/files", b"a.com", {"Origin": "http://other.example"}, 403, "another site"),
    ],
    ids=range(12),
)
def test_refusals_name_their_cause(url, path, body, headers, status, words):
    found, answer = ask(url, path, body, **headers)
    assert found == status
    assert words in answer["detail"]
    assert "/tmp" not in answer["detail"]


def test_health_and_metrics(url):
    assert ask(url, "/health")[1]["status"] == "ok"
    ask(url, "/v1/pages", {"pages": [{"html": LAW}]})
    ask(url, "/no-such-path")
    metrics = ask(url, "/metrics")[1]
    assert 'sitekind_request_seconds_count{route="/v1/pages",status="200"}' in metrics
    assert 'sitekind_rows_total{model="pages"}' in metrics
    assert "no-such-path" not in metrics


def test_fetching_can_be_switched_on_and_stays_off_private_addresses(start_server):
    url = start_server("serve", "--allow-fetch")[0]
    [row] = ask(url, "/v1/fetch", {"names": [url]})[1]["rows"]
    assert row["error"] == "private_address"


def test_the_page_explains_a_name_and_a_page(tab, url):
    tab.goto(url)
    tab.fill("#name", "getfitwithraina.net")
    tab.keyboard.press("Enter")
    expect(tab.locator("#topic")).to_contain_text("fitness")
    expect(tab.locator("#reason")).to_have_text("getfitwithraina.net")
    expect(tab.locator("#reason mark.for", has_text="fit")).to_be_visible()
    assert tab.locator("#probabilities .bar").count() == 5

    tab.fill("#page", LAW + '<img src=x onerror="window.ran=1">')
    tab.click("#site button")
    expect(tab.locator("#topic")).to_have_text("legal")
    expect(tab.locator("#reason")).to_contain_text("attorneys")
    assert tab.evaluate("window.ran") is None


def test_the_page_charts_and_labels_a_spreadsheet(tab, url, tmp_path):
    pl.DataFrame({"site": NAMES, "partner": NAMES[::-1]}).write_excel(tmp_path / "sites.xlsx")
    tab.goto(url)
    tab.set_input_files("#file", tmp_path / "sites.xlsx")
    expect(tab.locator("#file-error")).to_contain_text("Name the column above")
    tab.fill("#column", "site")
    tab.click("#choice button")
    expect(tab.locator("#counts")).to_have_text("3 with a topic, 1 unsure, 1 with no name.")
    expect(tab.locator("#segments")).to_have_text("legal2food_drink1")
    with tab.expect_download() as download:
        tab.click("#download")
    assert download.value.suggested_filename == "sites-labelled.xlsx"
    download.value.save_as(tmp_path / "got.xlsx")
    assert pl.read_excel(tmp_path / "got.xlsx")["topic"][:2].to_list() == ["food_drink", "legal"]


def test_the_api_has_its_manual(tab, url):
    tab.goto(f"{url}docs")
    expect(tab.get_by_text("/v1/names")).to_be_visible()
