"""What `Fits` and `Model` both tell of the networks that they hold."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Networks
from fastboot._checks import plain
from fastboot._data import Coding, Doubles
from fastboot._faults import warn
from fastboot.engine._blend import Blend
from fastboot.engine._estimators import Estimators
from fastboot.engine._fitted import Fitted
from fastboot.exceptions import FastbootWarning


class Predictor:
    _fitted: Fitted | Blend
    _coding: Coding

    @cached_property
    def _heaviest(self) -> Fitted:
        return Blend.of(self._fitted).heaviest.fitted

    @property
    def _shown(self) -> Fitted:
        """`_heaviest`, for a user, who must not take it for the whole."""
        blend = Blend.of(self._fitted)
        if len(blend.families) > 1:
            warn(
                f"this model is a blend, and these are only its heaviest networks, of the family "
                f"{blend.heaviest.family!r}; `members` has each family",
                FastbootWarning,
            )
        elif len(blend.members) > 1:
            warn(
                "this family has networks of several shapes, and these are only those of the heaviest; its "
                "saved file has them all, as `members`",
                FastbootWarning,
            )
        return self._heaviest

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return self._heaviest.task.name

    @property
    def classes(self) -> NDArray[Any]:
        """The labels in sorted order; empty for regression."""
        return self._heaviest.task.classes

    @property
    def positive(self) -> Any:
        """The positive one of two classes, or None."""
        return plain(self.classes[self._heaviest.task.positive]) if len(self.classes) == 2 else None

    @property
    def input_names(self) -> list[str]:
        """One name per input: a column, a level of one, the mark of its missing cells, its rank, or a ramp."""
        return self._input_names(self._shown.ensemble)

    def _input_names(self, networks: object) -> list[str]:
        inputs = networks.layout.inputs if isinstance(networks, Networks) else None
        return self._coding.input_names if inputs is None else list(inputs.names(self._coding))

    @property
    def layers(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Per layer, weights (n_networks, n_inputs, n_units) and biases (n_networks, n_units).

        The first layer takes (inputs - `center`) / `scale`. With two classes the last gives the logit of
        the later class, before the correction for the mix; for regression, the standardised target.
        """
        networks = self._networks
        return networks.layout.layers(networks.weights)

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
        if not isinstance(ensemble := self._heaviest.ensemble, Estimators):
            raise AttributeError("this holds networks, not scikit-learn estimators; see `layers`")
        return list(ensemble.estimators)

    @property
    def _networks(self) -> Networks:
        if isinstance(ensemble := self._heaviest.ensemble, Estimators):
            raise AttributeError("this holds scikit-learn estimators, not networks; see `estimators`")
        if not isinstance(ensemble := self._shown.ensemble, Networks):
            raise AttributeError("this holds boosted trees, not networks")
        return ensemble

    def _require_probabilities(self) -> None:
        self._heaviest.task.require_classes("predict_proba")
        if not self._heaviest.rule.probabilistic:
            raise ValueError(
                "this learner's scores rank the rows but are not probabilities; use predict or decision_function, "
                "or train for cross-entropy"
            )
