"""The map that recalibrates a model. `tuning/_recalibration.py` estimates it from held-out predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fastboot._arrays import Doubles
from fastboot._outcomes import Task
from fastboot.measures._rule import logits_of, probabilities


@dataclass(frozen=True, eq=False)
class Recalibration:
    """A logit, or a predicted value, z becomes `slope` * z + `intercepts` (n_outputs,).

    The slope is positive, and for classes it is the inverse of a temperature. `smoothing` (n_classes,) is first added
    to the probabilities of an estimator that rules classes out, since no slope can move a probability of 0.
    """

    slope: float
    intercepts: Doubles
    smoothing: Doubles | float = 0.0

    def followed_by(self, later: Recalibration) -> Recalibration:
        return replace(
            self, slope=later.slope * self.slope, intercepts=later.slope * self.intercepts + later.intercepts
        )

    def scores(self, scores: Doubles, task: Task) -> Doubles:
        """From probabilities (n_rows, n_classes), or values (n_rows,), to the recalibrated ones."""
        if not task.n_classes:
            return (self.slope * scores + self.intercepts[0]).clip(*task.bounds)
        return probabilities(self.slope * logits_of(scores + self.smoothing) + self.intercepts)
