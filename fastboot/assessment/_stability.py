"""How each row's out-of-fold prediction varies from one resample to the next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Doubles
from fastboot._data import index_of
from fastboot._inference import HeldOut, public_fields

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Decomposition:
    """The held-out loss, split into bias and variance: ``loss = bias + net_variance``.

    Each row has several out-of-fold predictions, one from each resample that left it out. Every figure is a mean over
    the rows that were held out.

    Attributes
    ----------
    measure : str
        The loss that is split: "error" for classes and "mse" for a quantity, whichever measures were assessed.
    loss : float
        The error rate, or the squared error, of the held-out predictions.
    bias : float
        The loss of each row's commonest decision, or of its mean prediction. It includes the noise in the labels.
    variance : float
        How often a row's decisions differ from its commonest, or the variance of its predictions.
    net_variance : float
        What the variance adds to the loss. It can be negative for classes, because straying from a wrong decision may
        give the right one.
    variance_unbiased : float or None
        The part of `variance` from rows whose commonest decision is right; None for a quantity.
    variance_biased : float or None
        The part of `variance` from rows whose commonest decision is wrong; None for a quantity.

    References
    ----------
    Domingos, P. (2000). A unified bias-variance decomposition for zero-one and squared loss.
    """

    measure: str
    loss: float
    bias: float
    variance: float
    net_variance: float
    variance_unbiased: float | None = None
    variance_biased: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the decomposition as plain Python values.

        Returns
        -------
        dict
            The attributes by name.
        """
        return public_fields(self)

    def __str__(self) -> str:
        return f"{self.measure} {self.loss:.3g} = bias {self.bias:.3g} + net variance {self.net_variance:.3g}"


@dataclass(frozen=True, eq=False, repr=False)
class Instability:
    """How each row's prediction varies among the fits that held it out.

    Attributes
    ----------
    n_held_out : ndarray of shape (n_rows,)
        The number of fits that held each row out.
    mean : ndarray of shape (n_rows,)
        The mean of their predictions: the value, the probability of the positive class, or with more than two classes
        the probability of the row's own class. It is NaN for a row that was never held out, and for a classifier that
        gives no probabilities.
    sd : ndarray of shape (n_rows,)
        The standard deviation of those predictions. It is also NaN for a row that was held out only once.
    disagreement : ndarray of shape (n_rows,), or None
        The share of a row's decisions that differ from its commonest; NaN unless it was held out at least twice. It is
        None for a quantity.

    See Also
    --------
    fastboot.plots.row_instability : Draw it.
    """

    n_held_out: NDArray[np.int64]
    mean: Doubles
    sd: Doubles
    disagreement: Doubles | None
    _index: Any = None

    def to_dict(self) -> dict[str, Any]:
        """Return the arrays as lists.

        Returns
        -------
        dict of str to list
            The attributes by name, without `disagreement` for a quantity.
        """
        return {name: array.tolist() for name, array in public_fields(self).items() if array is not None}

    def to_frame(self) -> pd.DataFrame:
        """Return the arrays as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each row of `X`, in its order and with its index. The columns are `n_held_out`, `mean`, `sd` and,
            for classes, `disagreement`.
        """
        import pandas as pd

        frame = pd.DataFrame(self.to_dict(), self._index)
        return frame.rename_axis("row") if self._index is None else frame

    def __repr__(self) -> str:
        return f"<Instability of {len(self.mean):,} rows; see to_frame()>"


def instability(held_out: HeldOut) -> Instability | None:
    """None where no row was held out twice."""
    dataset, times = held_out.dataset, held_out.n_held_out
    if times.max() < 2:
        return None
    (mean, sd), disagreement = held_out.reported(ddof=1), None
    if decision := dataset.outcome.decision:
        cells = np.arange(dataset.n_rows), decision.positive if decision.is_binary else dataset.targets
        mean, sd = mean[cells], sd[cells]
        disagreement = 1 - held_out.votes.max(axis=1) / np.where(times > 1, times, np.nan)
        if not held_out.heaviest_fits.rule.probabilistic:
            mean = sd = np.full(dataset.n_rows, np.nan)
    mean, sd = np.where(times > 0, mean, np.nan), np.where(times > 1, sd, np.nan)
    return Instability(times, mean, sd, disagreement, index_of(dataset.features.source))


def decomposition(held_out: HeldOut) -> Decomposition | None:
    """None where no row was held out twice, or for a loss that has no such split."""
    outcome = held_out.dataset.outcome
    if held_out.n_held_out.max() < 2 or not (outcome.is_categorical or outcome.loss == "squared_error"):
        return None
    rows = np.flatnonzero(held_out.n_held_out)
    times, targets, votes = held_out.n_held_out[rows], held_out.dataset.targets[rows], held_out.votes[rows]

    def mean(values: Array) -> float:
        return float(np.average(values, weights=held_out.weights[rows]))

    if not outcome.decision:
        bias, variance = mean(held_out.row_losses[rows]), mean(held_out.variance()[rows])
        return Decomposition("mse", bias + variance, bias, variance, variance)
    biased, disagreement = votes.argmax(axis=1) != targets, 1 - votes.max(axis=1) / times
    loss, bias = mean(1 - held_out.votes[rows, targets] / times), mean(biased)
    return Decomposition(
        "error",
        loss,
        bias,
        mean(disagreement),
        loss - bias,
        mean(disagreement * ~biased),
        mean(disagreement * biased),
    )
