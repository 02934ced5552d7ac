"""The labelled rows: listed sites, and businesses known by name only."""

from pathlib import Path

import polars as pl
from anyascii import anyascii

from recipes.names import labels
from sitekind.domains.columns import parse_names
from sitekind.training.splits import split_of

COLUMNS = ["name", "suffix", "topic", "subtopic", "risks", "category", "origin"]
MAX_SUBDOMAINS = 30
BLOCKLISTS = ["ut1", "sinfonietta"]
TELLING_SUFFIXES = [
    "adult",
    "bank",
    "bet",
    "casino",
    "game",
    "games",
    "poker",
    "porn",
    "sex",
    "xxx",
]
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LEGAL_FORMS = r"\b(inc|llc|llp|ltd|co|corp|pc|pa|gmbh|kg|ohg|gbr|ek|ag)\b"
_ABBREVIATIONS = {
    "assn": "association", "assoc": "associates", "constr": "construction", "ctr": "center",
    "dept": "department", "ins": "insurance", "mgmt": "management", "svc": "service",
    "svcs": "services",
}  # fmt: skip


def sites(data: Path) -> pl.DataFrame:
    """One row for each listed host of every split. `benchmark` marks those of names.parquet."""
    benchmark = pl.read_parquet(data / "names.parquet").with_columns(benchmark=True)
    listings = pl.read_parquet(data / "listings.parquet").with_columns(
        category=pl.col("source_labels").list.first()
    )
    categories = listings.select("domain", "topic", "category").unique(
        ["domain", "topic"], keep="first", maintain_order=True
    )
    pages = pl.read_parquet(data / "pages.parquet").filter(
        pl.col("topic").is_not_null(), labelled_by="model", status="live"
    )
    rows = pl.concat(
        [
            benchmark.join(categories, on=["domain", "topic"], how="left", maintain_order="left"),
            listings.select("domain", "topic", "category", "source", "split"),
            pages.select("domain", "topic", "source", "split"),
        ],
        how="diagonal",
    ).unique(["domain", "topic"], keep="first", maintain_order=True)
    rows = rows.with_columns(*parse_names(rows["domain"]), pl.col("benchmark").fill_null(False))
    site = pl.col("name").str.extract(r"([^.]*)$") + "." + pl.col("suffix")
    rows = rows.filter(
        pl.col("error").is_null(),
        pl.col("topic").is_not_null() | (pl.len().over("domain") == 1),
        # A blog is mirrored under every country's blogspot, and so would cross the splits.
        pl.col("benchmark") | ~pl.col("domain").str.contains(r"\.blogspot\.(com?\.)?..$"),
        pl.col("benchmark") | (pl.int_range(pl.len()).over(site) < MAX_SUBDOMAINS),
    )
    origin = (
        pl.when(pl.col("benchmark") | pl.col("topic").is_null())
        .then(pl.lit("site"))
        .otherwise(pl.lit("other_site"))
    )
    return labels.label(rows).with_columns(origin=origin)


def businesses(data: Path, listed: pl.DataFrame) -> pl.DataFrame:
    """Business names spelled as domains, less every one that could be a val or test site."""
    rows = pl.read_parquet(data / "business_names.parquet").rename({"source_label": "category"})
    rows = labels.label(rows).with_columns(name=as_name(rows["name"]), origin=pl.lit("business"))
    german = (pl.col("source") == "osm_shops") & pl.col("category").str.contains("^[A-Z]")
    rows = rows.with_columns(suffix=pl.when(german).then(pl.lit("de")).otherwise(pl.lit("com")))
    return trainable(rows.select(COLUMNS).unique(maintain_order=True), listed)


def in_ascii(phrases: pl.Series) -> pl.Series:
    """Phrases in lower-case ASCII, with umlauts spelled the German way."""
    return pl.Series([anyascii(phrase.lower().translate(UMLAUTS)).lower() for phrase in phrases])


def as_name(phrases: pl.Series) -> pl.Series:
    """Phrases as their owners would register them, with a hyphen between words."""
    words = (
        in_ascii(phrases)
        .str.replace_all(r"['.`]|\(.*\)", "")
        .str.replace_all(_LEGAL_FORMS, "")
        .str.extract_all("[a-z0-9]+")
    )
    return words.list.eval(pl.element().replace(_ABBREVIATIONS)).list.join("-")


def trainable(made_up: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Drop made-up rows that the split rule holds out, or that spell a held-out site's name."""
    joined = pl.col("name").str.replace_all("-", "", literal=True)
    held_out = listed.filter(pl.col("split") != "train").select(joined).to_series()
    rows = made_up.filter(
        joined.str.len_bytes().is_between(3, 40), ~joined.is_in(held_out.implode())
    )
    keys = rows.select(joined + "." + pl.col("suffix")).to_series()
    return rows.filter(pl.Series([split_of(key) == "train" for key in keys]))


def borrowed_suffixes(train: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Ordinary sites, moved under the suffixes that the data knows mostly from blocklists.

    Nine in ten listed `.top` names are casinos, which says where the lists came from, not what a
    new `.top` name is. These rows outnumber the blocklists' three to one, so the words decide.
    """
    blocked = pl.col("source").is_in(BLOCKLISTS)
    wanted = (
        train.group_by("suffix", maintain_order=True)
        .agg(missing=3 * blocked.sum().cast(pl.Int64) - (~blocked).sum())
        .filter(pl.col("missing") > 0, ~pl.col("suffix").is_in(TELLING_SUFFIXES))
        .select(pl.col("suffix").repeat_by("missing").explode())
    )
    ordinary = train.filter(~blocked, "benchmark", suffix="com")
    moved = ordinary.sample(len(wanted), seed=seed, with_replacement=True)
    return moved.with_columns(*wanted).select(COLUMNS)


def as_registered(rows: pl.DataFrame) -> pl.DataFrame:
    """Run the words of made-up names together, but for one name in seven, as in real ones."""
    joined = pl.col("origin").is_in(["business", "term"]) & (pl.int_range(pl.len()) % 7 > 0)
    name = pl.col("name")
    return rows.with_columns(
        name=pl.when(joined).then(name.str.replace_all("-", "")).otherwise(name)
    )
