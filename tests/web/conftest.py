import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import sitekind


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.headers["Host"].rpartition(":")[0]
        self.server.requests.append(host + self.path)
        self.server.headers = self.headers
        page = self.server.pages.get(host + self.path, self.server.pages.get(self.path, 404))
        if callable(page):
            page = page(self)
        if page is not None:
            self.answer(*page if isinstance(page, tuple) else (page,))

    def answer(self, content, headers=None):
        status, body = (content, b"") if isinstance(content, int) else (200, content)
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else body.encode())

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Answers from `pages`, by host and path or by path. With `tls` it takes HTTPS too."""

    request_queue_size = 256

    def __init__(self, address):
        super().__init__((address, 0), Handler)
        self.pages, self.requests, self.tls, self.port = {}, [], None, self.server_address[1]
        self.connections, self.ending = 0, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, request, address):
        self.connections += 1
        with suppress(OSError, ssl.SSLError):
            if request.recv(1, socket.MSG_PEEK) != b"\x16":
                Handler(request, address, self)
            elif self.tls:
                with self.tls.wrap_socket(request, server_side=True) as wrapped:
                    Handler(wrapped, address, self)

    def url(self, path="/", host="site.test"):
        return f"http://{host}:{self.port}{path}"


@pytest.fixture
def new_site(without_proxies):
    sites = []
    yield lambda address="127.0.0.1": sites.append(Site(address)) or sites[-1]
    for site in sites:
        site.ending.set()
        site.shutdown()
        site.server_close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def inner(new_site, monkeypatch):
    """A private site, in a world where only 127.0.0.1 is public."""
    monkeypatch.setattr("sitekind.web.addresses.is_public", "127.0.0.1".__eq__)
    return new_site("127.0.0.2")


def resolve(host):
    return [] if "gone" in host else ["127.0.0.2" if "inner" in host else "127.0.0.1"]


@pytest.fixture
def fetch():
    """The rows for some names, with a stubbed resolver."""

    def run(*names, **options):
        options = {"resolver": resolve, "allow_private": True, "timeout": 10} | options
        return sitekind.fetch(names, **options).to_dicts()

    return run
