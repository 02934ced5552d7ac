"""sitekind as a scikit-learn classifier. It needs the `train` extra."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.columns import as_column
from sitekind.errors import InputError
from sitekind.extras import needing_extra
from sitekind.options import build
from sitekind.tables.layout import Named
from sitekind.tables.memory import as_table, is_table
from sitekind.texts.fields import with_titles
from sitekind.training import train
from sitekind.training.options import TrainOptions
from sitekind.training.splits import split_of

with needing_extra():
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import check_is_fitted


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` is texts, or a table whose columns `text`, `domain` and `feature` name. `y` is labels,
    or a matrix of zeros and ones for tags. `options` are any other `TrainOptions`.

    A tenth of the rows is kept for calibration, and none for testing. As scikit-learn expects,
    every row gets a class: an outlier gets equal probabilities, and the commonest class.
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        text: str | Sequence[str] = (),
        domain: str | None = None,
        feature: str | Sequence[str] = (),
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.text = text
        self.domain = domain
        self.feature = feature
        self.seed = seed
        self.options = options

    def fit(self, X: Any, y: Any) -> Self:
        y = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
        self.is_multilabel_ = type_of_target(y) == "multilabel-indicator"
        # Classes go by their numbers, so that they may be of any type.
        if self.is_multilabel_:
            self.classes_ = np.arange(y.shape[1])
            target = pl.Series([np.flatnonzero(row).tolist() for row in y], dtype=pl.List(pl.Int64))
        else:
            self.classes_, numbers, counts = np.unique(y, return_inverse=True, return_counts=True)
            self.commonest_, target = int(counts.argmax()), pl.Series(numbers.ravel())
        table = self._table(X)
        if len(table) != len(target):
            raise InputError(f"X has {len(table):,} rows and y has {len(target):,}.")
        keys = table.to_series().cast(pl.String).fill_null("")
        own = pl.Series(["val" if split_of(key) == "val" else "train" for key in keys])
        self.classifier_ = train(table.with_columns(_target=target, split=own), **self._options())
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        model = self.classifier_
        known = model.predict_proba(self._table(X))
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, list(map(int, model.labels or model.tags))] = known
        if self.is_multilabel_:
            return np.nan_to_num(probabilities)
        probabilities[np.isnan(known[:, 0])] = 1 + 1e-9 * (
            np.arange(len(self.classes_)) == self.commonest_
        )
        return np.asarray(probabilities / probabilities.sum(1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        if not self.is_multilabel_:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(1)])
        tags = self.classifier_.predict(self._table(X))["tags"]
        chosen = np.zeros((len(tags), len(self.classes_)), int)
        for row, numbers in zip(chosen, tags.to_list(), strict=True):
            row[list(map(int, numbers))] = 1
        return chosen

    def _options(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "text": self.text or (() if self.domain else "text"),
            "domain": self.domain,
            "feature": self.feature,
            "seed": self.seed,
            "tags" if self.is_multilabel_ else "label": "_target",
            "min_class_rows": 1,
            "quiet": True,
            **(self.options or {}),
        }

    def _table(self, X: Any) -> pl.DataFrame:
        options = build(TrainOptions, self._options())
        titles = options.columns
        if not is_table(X):
            return as_column(X.ravel() if np.ndim(X[:1]) == 2 and X.shape[1] == 1 else X).to_frame(
                titles[0]
            )
        table, called = as_table(X, Named([*titles, *filter(None, [options.group])]))
        return with_titles(table, titles, called, " Name the columns with text=.", options.group)
