"""`parse_name` for a whole column at once."""

from functools import cache

import polars as pl

from sitekind.domains import parse
from sitekind.domains.suffixes import suffixes

SCHEMA = pl.Schema(dict.fromkeys(parse.ParsedName._fields, pl.String))
_FEW = 200  # values, which Python parses before Polars has planned its queries


def parse_names(given: pl.Series) -> pl.DataFrame:
    """One row of `ParsedName` fields for each value, in order."""
    if len(given) <= _FEW:
        return _one_by_one(given)
    rows = pl.DataFrame({"given": given, "domain": given}).with_row_index("row")
    done = []
    # Each step is slower than the one before, and sees only what that one left.
    for step in (_bare_sites, _sites_in_text, _anything):
        parsed, rows = step(rows)
        done.append(parsed.select("row", *SCHEMA))
        if rows.is_empty():
            break
    return (pl.concat(done).sort("row") if len(done) > 1 else done[0]).drop("row")


def _bare_sites(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    domain = pl.col("domain")
    rows = rows.with_columns(domain.str.strip_prefix("www."))
    usual = (
        domain.str.contains(parse.HOST)
        & (domain.str.len_bytes() <= parse.MAX_HOST_LENGTH - len("www."))
        & ~domain.str.contains("xn--", literal=True)
    )
    hosts, others = _partition(rows, usual)
    sites, unknown = _split(hosts)
    return sites, pl.concat([others, unknown.select(others.columns)])


def _sites_in_text(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    given = pl.col("given")
    host = (
        given.str.strip_chars(parse.SPACE)
        .str.to_lowercase()
        .str.replace(parse.BEFORE_HOST, "")
        .str.replace(parse.AFTER_HOST, "")
    )
    short = given.str.len_bytes() <= parse.MAX_INPUT_LENGTH
    return _bare_sites(rows.with_columns(domain=pl.when(short).then(host)))


def _anything(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    values = rows["given"].unique()
    parsed = _one_by_one(values).with_columns(values)
    return rows.drop("domain").join(parsed, on="given", nulls_equal=True), rows.clear()


def _one_by_one(values: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([parse.parse_name(value) for value in values], SCHEMA, orient="row")


def _split(hosts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Take labels off the front of each host until a known suffix is left."""
    first_label = pl.col("suffix").str.splitn(".", 2).struct.rename_fields(["name", "suffix"])
    rows = hosts.with_columns(suffix="domain", error=pl.lit(None, pl.String))
    sites, rows = _partition(rows.with_columns(first_label.struct.unnest()), _is_suffix())
    done = [sites]
    subdomain = pl.col("subdomain")
    while rows["suffix"].count():
        rows = rows.with_columns(first_label.struct.unnest(), subdomain="name")
        sites, rows = _partition(rows, _is_suffix())
        prefix = pl.when(~subdomain.str.contains(parse.PLUMBING)).then(subdomain)
        name = pl.concat_str(prefix, "name", separator=".", ignore_nulls=True)
        done.append(sites.with_columns(name=name).drop("subdomain"))
    return (pl.concat(done).sort("row") if len(done) > 1 else done[0]), rows


def _partition(rows: pl.DataFrame, test: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    passed = rows.select(test.fill_null(False)).to_series()
    return (rows, rows.clear()) if passed.all() else (rows.filter(passed), rows.filter(~passed))


@cache
def _is_suffix() -> pl.Expr:
    # An Enum keeps its hash table, which `is_in` would build anew for every call.
    return pl.col("suffix").cast(pl.Enum(list(suffixes())), strict=False).is_not_null()
