"""Words and phrases that name a topic, gathered from taxonomies in many languages."""

from pathlib import Path

import polars as pl

from recipes.names import labels
from recipes.names.rows import COLUMNS, as_name
from sitekind.names.taxonomy import entries

_SUFFIXES = {
    "en": "com", "de": "de", "cs": "cz", "sk": "sk", "fr": "fr", "it": "it", "es": "es", "nl": "nl",
    "da": "dk", "pl": "pl", "pt": "com.br", "sv": "se", "ru": "ru", "no": "no", "fi": "fi",
    "hu": "hu", "tr": "com.tr",
}  # fmt: skip
# Branches of Google's product tree. The longest that matches wins.
_PRODUCTS = {
    "Animals & Pet Supplies": "pets",
    "Apparel & Accessories": "fashion",
    "Arts & Entertainment > Hobbies & Creative Arts": "hobbies",
    "Arts & Entertainment > Hobbies & Creative Arts > Musical": "music",
    "Arts & Entertainment > Party & Celebration": "events",
    "Business & Industrial > Agriculture": "agriculture",
    "Business & Industrial > Medical": "health",
    "Cameras & Optics > Camera": "photography",
    "Electronics": "technology",
    "Food, Beverages & Tobacco > Beverages": "food_drink",
    "Food, Beverages & Tobacco > Food": "food_drink",
    "Furniture": "home_garden",
    "Hardware > Building": "construction",
    "Hardware > Plumbing": "construction",
    "Health & Beauty > Health Care": "health",
    "Health & Beauty > Personal Care > Cosmetics": "beauty",
    "Health & Beauty > Personal Care > Hair Care": "beauty",
    "Home & Garden": "home_garden",
    "Software": "technology",
    "Sporting Goods": "sports",
    "Sporting Goods > Exercise & Fitness": "fitness",
    "Toys & Games > Toys": "hobbies",
    "Vehicles & Parts > Vehicle Parts & Accessories > Motor Vehicle": "automotive",
}


def taxonomy_terms(data: Path, train: pl.DataFrame) -> pl.DataFrame:
    """Short phrases from map presets, product trees, NAICS and directory headings."""
    parts = [
        presets(data).with_columns(suffix=_suffix("language")),
        _products(data),
        _industries(data),
        _headings(train),
    ]
    rows = pl.concat(parts, how="diagonal").drop_nulls(["phrase", "topic", "suffix"])
    rows = labels.label(rows).with_columns(name=as_name(rows["phrase"]), origin=pl.lit("term"))
    short = pl.col("name").str.count_matches("-") < 3
    rows = rows.filter(short, pl.col("name") != "").with_columns(category=pl.lit(None, pl.String))
    return rows.select(COLUMNS).unique(
        ["name", "suffix", "topic"], keep="first", maintain_order=True
    )


def written_terms() -> pl.DataFrame:
    """The model-written words of each topic, subtopic and risk."""
    of_risks = pl.DataFrame(
        [{"risks": [risk], "terms": terms} for risk, (_, terms) in labels.RISKS.items() if terms]
    )
    rows = pl.concat([labels.SUBTOPICS, of_risks], how="diagonal").with_columns(
        pl.col("risks").fill_null([]),
        name=pl.col("terms").str.split(" "),
        suffix=pl.lit("com"),
        category=pl.lit(None, pl.String),
        origin=pl.lit("term"),
    )
    return labels.add_implied_risks(rows.explode("name")).select(COLUMNS)


def presets(data: Path) -> pl.DataFrame:
    """Each `phrase` for a kind of place, with its `language`, `topic` and `category`."""
    rules = pl.read_csv(data / "label_rules.tsv", separator="\t", quote_char=None)
    rules.columns = ["source", "category", "topic"]
    rules = rules.filter(pl.col("topic") != "-", source="nsi_brands").select(
        "topic", "category", preset=pl.col("category").str.replace("^[^/]*/", "")
    )
    listed = pl.read_ndjson(data / "taxonomies/osm_presets.jsonl.gz", infer_schema_length=None)
    return (
        listed.join(rules, on="preset", maintain_order="left")
        .select(
            "topic",
            "category",
            "language",
            phrase=pl.concat_list("name", "terms", "aliases"),
        )
        .explode("phrase")
    )


def _products(data: Path) -> pl.DataFrame:
    path = pl.col("labels").list.first()
    topic = pl.coalesce(
        pl.when(path.str.starts_with(f"google > {branch}")).then(pl.lit(_PRODUCTS[branch]))
        for branch in sorted(_PRODUCTS, key=len, reverse=True)
    )
    products = pl.read_ndjson(data / "taxonomies/product_categories.jsonl.gz")
    return products.select(topic=topic, suffix=_suffix("lang"), phrase="title")


def _industries(data: Path) -> pl.DataFrame:
    codes = pl.DataFrame(list(entries().values())).drop_nulls("naics")
    topics = codes.filter(pl.col("topic").n_unique().over("naics") == 1)
    naics = pl.read_ndjson(data / "taxonomies/naics.jsonl.gz", infer_schema_length=None)
    topic = pl.coalesce(
        pl.col("id")
        .str.head(digits)
        .replace_strict(dict(topics["naics", "topic"].rows()), default=None)
        for digits in range(6, 2, -1)
    )
    items = naics.select(topic=topic, suffix=pl.lit("com"), phrase="index_items").explode("phrase")
    return items.with_columns(pl.col("phrase").str.replace(r"\s*[,(].*", ""))


def _headings(train: pl.DataFrame) -> pl.DataFrame:
    """The last part of a directory path, where it is nearly always filed under one topic."""
    listed = train.filter(pl.col("topic").is_not_null(), source="dmoz")
    rows = (
        listed.group_by("category", "topic", maintain_order=True)
        .agg(pl.col("suffix").mode().sort().first())
        .with_columns(phrase=pl.col("category").str.extract("([^/]{5,})$"))
    )
    regional = pl.col("category").str.contains(
        "Regional|America|Europ|Asia|Oceania|Africa|Deutschl"
    )
    return rows.filter(~regional, pl.len().over("phrase", "topic") >= 0.9 * pl.len().over("phrase"))


def _suffix(language: str) -> pl.Expr:
    return pl.col(language).replace_strict(_SUFFIXES, default=None)
