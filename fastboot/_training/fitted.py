"""The fits of one recipe, with the rule that reads their outputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fastboot._arrays import Counts, Doubles, Flags, Stacked
from fastboot._backend import NetworksOnRows
from fastboot._codes import Status, StopFlag
from fastboot._data import Dataset, Features
from fastboot._families import Ensemble
from fastboot._outcomes import Outcome, Recalibration
from fastboot.measures import Predictions, Rule

_FITS_PER_SUM = 32


@dataclass(frozen=True, eq=False)
class Fitted(Stacked):
    """One fit for each resample. `rule` has a row for each."""

    ensemble: Ensemble
    rule: Rule

    def __len__(self) -> int:
        return len(self.ensemble.status)

    @property
    def outcome(self) -> Outcome:
        return self.rule.outcome

    @property
    def diverged(self) -> Flags:
        return np.equal(self.ensemble.status, Status.DIVERGED)

    def view(self, dataset: Dataset) -> NetworksOnRows | None:
        """What the measures of size and shape read."""
        return self.ensemble.view(self.rule, dataset.features)

    def predictions(
        self, dataset: Dataset, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Predictions:
        """On a dataset whose rows count `counts` (n or 1, n_rows) times their weight. A diverged fit's are NaN."""
        outputs = self.ensemble.outputs(dataset.features, counts, stop)
        weights = dataset.weights if counts is None else counts * dataset.weights
        return self.rule.predictions(dataset.targets, outputs, weights, dataset.row_costs, self.view(dataset))

    def average(self, features: Features, stop: StopFlag | None = None) -> Doubles:
        """The mean of their predictions (n_rows, *prediction_shape), each corrected for its class mix."""
        total = np.zeros(())
        for first in range(0, len(self), _FITS_PER_SUM):
            batch = self[first : first + _FITS_PER_SUM]
            # One by one: the order in which NumPy sums an axis depends on the array's shape.
            total = sum(batch.rule.scores(batch.ensemble.outputs(features, stop=stop)), total)
        return self.ensemble.finish_average(total / len(self))

    def recalibrated(self, recalibration: Recalibration) -> Fitted:
        """It becomes part of the fits, so that files, ONNX and contributions need know nothing of it."""
        # The offsets stay as they are, and go on telling the mix that each fit was trained on.
        ensemble = self.ensemble.recalibrated(recalibration, self.rule.offsets)
        return Fitted(ensemble, replace(self.rule, probabilistic=True))
