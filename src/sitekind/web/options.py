"""Everything that can be said about a fetch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sitekind import __version__
from sitekind.errors import InputError
from sitekind.options import check, option

ROBOT = "sitekind"
"""What robots.txt knows it by."""

Resolver = Callable[[str], Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class FetchOptions:
    """The command line has the same options, but for `resolver`."""

    allow_private: bool = option("Also connect to private and loopback addresses.", False)
    render: bool = option("Run pages that are only a script in headless Chromium.", False)
    timeout: float = option("The most seconds for one site.", 30.0, within=(0.1, 3_600))
    concurrency: int = option("Sites to fetch at once.", 64, within=(1, 2_000))
    per_host: int = option("Requests to one host at once.", 2, within=(1, 64))
    contact: str | None = option("Your URL or e-mail address, for the user agent.", metavar="TEXT")
    proxy: str | None = option("Instead of HTTPS_PROXY and HTTP_PROXY.", metavar="URL")
    state: Any = option("Keep fetched pages here. [default: beside -o, until done]", metavar="FILE")
    save_warc: Any = option("Keep the pages in a gzipped WARC file.", metavar="FILE")
    resolver: Resolver | None = None
    """From a host to its IP addresses, in place of the system's DNS."""

    def __post_init__(self) -> None:
        check(self)
        if self.contact and not (self.contact.isascii() and self.contact.isprintable()):
            raise InputError("--contact goes into a header, so it takes only printable ASCII.")

    @property
    def user_agent(self) -> str:
        about = "; ".join(filter(None, ("website classifier", self.contact)))
        return f"{ROBOT}/{__version__} ({about})"
