"""Pages made of phrases, for the topics, risks, statuses and languages that have few real ones."""

import random
from collections import defaultdict
from typing import Any

import polars as pl
import wordfreq

from recipes.names.teacher import TOPICS
from recipes.pages.phrases import written

_LANGUAGES = {"en": 0.3, "de": 0.2, "cs": 0.22, "sk": 0.2, "other": 0.08}
_DEAD = ["parked", "unavailable", "blocked", "empty"]
# Pages with these risks have no one topic, or else this one.
_RISK_TOPICS = {"alcohol": "food_drink", "tobacco": None, "drugs": None, "weapons": "sports"}

Row = dict[str, Any]


class PageMaker:
    def __init__(self, phrases: pl.DataFrame, hosts: pl.DataFrame, seed: int) -> None:
        """`hosts` are real live pages with no risk."""
        self._rng = random.Random(seed)
        self._hosts = hosts.to_dicts()
        self._written: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name in ("topics", "risks", "statuses"):
            for heading, language, phrase in written(name).rows():
                self._written[heading, language].append(phrase)
        self._families: dict[tuple[str, str], list[Any]] = defaultdict(list)
        keys = ["language", "topic", "subtopic", "risks"]
        for language, topic, *family in (
            phrases.group_by(keys, maintain_order=True).agg("phrase").rows()
        ):
            self._families[topic, language].append(family)
        self._common = {
            each: wordfreq.top_n_list(each.replace("other", "fr"), 3_000) for each in _LANGUAGES
        }

    def pages(self, count: int) -> pl.DataFrame:
        makers = {self._of_topic: 0.7, self._of_risk: 0.08, self._planted: 0.1, self._dead: 0.12}
        chosen = self._rng.choices(list(makers), list(makers.values()), k=count)
        rows = [{"domain": self._name()} | make() for make in chosen]
        return pl.DataFrame(rows, infer_schema_length=None).with_columns(view=pl.lit("made_up"))

    def _of_topic(self) -> Row:
        rng, language, topic = self._rng, self._language(), self._rng.choice(TOPICS)
        general, subtopic = self._written[topic, language], None
        risks = [topic] if topic in ("adult", "gambling") else []
        families = self._families[topic, language]
        if families and (not general or rng.random() < 0.6):
            sizes = [len(each[-1]) ** 0.5 for each in families]
            subtopic, risks, own = rng.choices(families, sizes)[0]
            general = rng.choices(own, k=12) + rng.sample(general, min(2, len(general)))
        return self._page(general or self._written[topic, "en"], language) | {
            "topic": topic,
            "subtopic": subtopic,
            "risks": risks,
        }

    def _of_risk(self) -> Row:
        risk = self._rng.choice(list(_RISK_TOPICS))
        language = self._rng.choice(["en", "en", "en", "de", "cs", "sk"])
        page = self._page(self._written[risk, language], language)
        return page | {"topic": _RISK_TOPICS[risk], "risks": [risk]}

    def _page(self, phrases: list[str], language: str) -> Row:
        """A live page with a head, a body or both."""
        rng, is_shop = self._rng, self._rng.random() < 0.25
        usual = self._written["menu", language] + self._written["shop", language] * 4 * is_shop

        def text(count: int) -> str:
            parts = rng.choices(phrases, k=count) + rng.choices(usual, k=rng.randint(0, count + 1))
            # Mostly the commonest words, as in running text.
            parts += [
                self._common[language][int(3_000 ** rng.random())]
                for _ in range(rng.randint(0, 5 * count))
            ]
            rng.shuffle(parts)
            return rng.choice([" ", ", ", " ", ". "]).join(parts)

        has_head, has_body = rng.choice([(True, False), (True, False), (True, True), (False, True)])
        brand = self._brand()
        page = {
            "title": rng.choice(
                [brand, f"{brand} | {rng.choice(phrases)}", f"{rng.choice(phrases)} - {brand}"]
            ),
            "description": text(rng.randint(2, 4)) * has_head,
            "outline": text(2) * (has_body and rng.random() < 0.5),
            "text": text(rng.choice([3, 5, 10, 25])) * has_body,
            "status": "live",
        }
        cart = sum(
            each in page["text"] + page["description"] for each in self._written["shop", language]
        )
        return page | {"kind": "shop" if cart > 1 else None}

    def _planted(self) -> Row:
        """A real page with a few misleading words, or with so many of a risk's that it has it."""
        rng, page = self._rng, dict(self._rng.choice(self._hosts))
        risk = rng.choice([*_RISK_TOPICS, "adult", "gambling"])
        words = page["text"].split()[: rng.choice([60, 200, 700])]
        if rng.random() < 0.4:
            phrases = self._written[risk, "en"]
            count = len(words) // rng.randint(6, 14) + 3
            page |= {
                "title": f"{self._brand()} {rng.choice(phrases)}",
                "topic": None,
                "subtopic": None,
                "kind": None,
                "risks": [risk],
            }
            page["description"] = ", ".join(rng.sample(phrases, rng.choice([0, 2, 3])))
        else:
            innocent = risk in _RISK_TOPICS and len(words) > 150 and rng.random() < 0.5
            phrases, count = self._written[risk if innocent else "live", "en"], rng.randint(1, 2)
        for phrase in rng.choices(phrases, k=count):
            words.insert(rng.randint(0, len(words)), phrase)
        return page | {"text": " ".join(words)}

    def _dead(self) -> Row:
        rng, language, status = self._rng, self._language(), self._rng.choice(_DEAD)
        name = self._name()
        phrases = self._written[status, language]
        parts = rng.choices(
            phrases, k=rng.randint(0, 1) if status == "empty" else rng.randint(1, 5)
        )
        if status != "empty":
            parts += rng.choices(self._written["menu", language], k=rng.choice([0, 0, 1, 3]))
            parts += rng.choices(self._common[language][:400], k=rng.choice([0, 0, 5, 15]))
            if rng.random() < (
                0.4 if status == "parked" else 0.1
            ):  # advertisements, or what was there before
                topic = rng.choice(TOPICS)
                parts += rng.choices(
                    self._written[topic, language] or phrases,
                    k=rng.randint(1, 5 if status == "parked" else 1),
                )
            parts += rng.choices(phrases, k=len(parts) // 6)
        rng.shuffle(parts)
        title, text = (
            rng.choice([name, self._brand(), "", *rng.choices(phrases, k=3)]),
            " ".join(parts),
        )
        if rng.random() < 0.15:
            title, text = rng.choice(phrases), ""
        page = {
            "title": title,
            "description": rng.choice(phrases) * (status != "empty" and rng.random() < 0.15),
            "outline": rng.choice(phrases) * (bool(text) and rng.random() < 0.4),
            "text": text,
        }
        return {field: each.replace("NAME", name) for field, each in page.items()} | {
            "status": status,
            "domain": name,
        }

    def _language(self) -> str:
        return self._rng.choices(list(_LANGUAGES), list(_LANGUAGES.values()))[0]

    def _name(self) -> str:
        suffix = self._rng.choice("com com com net org cz de sk eu xyz shop top".split())
        return f"{self._brand().replace(' ', '')}.{suffix}"

    def _brand(self) -> str:
        return self._rng.choice(self._hosts)["domain"].partition(".")[0].replace("-", " ")
