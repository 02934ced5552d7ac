"""`parse_name` for a whole column at once."""

from functools import cache

import polars as pl

from sitekind.columns import place_among
from sitekind.domains import parse
from sitekind.domains.suffixes import suffixes

SCHEMA = pl.Schema(dict.fromkeys(parse.ParsedName._fields, pl.String))
_FEW = 600  # values, which Python parses before Polars has planned its queries


def parse_names(given: pl.Series) -> pl.DataFrame:
    """One row of `ParsedName` fields for each value, in order."""
    if len(given) <= _FEW:
        return _one_by_one(given)
    # Each step is slower than the one before, and sees only what that one left without a name.
    parsed = _bare_hosts(given)
    left = parsed["name"].is_null().arg_true()
    if len(left) > _FEW:
        parsed = _patched(parsed, left, _bare_hosts(_hosts_in(given[left])))
        left = parsed["name"].is_null().arg_true()
    return _patched(parsed, left, _one_by_one(given[left])) if len(left) else parsed


def _one_by_one(values: pl.Series) -> pl.DataFrame:
    rows = [parse.parse_name(value) for value in values.to_list()]
    columns = zip(*rows, strict=True) if rows else [()] * len(SCHEMA)
    return pl.DataFrame(
        [pl.Series(name, list(each), pl.String) for name, each in zip(SCHEMA, columns, strict=True)]
    )


def _hosts_in(texts: pl.Series) -> pl.Series:
    text = pl.first()
    host = (
        pl.when(text.str.len_bytes() <= parse.MAX_INPUT_LENGTH)
        .then(text)
        .str.strip_chars(parse.SPACE)
        .str.to_lowercase()
        .str.replace(parse.BEFORE_HOST, "")
        .str.replace(parse.AFTER_HOST, "")
    )
    return texts.to_frame().select(host).to_series()


def _bare_hosts(values: pl.Series) -> pl.DataFrame:
    """Parse the values that are plain ASCII hosts."""
    host = pl.first().str.strip_prefix("www.")
    plain = (
        host.str.contains(parse.HOST)
        & (host.str.len_bytes() <= parse.MAX_HOST_LENGTH - len("www."))
        & ~host.str.contains("xn--", literal=True)
    )
    hosts = values.to_frame().lazy().select(domain=pl.when(plain).then(host))
    rows = _split(hosts.collect(engine="in-memory").with_columns(rest="domain"))
    return rows.with_columns(error=pl.lit(None, pl.String)).select(SCHEMA.names())


def _split(rows: pl.DataFrame) -> pl.DataFrame:
    """Take labels off the front of `rest` until a known suffix is left, and set `name`.

    The last few rows are left without one.
    """
    parts = (
        rows["rest"].str.splitn(".", 2).struct.rename_fields(["label", "suffix"]).struct.unnest()
    )
    name = pl.col("label")
    if "subdomain" in rows:
        subdomain = pl.when(~pl.col("subdomain").str.contains(parse.PLUMBING)).then("subdomain")
        name = pl.concat_str(subdomain, name, separator=".", ignore_nulls=True)
    known = parts.select(_is_known()).to_series()
    split = rows.hstack(parts).select("domain", "suffix", name=pl.when(known).then(name))
    deeper = (~known & parts["suffix"].is_not_null()).arg_true()
    if len(deeper) <= _FEW:
        return split
    left = parts[deeper].rename({"label": "subdomain", "suffix": "rest"})
    return _patched(split, deeper, _split(left.hstack([rows["domain"][deeper]])))


def _patched(table: pl.DataFrame, rows: pl.Series, patch: pl.DataFrame) -> pl.DataFrame:
    if len(rows) == len(table):
        return patch
    return pl.DataFrame([column.scatter(rows, patch[column.name]) for column in table])


@cache
def _is_known() -> pl.Expr:
    return place_among(suffixes(), pl.col("suffix")).is_not_null()
