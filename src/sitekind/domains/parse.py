"""From what a person typed to a host, and to the words in it that the model reads.

Polars needs too long to start on a single value, so the bulk path in `columns` applies the
patterns declared here to whole columns, and hands anything unusual back to `parse_name`.
"""

import re
from typing import Literal, NamedTuple

from sitekind.domains.suffixes import suffixes, to_ascii

NameProblem = Literal["empty", "too_long", "ip_address", "not_a_name", "unknown_suffix"]

MAX_INPUT_LENGTH = 65_536
MAX_HOST_LENGTH = 253

# These are read by `re`, Polars and Java, so they keep to the syntax that all three share.
SPACE = " \t\r\n\u00a0\u200b\ufeff"
BEFORE_HOST = (
    r"^(?:[^<>/]*<)?[\"']?"  # the "Jane Doe <" of an e-mail address, or a quotation mark
    r"(?:[a-z][a-z0-9+.-]*:[/\\]+|//)?"  # a scheme
    r"(?:[^/\\?#,; ]*@)?"  # a mailbox, or a user and password
    r"(?:\*?\.)?"  # the mark for "and its subdomains" in certificates and blocklists
)
AFTER_HOST = r"\.?(?::[0-9]*)?(?:[/\\?#].*|[>\"',;]*)$"
HOST = r"^(?:[a-z0-9_][a-z0-9_-]{0,62}\.)+[a-z][a-z0-9-]{1,62}$"
IP_ADDRESS = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|\[?(?:[0-9a-f]{0,4}:){2,7}[0-9a-f.]*\]?"
# Subdomains that tell how a site is run, not what it is about.
PLUMBING = (
    r"^(?:.{1,2}|.*[0-9_].*|ww+.?|accounts?|admin|analytics|api|apps?|assets|auth|autodiscover|beta"
    r"|blogs?|cdn|cloud|cms|community|content|cpanel|dashboard|data|demo|dev|dns|docs|downloads?"
    r"|e?mail|eng|e?shop|files|forums?|ftp|go|help|home|images?|imap|img|info|intranet|login|media"
    r"|members?|mobile|new|old|online|pages?|people|pop|portal|remote|secure|server|services?|sites?"
    r"|smtp|sso|staging|static|status|store|support|test|users?|vpn|web|webmail|wiki)$"
)

_before_host = re.compile(BEFORE_HOST)
_after_host = re.compile(AFTER_HOST)
_host = re.compile(HOST)
_plumbing = re.compile(PLUMBING)
_ip_address = re.compile(IP_ADDRESS)


class ParsedName(NamedTuple):
    """A host taken apart, or the reason why there is none."""

    domain: str | None = None
    """The host in lower-case ASCII, without `www.`."""
    name: str | None = None
    """The site's own label, after its subdomain if that has a meaning: `law.harvard`."""
    suffix: str | None = None
    error: NameProblem | None = None


def parse_name(given: str | None) -> ParsedName:
    """Find the host in a domain name, URL or e-mail address."""
    if given and len(given) <= MAX_HOST_LENGTH and _host.fullmatch(given):
        return _split(given)
    if given is not None and len(given) > MAX_INPUT_LENGTH:
        return ParsedName(error="too_long")
    text = (given or "").strip(SPACE).lower()
    if not text:
        return ParsedName(error="empty")
    text = _before_host.sub("", text, count=1)
    host = _after_host.sub("", text[: MAX_HOST_LENGTH * 2], count=1)
    if len(host) > MAX_HOST_LENGTH:
        return ParsedName(error="too_long")
    if _ip_address.fullmatch(host) or _ip_address.fullmatch(text):
        return ParsedName(error="ip_address")
    if not host.isascii():
        host = _encode(host)
    if not _host.fullmatch(host) or len(host) > MAX_HOST_LENGTH:
        return ParsedName(error="not_a_name")
    return _split(host)


def _split(host: str) -> ParsedName:
    if host.startswith("www.") and host.count(".") > 1:
        host = host[4:]
    subdomain = ""
    label, _, rest = host.partition(".")
    while rest not in suffixes():
        if not rest:
            return ParsedName(error="unknown_suffix")
        subdomain = label
        label, _, rest = rest.partition(".")
    name = _readable(label)
    if subdomain and not _plumbing.match(subdomain := _readable(subdomain)):
        name = f"{subdomain}.{name}"
    return ParsedName(host, name, rest)


def _encode(host: str) -> str:
    """An international host as DNS spells it, or nothing if no browser would accept it."""
    import idna

    try:
        labels = idna.uts46_remap(host, std3_rules=False).removesuffix(".").split(".")
    except idna.IDNAError:
        return ""
    return ".".join(map(to_ascii, labels))


def _readable(label: str) -> str:
    """A label in plain Latin letters, which is how most of the world spells its domain names."""
    if not label.startswith("xn--"):
        return label
    from anyascii import anyascii

    try:
        decoded = label[4:].encode().decode("punycode")
    except UnicodeError:
        return label
    return re.sub("[^a-z0-9-]", "", anyascii(decoded).lower()) or label
