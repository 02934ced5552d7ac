"""Say what a website is from its name or its page, and train classifiers for short texts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sitekind.domains.words import split_name, split_names
from sitekind.errors import InputError, MissingExtraError, ModelError, OutputError, SitekindError
from sitekind.explain.spans import Span
from sitekind.model.runtime import Model
from sitekind.names.classifier import NameClassifier, NameResult, classify_name, classify_names
from sitekind.pages.batches import classify_pages
from sitekind.pages.classifier import PageClassifier, classify_page
from sitekind.pages.page import PageResult
from sitekind.texts.answers import Prediction
from sitekind.texts.classifier import Classifier, load
from sitekind.training import train, tune

if TYPE_CHECKING:
    from sitekind.cleaning.audit import audit
    from sitekind.cleaning.benchmark import draw_benchmark
    from sitekind.cleaning.clean import clean
    from sitekind.cleaning.decisions import Decisions
    from sitekind.cleaning.refine import refine
    from sitekind.cleaning.shape import shape_labels
    from sitekind.exporting.folder import export
    from sitekind.web.batches import fetch, fetch_async

__all__ = [
    "Classifier",
    "Decisions",
    "InputError",
    "MissingExtraError",
    "Model",
    "ModelError",
    "NameClassifier",
    "NameResult",
    "OutputError",
    "PageClassifier",
    "PageResult",
    "Prediction",
    "SitekindError",
    "Span",
    "audit",
    "classify_name",
    "classify_names",
    "classify_page",
    "classify_pages",
    "clean",
    "draw_benchmark",
    "export",
    "fetch",
    "fetch_async",
    "load",
    "refine",
    "shape_labels",
    "split_name",
    "split_names",
    "train",
    "tune",
]

__version__ = "0.1.0"

# These are imported when they are first used, so that classifying starts quickly.
_LATER = {
    "Decisions": "cleaning.decisions",
    "audit": "cleaning.audit",
    "clean": "cleaning.clean",
    "draw_benchmark": "cleaning.benchmark",
    "export": "exporting.folder",
    "fetch": "web.batches",
    "fetch_async": "web.batches",
    "refine": "cleaning.refine",
    "shape_labels": "cleaning.shape",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LATER:
            raise AttributeError(f"module 'sitekind' has no attribute '{name}'")
        return getattr(import_module(f"sitekind.{_LATER[name]}"), name)
