import asyncio
import gzip
import random
import socket
import ssl
import struct
import time
from pathlib import Path

import pytest
import trustme

import sitekind
from sitekind.web.addresses import is_public
from sitekind.web.failures import Code

LAW = "<title>Hale & Hart</title><p>Our attorneys handle divorce, custody and injury lawsuits."
SHELL = '<div id=root></div><script src="/app.js"></script>'
SCRIPT = {"Content-Type": "text/javascript"}


def moved(target):
    return 302, {"Location": target}


def test_every_input_gets_a_row_in_order(site, fetch):
    site.pages = {"/": LAW, "/missing": 404}
    names = [
        site.url(),
        "smithveterinary-gone.com",
        None,
        "a b",
        "ftp://site.test/",
        site.url("/missing"),
    ]
    rows = fetch(*names)
    assert [row["input"] for row in rows] == names
    assert [
        (r["status"], r["evidence"], r["http_status"], r["error"], r["retryable"]) for r in rows
    ] == [
        ("live", "page", 200, None, None),
        (None, "name", None, "dns", False),
        (None, None, None, "empty", False),
        (None, None, None, "not_a_name", False),
        (None, "name", None, "bad_url", False),
        ("unavailable", "name", 404, "http_error", False),
    ]
    assert [row["topic"] for row in rows[:2]] == ["legal", "pets"]
    assert site.headers["User-Agent"].startswith(f"sitekind/{sitekind.__version__}")
    assert sitekind.fetch([]).columns == list(rows[0])


def test_a_name_is_tried_in_four_ways_and_certificates_are_checked(
    site, fetch, tmp_path, monkeypatch
):
    authority, site.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test", "www.site.test").configure_cert(site.tls)
    site.pages, name = {"www.site.test/": LAW}, f"site.test:{site.port}"
    assert fetch(f"https://{name}/")[0]["error"] == "tls"
    assert fetch(name)[0]["url"] == f"http://www.{name}/"
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert fetch(name)[0]["url"] == f"https://www.{name}/"
    site.pages = {"/": LAW}
    assert fetch(name)[0]["url"] == f"https://{name}/"


@pytest.mark.parametrize(
    "door",
    [
        moved("/in"),
        "<meta http-equiv=Refresh content=\"0; URL='in'\">",
        "<frameset><frame src=menu><frame src=/in><frame src=none></frameset>",
        '<h1>Welcome</h1><a href="/in"><img alt="Click here to enter"></a>',
        '<a href="/menu">Deutsch</a> <a href="/in">English</a>',
    ],
)
def test_doors_lead_to_the_real_page(site, fetch, door):
    site.pages = {"/": door, "/menu": "Home", "/in": LAW}
    [row] = fetch(site.url())
    assert (row["url"], row["topic"]) == (site.url("/in"), "legal")


@pytest.mark.parametrize(
    "more",
    [
        "<noscript><meta http-equiv=refresh content='0;url=/in'></noscript>",
        "<meta http-equiv=refresh content='600;url=/in'>",
        '<a href="http://other.test:1/in">Enter</a>',
        "<a href=/in>English</a>" + "<a href=/a>About</a>" * 5,
    ],
)
def test_what_only_looks_like_a_door_is_left(site, fetch, more):
    site.pages = {"/": LAW + more}
    assert fetch(site.url())[0]["error"] is None
    assert site.requests == ["site.test/robots.txt", "site.test/"]


def slow(handler):
    handler.answer("<p>")
    while not handler.server.ending.wait(0.05):
        handler.wfile.write(b"x")


def endless(handler):
    handler.answer(LAW)
    while not handler.server.ending.is_set():
        handler.wfile.write(b" " * 65_536)


