"""Say what a website is from its domain name, and train classifiers for your own short texts."""

from sitekind.domains.words import split_name, split_names
from sitekind.errors import InputError, MissingExtraError, ModelError, OutputError, SitekindError
from sitekind.model.runtime import Model
from sitekind.names.classifier import NameClassifier, NameResult, classify_name, classify_names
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
    "Prediction",
    "SitekindError",
    "classify_name",
    "classify_names",
    "load",
    "split_name",
    "split_names",
    "train",
    "tune",
]

__version__ = "0.1.0"
