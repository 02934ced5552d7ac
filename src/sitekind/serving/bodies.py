"""What callers may send, and how much of it."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MAX_NAMES, MAX_PAGES, MAX_TEXTS, MAX_FETCHED = 100_000, 1_000, 10_000, 100
MAX_EXPLAINED = 100


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Asked(_Body):
    min_confidence: Annotated[float | None, Field(ge=0, le=1)] = None
    explain: Annotated[bool, Field(description=f"For up to {MAX_EXPLAINED} rows.")] = False


class OfSites(Asked):
    codes: bool = False


class Names(OfSites):
    names: Annotated[list[str | None], Field(max_length=MAX_NAMES, examples=[["catlovers.com"]])]


class Fetched(OfSites):
    names: Annotated[list[str | None], Field(max_length=MAX_FETCHED)]


class GivenPage(_Body):
    html: str | None = None
    url: str | None = None
    title: str | None = None
    description: str | None = None
    text: str | None = None
    http_status: Annotated[int | None, Field(ge=100, le=999)] = None


class Pages(OfSites):
    pages: Annotated[list[GivenPage], Field(max_length=MAX_PAGES)]


class Texts(Asked):
    texts: Annotated[
        list[str | None] | list[dict[str, str | float | None]],
        Field(max_length=MAX_TEXTS, description="Plain texts, or rows by column."),
    ]
    top_tags: int | None = None
    floor: float | None = None
    known_tags: list[list[str]] | None = None


class Rows(BaseModel):
    rows: Annotated[
        list[dict[str, Any]], Field(description="One for each input, with the command's columns.")
    ]
