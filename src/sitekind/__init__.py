"""Say what a website is from its name or its page, and train classifiers for short texts."""

from sitekind.domains.words import split_name, split_names
from sitekind.errors import InputError, MissingExtraError, ModelError, OutputError, SitekindError
from sitekind.model.runtime import Model
from sitekind.names.classifier import NameClassifier, NameResult, classify_name, classify_names
from sitekind.pages.batches import classify_pages
from sitekind.pages.classifier import PageClassifier, PageResult, classify_page
from sitekind.texts.answers import Prediction
from sitekind.texts.classifier import Classifier, load
from sitekind.training import train, tune

__all__ = [
    "Classifier",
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
    "classify_name",
    "classify_names",
    "classify_page",
    "classify_pages",
    "load",
    "split_name",
    "split_names",
    "train",
    "tune",
]

__version__ = "0.1.0"
