"""Pages out of WARC and WET archives."""

import io
import re
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any

from sitekind.pages.extract import LENGTHS, MAX_BYTES
from sitekind.pages.page import Page

_MOST_BYTES = MAX_BYTES + (64 << 10)  # with the HTTP headers
_PAGE_RECORDS = ("response", "resource", "conversion")
_PAGE_TYPE = re.compile(r"(?i)\s*(?:$|text/(?:html|plain)|application/xhtml)")
_RESPONSE = b"WARC/1.1\r\nContent-Type: application/http\r\nContent-Length: %d\r\n\r\n"
# The name that was fetched, which a redirect may have left.
_ASKED_FOR = "Sitekind-Domain"
_NOT_KEPT = ("content-encoding", "content-length", "transfer-encoding", "set-cookie")


def archived_pages(stream: io.BufferedReader, path: str | None) -> Iterator[Page]:
    """A page for each web response or extracted text. Damage gives a last one, with an error."""
    from fastwarc import ArchiveIterator

    # A full read of a cut gzip stream would fail without giving the whole records before the cut.
    eager: Any = SimpleNamespace(read=stream.read1, tell=lambda: 0)
    url = None
    try:
        for record in ArchiveIterator(eager, parse_http=False, stream_detect=False):
            headers, size = record.headers, record.content_length
            url = (headers.get("WARC-Target-URI") or "").strip("<>") or None
            kind = (headers.get("WARC-Type") or "").lower()
            is_page = kind in _PAGE_RECORDS and (url or "").lower().startswith("http")
            content = record.reader.read(_MOST_BYTES) if is_page else b""
            if len(content) + record.consume() < size or not headers.get("Content-Length"):
                raise EOFError
            if kind == "conversion" and is_page:
                yield _extracted(url, content)
            elif is_page:
                page = (
                    _response(url, content)
                    if kind == "response"
                    else response_page(url, content, headers.get("Content-Type"))
                )
                yield replace(page, url=headers.get(_ASKED_FOR, url))
            url = None
    except (OSError, EOFError, ValueError, zlib.error):
        yield Page(url or path, url=url, error="truncated")


def _extracted(url: str | None, content: bytes) -> Page:
    """Common Crawl puts a page's title on the first line of its text."""
    title, _, text = content[: 8 * LENGTHS["text"]].decode(errors="replace").strip().partition("\n")
    is_title = text and len(title) <= LENGTHS["title"]
    return Page(
        url,
        url=url,
        title=title if is_title else None,
        text=text if is_title else f"{title} {text}",
    )


def _response(url: str | None, content: bytes) -> Page:
    """Each response is decoded on its own, so that a bad one does not end the archive."""
    from fastwarc import ArchiveIterator

    # Some crawlers store the body decoded, under the headers that say it is not.
    decodings: tuple[Any, ...] = ("all", "content", "none")
    for decoding in decodings:
        with suppress(OSError, ValueError, StopIteration):
            record = next(
                ArchiveIterator(
                    io.BytesIO(_RESPONSE % len(content) + content),
                    auto_decode=decoding,
                    quirks_mode=True,
                )
            )
            if (headers := record.http_headers) is not None:
                body = record.reader.read(MAX_BYTES + 1)
                return response_page(url, body, headers.get("Content-Type"), headers.status_code)
    return Page(url, url=url, error="unreadable")


def response_page(
    url: str | None, body: bytes, content_type: str | None, status: int | None = None
) -> Page:
    if not _PAGE_TYPE.match(content_type or ""):
        return Page(url, url=url, http_status=status, error="not_html")
    return Page(url, body, url, content_type, status)


def record_of(
    url: str, domain: str | None, status: int | None, headers: Mapping[str, str], body: bytes
) -> bytes:
    """A response with its body unpacked. With no status, it is a page that a browser built."""
    if status:
        kept = [(name, value) for name, value in headers.items() if name.lower() not in _NOT_KEPT]
        body = _block(f"HTTP/1.1 {status} ", [*kept, ("Content-Length", len(body))], body)
    fields = {
        "WARC-Type": "response" if status else "resource",
        "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
        "WARC-Date": f"{datetime.now(UTC):%FT%TZ}",
        "WARC-Target-URI": url,
        _ASKED_FOR: domain or "-",
        "Content-Type": "application/http; msgtype=response" if status else headers["Content-Type"],
        "Content-Length": len(body),
    }
    return _block("WARC/1.1", list(fields.items()), body) + b"\r\n\r\n"


def _block(first_line: str, fields: list[tuple[str, Any]], body: bytes) -> bytes:
    lines = [first_line, *(" ".join(f"{name}: {value}".split()) for name, value in fields), "", ""]
    return "\r\n".join(lines).encode(errors="replace") + body
