"""A user's differentiable function as an objective."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Array, Doubles, Weights
from fastboot._checks import flag
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError, InputTypeError
from fastboot.objectives._losses import require_plain_outputs
from fastboot.objectives._objective import Objective

Function = Callable[[Array, Doubles, Doubles], tuple[float, ArrayLike]]

_STEP = 1e-4
_TOLERANCE = 0.1


@dataclass(frozen=True)
class CustomObjective(Objective):
    """A differentiable loss of your own, given as a function that also returns its gradient.

    Parameters
    ----------
    function : callable
        ``function(y, outputs, weights)`` returns ``(loss, gradient)``. It gets all the distinct training rows at once,
        with `weights` of shape (n_rows,) that sum to 1. The loss is one number, and should be a weighted mean. The
        gradient is that of the loss by the `outputs`, and has their shape. The other arguments depend on the task:

        ============ ================================ ============================================================
        Task         `y`                              `outputs`
        ============ ================================ ============================================================
        Two classes  1 for the positive class, else 0 The logit of the positive class, of shape (n_rows,)
        Many classes Class numbers, counted from 0    Logits, of shape (n_rows, n_classes)
        A quantity   The standardised target          Predictions on the same scale, of shape (n_rows,)
        ============ ================================ ============================================================
    probabilistic : bool, default False
        Whether the logits that minimise the loss are those of the classes' probabilities. If not, the scores only rank
        the rows, and `predict_proba` is refused.
    warm_start : bool, default False
        Start from a fit to cross-entropy or, for a quantity, to squared error.

    See Also
    --------
    fastboot.measures.CustomMeasure : A function without a gradient, which a genetic search can train for.

    Notes
    -----
    The first gradient is checked against finite differences, and a mismatch raises `ValueError`. The function runs in
    Python, so threads help it little. It cannot be trained on mini-batches.

    Examples
    --------
    The pinball loss makes a network predict the 90th percentile:

    >>> import numpy as np
    >>> import fastboot as fb
    >>> from fastboot.objectives import CustomObjective
    >>> def quantile_90(y, outputs, weights):
    ...     slopes = weights * ((outputs > y) - 0.9)
    ...     return slopes @ (outputs - y), slopes
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 2))
    >>> amounts = X[:, 0] + rng.exponential(size=500)
    >>> learner = fb.Learner(fb.Network(hidden=()), objective=CustomObjective(quantile_90))
    >>> upper = fb.fit(X, amounts, learner).predict(X)
    >>> round(float(np.mean(amounts < upper)), 1)
    0.9
    """

    function: Function
    probabilistic: bool = False
    warm_start: bool = False

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputTypeError(f"function must be callable, got {self.function!r}")
        flag("probabilistic", self.probabilistic)
        flag("warm_start", self.warm_start)

    def __hash__(self) -> int:
        # A callable object need not be hashable.
        return hash((self.probabilistic, self.warm_start))

    @property
    def _probabilistic(self) -> bool:
        return self.probabilistic

    def _needs_all_rows(self, outcome: Outcome) -> bool:
        return True

    @property
    def _stages(self) -> tuple[Objective, ...]:
        return (self,) if self.warm_start else ()

    def _check(self, outcome: Outcome) -> None:
        require_plain_outputs(outcome, "a CustomObjective")


class CheckedFunction:
    """Translates between the kernel's packed rows and what the user's function was promised."""

    def __init__(
        self, function: Function, outcome: Outcome, targets_and_weights: Callable[[], Sequence[Weights]]
    ) -> None:
        self.function, self.outcome, self.targets_and_weights = function, outcome, targets_and_weights
        self.sign = float(outcome.output_sign)
        self.checked = False

    def __call__(self, packed: NDArray[np.float32]) -> tuple[float, Doubles]:
        if not np.isfinite(packed).all():
            return np.nan, np.zeros(packed.shape)
        outputs = self.sign * (packed if self.outcome.n_outputs > 1 else packed[:, 0]).astype(np.float64)
        loss, gradient = self._apply(outputs)
        if not self.checked:
            self._check_gradient(outputs, loss, gradient)
            self.checked = True
        return loss, self.sign * gradient.reshape(packed.shape)

    def _apply(self, outputs: Doubles) -> tuple[float, Doubles]:
        targets, weights = self.targets_and_weights()
        y = self.outcome.observed(targets) if self.outcome.n_outputs == 1 else targets
        y = y.astype(np.int64 if self.outcome.is_categorical else np.float64)
        returned = self.function(y, outputs.copy(), weights.astype(np.float64))
        if not isinstance(returned, tuple | list) or len(returned) != 2 or np.ndim(returned[0]):
            raise InputTypeError(
                f"the objective's function must return (loss, gradient), got {returned!r:.80}"
            )
        gradient = np.asarray(returned[1], dtype=np.float64)
        if gradient.shape != outputs.shape:
            raise InputError(
                f"the objective's gradient must have the outputs' shape {outputs.shape}, got {gradient.shape}"
            )
        return float(returned[0]), gradient

    def _check_gradient(self, outputs: Doubles, loss: float, gradient: Doubles) -> None:
        """With a wrong gradient a line search gives up at once, and that would pass for convergence."""
        if not (np.isfinite(loss) and np.isfinite(gradient).all()):
            raise InputError(
                f"the objective's loss and gradient must be finite at the start; the loss is {loss}"
            )
        if not gradient.any():
            return
        direction = gradient / np.abs(gradient).max()
        claimed = float(np.sum(gradient * direction))
        # One-sided both ways, since at a kink any slope between the two is right.
        slopes = [(self._apply(outputs + step * direction)[0] - loss) / step for step in (_STEP, -_STEP)]
        slack = _TOLERANCE * claimed + 1e-6 * abs(loss) / _STEP
        if not min(slopes) - slack <= claimed <= max(slopes) + slack:
            raise InputError(
                f"the objective's gradient does not match its loss: it gives a slope of {claimed:.4g} where "
                f"differences give {slopes[0]:.4g}; is each row's term multiplied by its weight in both?"
            )
