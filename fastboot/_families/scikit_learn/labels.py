"""Fitting a classifier that takes no labels but 0, 1, 2 and so on, as XGBoost's does."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastboot._arrays import Array

_BY_LABEL = ("class_weight", "class_weights", "sampling_strategy")


class Renumbered:
    """A classifier that was fitted to the numbers of the labels `classes_`, and predicts labels again.

    `fitted` is the classifier itself, whose other attributes show through.
    """

    def __init__(self, fitted: Any, classes: Array) -> None:
        self.fitted, self.classes_ = fitted, classes

    def predict(self, X: Any) -> Array:
        return self.classes_[np.asarray(self.fitted.predict(X), np.intp)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. The classifier's own method would compare labels with numbers."""
        return float(np.average(self.predict(X) == np.asarray(y), weights=sample_weight))

    def __getattr__(self, name: str) -> Any:
        # Copying and unpickling must not be passed on to the classifier, which may not be there yet.
        if name == "fitted" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.fitted, name)

    def __repr__(self) -> str:
        return f"Renumbered({self.fitted!r}, {self.classes_.tolist()})"


def fit_to_labels(classifier: Any, table: Any, labels: Array, keywords: dict[str, Any]) -> Any:
    """Labels come first, since settings may speak of them. Nothing but a refusal tells that it needs numbers."""
    try:
        classifier.fit(table, labels, **keywords)
    except ValueError:
        classes, numbers = np.unique(labels, return_inverse=True)
        if classes.tolist() == list(range(len(classes))) or _has_settings_by_label(classifier):
            raise
        classifier.fit(table, numbers, **keywords)
        return Renumbered(classifier, classes)
    return classifier


def _has_settings_by_label(classifier: Any) -> bool:
    """Such a setting would come to mean other classes."""
    settings = classifier.get_params().items()
    return any(name.endswith(_BY_LABEL) and isinstance(value, Mapping) for name, value in settings)