def resetting(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()


@pytest.mark.parametrize(
    ("page", "error", "retryable"),
    [
        (slow, "timeout", True),
        (endless, "too_large", False),
        (
            (gzip.compress(b"<p>" + b" " * 100_000_000), {"Content-Encoding": "gzip"}),
            "too_large",
            False,
        ),
        (resetting, "connection", True),
        (lambda handler: handler.wfile.write(b"no HTTP\r\n\r\n") and None, "bad_response", True),
        ((b"not gzip", {"Content-Encoding": "gzip"}), "bad_response", True),
        (moved("/"), "too_many_redirects", False),
        (
            lambda h: f"<meta http-equiv=refresh content='0;url=/?{len(h.server.requests)}'>",
            "too_many_redirects",
            False,
        ),
        (moved("file:///nothing"), "bad_url", False),
        (moved("http://[bad"), "bad_url", False),
        ((b"\x89PNG", {"Content-Type": "image/png"}), "not_html", False),
        (500, "http_error", True),
        (429, "rate_limited", True),
    ],
    ids=range(13),
)
def test_a_bad_server_gets_a_code_and_the_name_answers(site, fetch, page, error, retryable):
    site.pages = dict.fromkeys(["/", *(f"/?{n}" for n in range(20))], page)
    [row] = fetch(site.url(host="smithlawfirm.test"), timeout=1 if page is slow else 20)
    assert (row["error"], row["retryable"], row["best_guess"]) == (error, retryable, "legal")


@pytest.mark.parametrize(
    ("robots", "error"),
    [
        ("User-agent: *\nDisallow: /", "robots"),
        ("\ufeffUser-agent: SiteKind\nDisallow: /in\n\nUser-agent: *\nAllow: /", "robots"),
        ("User-agent: *\nDisallow: /\nAllow: /$\nAllow: /in", None),
        ("User-agent: other\nDisallow: /", None),
        (403, None),
        (moved("/robots.txt"), None),
        (500, "robots_unreachable"),
    ],
)
def test_robots_txt_is_obeyed_at_every_step(site, fetch, robots, error):
    site.pages = {"/robots.txt": robots, "/": moved("/in"), "/in": LAW}
    assert fetch(site.url())[0]["error"] == error
    assert ("site.test/in" in site.requests) == (error is None)


def test_a_host_gets_few_requests_at_once_and_waiting_is_no_timeout(site, fetch):
    busy, most = [], []

    def page(_):
        busy.append(1)
        time.sleep(0.1)
        most.append(len(busy))
        busy.pop()
        return LAW

    site.pages = {f"/{n}": page for n in range(60)}
    assert {row["error"] for row in fetch(*map(site.url, site.pages), timeout=2)} == {None}
    assert max(most) == 2
    assert site.requests.count("site.test/robots.txt") == 1


def test_retry_after_is_waited_for_or_holds_the_whole_host(site, fetch):
    times = []
    site.pages = {
        "/": lambda _: (
            times.append(time.monotonic()) or (LAW if times[1:] else (503, {"Retry-After": "1"}))
        )
    }
    assert fetch(site.url())[0]["topic"] == "legal"
    assert times[1] - times[0] >= 1

    site.requests.clear()
    site.pages = {"/": (429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})}
    rows = fetch(site.url(), site.url("/next"), per_host=1)
    assert [(row["error"], row["retryable"]) for row in rows] == [("rate_limited", True)] * 2
    assert site.requests == ["site.test/robots.txt", "site.test/"]


def test_loopback_is_refused_by_default(site, fetch):
    hosts = ["site.test", "127.0.0.1", "[::ffff:127.0.0.1]", "2130706433", "127.1"]
    rows = fetch(
        f"site.test:{site.port}", *(site.url(host=host) for host in hosts), allow_private=False
    )
    assert [row["error"] for row in rows] == ["private_address"] * 4 + ["bad_url"] * 2
    assert site.connections == 0


@pytest.mark.parametrize("host", ["127.0.0.2", "inner.test"])
def test_no_redirect_or_door_leads_to_a_private_address(site, inner, fetch, host):
    target = inner.url(host=host)
    site.pages = {
        "/redirect": moved(target),
        "/refresh": f"<meta http-equiv=refresh content='0;url={target}'>",
        "/frames": f"<frameset><frame src='{target}'></frameset>",
    }
    rows = fetch(*map(site.url, site.pages), allow_private=False)
    assert [row["error"] for row in rows] == ["private_address", "private_address", None]
    assert inner.connections == 0


