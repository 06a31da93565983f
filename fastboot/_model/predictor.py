"""What `Fits` and `Model` both tell of the networks that they hold."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._backend import Networks
from fastboot._data import Coding
from fastboot._families import Ensemble, NetworkEnsemble
from fastboot._outcomes import Survival
from fastboot._training import Blend, Fitted
from fastboot.exceptions import InputError


class Predictor:
    _blend: Blend
    _coding: Coding

    @cached_property
    def _heaviest(self) -> Fitted:
        return self._blend.heaviest.fitted

    @property
    def task(self) -> str:
        """The task that it was trained for: "classification", "regression", "count", "amount" or "survival"."""
        return self._heaviest.outcome.task

    @property
    def classes(self) -> Array:
        """The class labels in sorted order, as an array of shape (n_classes,) that is empty for regression.

        A survival model's are 0 and 1, for whether the event happens by its horizon.
        """
        return self._heaviest.outcome.decided_classes

    @property
    def horizon(self) -> float | None:
        """The time by which a survival model gives its risks and decides, and otherwise None."""
        outcome = self._heaviest.outcome
        return outcome.horizon if isinstance(outcome, Survival) else None

    @property
    def positive(self) -> Any:
        """The label of the positive class if there are two classes, and otherwise None."""
        return self._heaviest.outcome.positive_label

    @property
    def input_names(self) -> list[str]:
        """The names of the networks' inputs, in the order of the first layer's weights.

        An input is a numeric column, a level of a categorical one or the mark of a column's missing cells. With
        ``inputs="curves"`` it may also be a column's rank, or one ramp of its curve.

        For a blend, it raises `AttributeError`; see its `members`.
        """
        return self._input_names(self._only_ensemble.networks)

    def _input_names(self, networks: Networks | None) -> list[str]:
        inputs = networks.layout.inputs if networks else None
        return self._coding.input_names if inputs is None else list(inputs.names(self._coding))

    @property
    def layers(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """The networks' weights and biases, as a list with a pair of float32 arrays for each layer.

        The weights have the shape (n_networks, n_inputs, n_units), and the biases (n_networks, n_units). The first
        layer takes ``(inputs - center) / scale``. With two classes the last layer has one unit, which gives the logit
        of the later class in sorted order, and with more it has a unit for each class, which goes into a softmax. Both
        include any recalibration by `tune`, and come before the correction for the class mix. For regression it gives
        the standardised target.

        For a blend, scikit-learn estimators or boosted trees, it raises `AttributeError`. See a blend's `members`.
        """
        networks = self._networks
        return networks.layout.layers(networks.weights)

    @property
    def center(self) -> Doubles:
        """Each input's mean over each network's training rows, as an array of shape (n_networks, n_inputs).

        It is subtracted from the input, and also stands in for a missing cell.

        For a blend, it raises `AttributeError`; see its `members`.
        """
        return self._networks.transform.center[:, :-1]

    @property
    def scale(self) -> Doubles:
        """What each network divides its centred inputs by, as an array of shape (n_networks, n_inputs).

        It is the standard deviation over that network's training rows. It is 1 for a 0/1 input, and infinite for a
        constant one, which so has no effect. The ramps of a curve share a scale that gives them together about the
        variance of one input.

        For a blend, it raises `AttributeError`; see its `members`.
        """
        return self._networks.transform.scale[:, :-1]

    @property
    def estimators(self) -> list[Any]:
        """The fitted copies of the scikit-learn estimator that was the learner, as a list with one for each fit.

        An estimator that refused your labels, as XGBoost does, was fitted to 0, 1, 2 and so on. Its entry then has your
        labels in `classes_` and `predict`, and the estimator itself as `fitted`. Where a resample drew only one class,
        the entry is a `DummyClassifier`. For networks, this raises `AttributeError`.
        """
        ensemble = self._heaviest.ensemble
        if (estimators := ensemble.fitted_estimators) is None:
            raise AttributeError(f"this holds {ensemble.noun}, not scikit-learn estimators; see `layers`")
        return estimators

    @property
    def _only_ensemble(self) -> Ensemble:
        """No one member may be shown in the place of a whole blend."""
        if len(self._blend.families) > 1:
            raise AttributeError(
                "this model is a blend, whose families each have their own weights; see `members`"
            )
        if len(self._blend.members) > 1:
            raise AttributeError(
                "this model averages fits of several shapes; the file that `save` writes has each"
            )
        return self._heaviest.ensemble

    @property
    def _networks(self) -> NetworkEnsemble:
        ensemble = self._only_ensemble
        if ensemble.networks is None:
            hint = "; see `estimators`" if ensemble.fitted_estimators else ""
            raise AttributeError(f"this holds {ensemble.noun}, not networks{hint}")
        return ensemble.networks

    def _require_probabilities(self) -> None:
        self._heaviest.outcome.require_decision("predict_proba")
        if not self._heaviest.rule.probabilistic:
            raise InputError(
                "this learner's scores rank the rows but are not probabilities; use predict or decision_function, "
                "train for cross-entropy, or let tune recalibrate them"
            )
