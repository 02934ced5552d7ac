"""Knowing the column of names in a file."""

import re
from functools import lru_cache

from sitekind.domains.parse import parse_name
from sitekind.tables.layout import Wanted

_TITLES = re.compile(
    r"(?!\W*(?:no[nt]?|bad|invalid|missing|unknown|kein|local))"  # a value such as "no website"
    r"\W*(?:[^\W_]+[ _-]?)?"
    r"(?:dom(?:ain|äne|éna|ena|aine|inio|ein)|url|site|seite|host|fqdn|web|homepage|link|e-?mail)"
    r"[sn]?(?:[ _-]?(?:names?|address|adresse|list))?\W*|\W*(?:names?|input|address|adresa)\W*"
)


def name_column(column: str | None) -> Wanted:
    """How to know the column of names in a table."""

    @lru_cache(maxsize=20_000)
    def fits(cell: str) -> bool:
        return "." in cell and parse_name(cell).error is None

    return Wanted("domain names", fits, _TITLES, column)
