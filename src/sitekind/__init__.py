"""Say what a website is from its domain name, offline."""

from sitekind.errors import InputError, ModelError, OutputError, SitekindError
from sitekind.model.runtime import Model
from sitekind.names.classifier import NameClassifier, NameResult, classify_name, classify_names

__all__ = [
    "InputError",
    "Model",
    "ModelError",
    "NameClassifier",
    "NameResult",
    "OutputError",
    "SitekindError",
    "classify_name",
    "classify_names",
]

__version__ = "0.1.0"
