"""The endings under which people register a name or open a site."""

import re
from functools import cache
from pathlib import Path

from publicsuffixlist import PSLFILE

# Hosts that give each customer a subdomain, and that the Public Suffix List leaves out.
_PLATFORMS = """
    20m.com 8m.com altervista.org angelfire.com bandcamp.com beepworld.de bigcartel.com blog.cz
    blogger.com blogs.com bravehost.com business.site canalblog.com chez.com chez-alice.fr
    deviantart.com e-monsite.com estranky.cz estranky.sk free.fr freeservers.com ghost.io
    godaddysites.com homestead.com itch.io jimdo.com jimdofree.com jimdosite.com livejournal.com
    medium.com mystrikingly.com narod.ru neocities.org ning.com over-blog.com pagesperso-orange.fr
    proboards.com sourceforge.net squarespace.com substack.com tripod.com tumblr.com typepad.com
    ucoz.ru webnode.com webnode.cz webnode.sk webs.com weebly.com wix.com wordpress.com wz.cz
    yolasite.com
"""
# Reserved for documentation, tests and private networks, so never on the list.
_RESERVED = "example internal invalid local localhost test"


def to_ascii(label: str) -> str:
    """A lower-case label as DNS spells it."""
    return label if label.isascii() else "xn--" + label.encode("punycode").decode()


@cache
def suffixes() -> frozenset[str]:
    """Every public suffix and hosting platform, in ASCII.

    A wildcard rule counts as its parent: `*.sch.uk` leaves both `stmarys` and `kent` to be read
    in `stmarys.kent.sch.uk`.
    """
    listed = Path(PSLFILE).read_text(encoding="utf-8")
    rules = re.findall(r"^(?:\*\.)?([^\s/!]\S*)", listed, re.MULTILINE)
    known = {rule if rule.isascii() else ".".join(map(to_ascii, rule.split("."))) for rule in rules}
    top_level = {rule.rpartition(".")[2] for rule in known}
    return frozenset(known | top_level | {*_PLATFORMS.split(), *_RESERVED.split()})
