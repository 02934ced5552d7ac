"""Inputs with the answers that Python gives, for another runtime to compare its own with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sitekind.columns import as_text
from sitekind.domains.parse import parse_name
from sitekind.model.batches import Arrays
from sitekind.model.runtime import Model
from sitekind.model.spec import FAMILIAR, KNOWN_TAGS
from sitekind.names.classifier import NameClassifier
from sitekind.pages.classifier import PageClassifier
from sitekind.pages.extract import LENGTHS, PageText
from sitekind.pages.page import Page
from sitekind.texts.classifier import Classifier

Example = dict[str, Any]

_NAMES = ["catlovers.com", "HTTPS://www.OakHillWinery.com/visit", "květiny.cz", "192.0.2.1", ""]
_TEXTS = ["The first and the last.", "Příliš žluťoučký kůň, İstanbul, 𠮷野家 🙂", ""]
_PAGES = [
    {"domain": "halehart.com", "title": "Hale & Hart", "text": "Our attorneys handle lawsuits."},
    {"title": "Pekárna", "description": "Pečeme chléb a koláče."},
    {"domain": "smithveterinary.com", "text": "This domain is for sale"},
]
_CLOSE = 1e-5  # to a threshold or to the runner-up, where two runtimes may fall on either side


def examples_of(folder: Path, model: Model, inputs: Sequence[Any] | None) -> list[Example]:
    """By default the inputs are made up, so that an export shows none of the training rows."""
    if model.spec.family == "page":
        pages, names = PageClassifier(model=folder), NameClassifier()
        return [_of_page(each, model, pages, names) for each in inputs or _PAGES]
    if not any(field.column for field in model.spec.fields):
        names = NameClassifier(model=folder)
        return [_of_name(each, model, names) for each in inputs or _NAMES]
    classifier = Classifier(model)
    usual = _NAMES if any(field.part for field in model.spec.fields) else _TEXTS
    usual = [*usual, *classifier.labels[:3], *classifier.tags[:3]]
    return [_of_text(each, classifier) for each in inputs or usual]


def _of_name(given: Any, model: Model, names: NameClassifier) -> Example:
    result = names.classify_name(given)
    answer = result.topic, result.best_guess, result.risks, result.error
    values = parse_name(as_text(given))._asdict()
    return _example(given, model, values, answer, subtopic=result.subtopic)


def _of_page(given: Any, model: Model, pages: PageClassifier, names: NameClassifier) -> Example:
    row = given if isinstance(given, Mapping) else {"text": given}
    texts = PageText(*(as_text(row.get(name)) or "" for name in LENGTHS))  # type: ignore[arg-type]
    result = pages.classify(Page(url=row.get("domain")), texts)
    values = {"domain": result.domain, "by_name": names.topic_probabilities(result.domain)}
    answer = result.topic, result.best_guess, result.risks, None
    others = {"status": result.status, "subtopic": result.subtopic}
    kind = next(iter(result.kinds), None)
    return _example(given, model, texts._asdict() | values, answer, kind=kind, **others)


def _of_text(given: Any, classifier: Classifier) -> Example:
    row, known = given, None
    if isinstance(given, Mapping):
        row, known = {name: given.get(name) for name in classifier.columns}, given.get(KNOWN_TAGS)
    result = classifier.predict_one(row, known_tags=known)
    values = classifier.fields(classifier.read([row], known=known and [known])).row(0, named=True)
    answer = result.label, result.best_guess, result.tags, "outlier" if result.outlier else None
    return _example(given, classifier.model, values, answer)


def _example(
    given: Any, model: Model, values: Mapping[str, Any], answer: Sequence[Any], **others: Any
) -> Example:
    outputs = model.predict_proba_one(values)
    heads = [outputs[head.name][0].astype(float).round(7).tolist() for head in model.spec.heads]
    tensors = {
        name: np.where(np.isnan(each), None, each).tolist()  # type: ignore[call-overload]
        for name, each in model.inputs.one(values).items()
    }
    return {
        "input": given,
        "answer": dict(zip(("label", "best_guess", "tags", "error"), answer, strict=True))
        | {"others": others},
        "borderline": _is_borderline(model, outputs),
        "tensors": tensors,
        "probabilities": None if answer[-1] else heads,
    }


def _is_borderline(model: Model, outputs: Arrays) -> bool:
    for head in model.spec.heads:
        own = outputs[head.name][0]
        if head.kind == "multi":
            gaps = own - head.thresholds
        else:
            second, best = np.sort(np.append(own, 0))[-2:]
            # A confidence is rounded to four places before it meets its threshold.
            edge = np.ceil(head.thresholds[0] * 1e4 - 1e-6) / 1e4 - 5e-5
            gaps = np.array([best - second, best - edge])
        if (abs(gaps) < _CLOSE).any():
            return bool(outputs.get(FAMILIAR, True))
    return False
