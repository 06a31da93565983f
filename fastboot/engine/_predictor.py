"""What `Fits` and `Model` both tell of the networks that they hold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Networks
from fastboot._checks import plain
from fastboot._data import Coding, Doubles
from fastboot.engine._estimators import Estimators
from fastboot.engine._fitted import Fitted


class Predictor:
    _fitted: Fitted
    _coding: Coding

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return self._fitted.task.name

    @property
    def classes(self) -> NDArray[Any]:
        """The labels in sorted order; empty for regression."""
        return self._fitted.task.classes

    @property
    def positive(self) -> Any:
        """The positive one of two classes, or None."""
        return plain(self.classes[self._fitted.task.positive]) if len(self.classes) == 2 else None

    @property
    def input_names(self) -> list[str]:
        """One name per input: a column, a level of one, or the mark of its missing cells."""
        return self._coding.input_names

    @property
    def layers(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Per layer, weights (n_networks, n_inputs, n_units) and biases (n_networks, n_units).

        The first layer takes (inputs - `center`) / `scale`. With two classes the last gives the logit of
        the later class, before the correction for the mix; for regression, the standardised target.
        """
        return self._networks.layout.layers(self._networks.weights)

    @property
    def center(self) -> Doubles:
        """(n_networks, n_inputs) means over the drawn rows, which also stand in for missing cells."""
        return self._networks.transform.center[:, :-1]

    @property
    def scale(self) -> Doubles:
        """(n_networks, n_inputs) standard deviations; 1 for a 0/1 input, and infinite for a constant one."""
        return self._networks.transform.scale[:, :-1]

    @property
    def estimators(self) -> list[Any]:
        """The fitted copies of a scikit-learn estimator that stood in for the learner."""
        if not isinstance(self._fitted.ensemble, Estimators):
            raise AttributeError("this holds networks, not scikit-learn estimators; see `layers`")
        return list(self._fitted.ensemble.estimators)

    @property
    def _networks(self) -> Networks:
        if not isinstance(self._fitted.ensemble, Networks):
            raise AttributeError("this holds scikit-learn estimators, not networks; see `estimators`")
        return self._fitted.ensemble

    def _require_probabilities(self) -> None:
        self._fitted.task.require_classes("predict_proba")
        if not self._fitted.rule.probabilistic:
            raise ValueError(
                "this learner's scores rank the rows but are not probabilities; use predict or decision_function, "
                "or train for cross-entropy"
            )