def test_which_addresses_are_public():
    private = "10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1 fd00::1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: ::10.0.0.1"
    assert not any(map(is_public, f"{private} {wrapped}".split()))
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"]))


def test_a_private_proxy_is_used_but_not_for_private_sites(site, inner, fetch, monkeypatch):
    inner.pages = {site.url(): LAW}
    monkeypatch.setenv("http_proxy", inner.url("", "127.0.0.2"))
    rows = fetch(site.url(), inner.url(host="inner.test"), allow_private=False)
    assert [(row["topic"], row["error"]) for row in rows][:1] == [("legal", None)]
    assert rows[1]["error"] == "private_address"
    assert (site.connections, len(inner.requests)) == (0, 2)
    monkeypatch.setenv("no_proxy", "site.test")
    assert fetch(site.url())[0]["http_status"] == 404


def test_it_works_inside_an_event_loop_and_can_be_cancelled(site):
    site.pages = {"/": LAW, "/slow": slow}
    url = site.url(host="127.0.0.1")

    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(
                sitekind.fetch_async([f"{url}slow"], allow_private=True, timeout=600), 0.5
            )
        return sitekind.fetch([url], allow_private=True), await sitekind.fetch_async(
            [url], allow_private=True
        )

    assert [rows["topic"].item() for rows in asyncio.run(main())] == ["legal"] * 2


def test_only_script_shells_are_rendered_and_the_browser_is_guarded(
    site, inner, fetch, chromium, tmp_path
):
    target = inner.url(host="127.0.0.2")
    script = f"""
        fetch("{target}", {{mode: "no-cors"}}).catch(() => 0); fetch("/away").catch(() => 0);
        new Image().src = "{target}"; new WebSocket("ws{target[4:]}"); navigator.sendBeacon("{target}");
        document.body.append(Object.assign(document.createElement("iframe"), {{src: "{target}"}}));
        fetch("/data").then((data) => data.text()).then((html) => root.innerHTML = html);
    """
    site.pages = {"/": SHELL, "/app.js": (script, SCRIPT), "/data": LAW, "/away": moved(target)}
    site.pages["/plain"] = LAW * 3 + "<script src=/unused.js></script>"
    assert fetch(site.url())[0]["status"] != "live"
    warc = tmp_path / "pages.warc.gz"
    rows = fetch(
        site.url(), site.url("/plain"), render=True, allow_private=False, save_warc=warc, timeout=30
    )
    assert [row["topic"] for row in rows] == ["legal"] * 2
    assert inner.connections == 0
    assert "site.test/unused.js" not in site.requests
    assert sorted(sitekind.classify_pages(warc)["confidence"]) == sorted(
        row["confidence"] for row in rows
    )


def test_the_manual_lists_every_code():
    manual = (Path(__file__).parents[2] / "docs/fetching.md").read_text()
    assert all(f"| `{code}` |" in manual for code in Code.__args__)


def test_any_redirect_or_robots_file_gives_a_row(site, fetch):
    rng = random.Random(0)
    pieces = "http: // / . .. : @ [ ] % %00 * $ ? # \\ xn-- ě gone \xff 99999 a".split()
    odd = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(150)]
    site.pages = {"/robots.txt": "User-agent: *\n" + "".join(f"Allow: {each}\n" for each in odd)}
    for at, each in enumerate(odd):
        site.pages[f"/r{at}"] = moved(each.encode().decode("latin-1"))
        site.pages[f"/m{at}"] = f"<base href='{each}'><meta http-equiv=refresh content='0;{each}'>"
    own = {"site.test": ["127.0.0.1"]}
    rows = fetch(*map(site.url, site.pages), resolver=lambda host: own.get(host, []), per_host=8)
    assert len(rows) == 301
    assert {row["error"] for row in rows} <= {None, "empty", *Code.__args__}
