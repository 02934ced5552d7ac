"""Subtopics and risks, read off the categories that the sources gave."""

from pathlib import Path

import polars as pl

SUBTOPICS = pl.read_csv(Path(__file__).with_name("subtopics.tsv"), separator="\t", quote_char=None)

# Each risk's pattern over source categories, and model-written words for made-up names.
RISKS = {
    "adult": (r"mixed adult|^erotic$", ""),
    "gambling": (r"^arjel$|bookmaker", ""),
    "alcohol": (r"/drink/(wine|beer|liquor)|pubs$", ""),
    "tobacco": (
        r"tobacco|taba[ck]|cigar|zigar",
        "tobacco cigars cigarettes vape vapes vapor vaping vapeshop eliquid ecigs hookah shisha "
        "smokeshop snus tabak zigarren dampfer doutniky",
    ),
    "drugs": (
        r"cannabis|^drogue$|recreation/drugs",
        "cannabis marijuana dispensary weedshop weeddelivery thc kush ganja cbd bongs headshop "
        "growshop kratom psychedelics magicmushrooms hanfsamen konopi",
    ),
    "weapons": (
        r"^weapons$|^waffen$|/guns|firearms|/knives|gun range|kurzwaffen|/waffen",
        "guns gunshop firearms ammo ammunition rifles pistols armory gunsmith holsters silencers "
        "waffen zbrane armurerie armeria",
    ),
}
# Campaigns against a thing, and cures for it, are not the thing.
_NO_RISK = r"issues|addiction|substance abuse|sucht|cessation|santé|gesundheit|industrial goods"
_ALCOHOL = ["brewery", "wine", "liquor", "bar"]


def label(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `subtopic` and `risks` to rows that have a `topic` and a source's `category`."""
    category = pl.col("category").str.to_lowercase().str.replace_all("_", " ")
    category = category.str.replace("^.* > ", "")  # SimpleGeo's parents are lists of unlike things
    # In DMOZ's English and German trees, which the patterns cover in full, no match means that no
    # subtopic fits: the row is labelled with its topic. Elsewhere the subtopic is just unknown.
    covered = category.str.contains(r"^(world/deutsch/|\w+/)") & ~category.str.contains(
        r"^(brands|operators|transit|regional|world/[^d]|world/dansk)|/regional/"
    )
    rules = SUBTOPICS.drop_nulls("pattern").select("topic", "subtopic", "pattern").rows()
    subtopic = pl.coalesce(
        *(
            pl.when(pl.col("topic") == topic, category.str.contains(pattern)).then(pl.lit(name))
            for topic, name, pattern in rules
        ),
        pl.when(covered).then("topic"),
    )
    named = [
        pl.when(category.str.contains(pattern), ~category.str.contains(_NO_RISK)).then(pl.lit(risk))
        for risk, (pattern, _) in RISKS.items()
    ]
    kinds = rows.select("topic", "category").unique()
    kinds = kinds.with_columns(subtopic=subtopic, risks=pl.concat_list(named))
    return rows.join(
        add_implied_risks(kinds), on=["topic", "category"], nulls_equal=True, maintain_order="left"
    )


def add_implied_risks(rows: pl.DataFrame) -> pl.DataFrame:
    """Extend `risks` with those that a row's topic or subtopic implies."""
    implied = pl.concat_list(
        "risks",
        pl.when(pl.col("topic").is_in(list(RISKS))).then("topic"),
        pl.when(pl.col("subtopic").is_in(_ALCOHOL)).then(pl.lit("alcohol")),
    )
    return rows.with_columns(risks=implied.list.drop_nulls().list.unique().list.sort())


def refine_by_name(rows: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """Give a row the subtopic whose term stands in its name. Both tables have `words`.

    The sources are often too coarse: they file dentists under Doctor, and roofers under
    Construction. This is for training rows only, since it would flatter any score.
    """
    spelled = " " + pl.col("words").cast(pl.List(pl.String)).list.join(" ") + " "
    named = terms.drop_nulls("subtopic").with_columns(words=spelled)
    parts = []
    for (topic,), part in rows.with_row_index().group_by("topic"):
        own = named.filter(pl.col("topic").eq_missing(topic))
        matches = [
            pl.when(pl.col("spelled").str.contains_any(words)).then(pl.lit(subtopic))
            for subtopic, words in own.group_by("subtopic", maintain_order=True).agg("words").rows()
        ]
        part = part.with_columns(spelled=spelled)
        parts.append(part.with_columns(subtopic=pl.coalesce(*matches, "subtopic")))
    return add_implied_risks(pl.concat(parts).sort("index").drop("index", "spelled"))
