"""How each row's held-out prediction varies from one resample to the next."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Doubles, index_of
from fastboot.assessment._held_out import HeldOut

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Decomposition:
    """The held-out loss split after Domingos (2000), as means over rows: `loss = bias + net_variance`.

    measure: "error" or "mse".
    bias: the loss of each row's commonest decision or mean prediction. It includes the noise in the labels.
    variance: how often decisions differ from the commonest, or the variance of the predictions.
    variance_unbiased, variance_biased: its parts from rows whose commonest decision is right, and wrong.
    net_variance: what variance adds to the loss. Straying from a wrong decision to the right one lowers it.
    """

    measure: str
    loss: float
    bias: float
    variance: float
    net_variance: float
    variance_unbiased: float | None = None
    variance_biased: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        return f"{self.measure} {self.loss:.3g} = bias {self.bias:.3g} + net variance {self.net_variance:.3g}"


@dataclass(frozen=True, eq=False, repr=False)
class Instability:
    """Arrays of (n_rows,) over the resamples that held each row out; NaN where too few did.

    mean, sd: of the predicted value, or the probability of the positive class, or with many classes of the
        row's own class. They are NaN for a learner that gives no probabilities.
    disagreement: the share of decisions that differ from the row's commonest; None for regression.
    """

    n_held_out: NDArray[np.int64]
    mean: Doubles
    sd: Doubles
    disagreement: Doubles | None
    _index: Any = None

    def to_dict(self) -> dict[str, Any]:
        arrays = vars(self).items()
        return {name: values.tolist() for name, values in arrays if name[0] != "_" and values is not None}

    def to_frame(self) -> pd.DataFrame:
        """Return one line per row, in the order of X and with its index."""
        import pandas as pd

        frame = pd.DataFrame(self.to_dict(), self._index)
        return frame.rename_axis("row") if self._index is None else frame

    def __repr__(self) -> str:
        return f"<Instability of {len(self.mean):,} rows; see to_frame()>"


def instability(held_out: HeldOut) -> Instability | None:
    """None where no row was held out twice."""
    dataset, times, task = held_out.dataset, held_out.times, held_out.dataset.task
    if times.max() < 2:
        return None
    mean, sd = held_out.scores, np.sqrt(held_out.variance(ddof=1))
    if task.n_classes:
        cells = np.arange(dataset.n_rows), task.positive if task.n_classes == 2 else dataset.targets
        mean, sd = mean[cells], sd[cells]
    scored = held_out.plain.rule.probabilistic or not task.n_classes
    return Instability(
        times,
        np.where(scored & (times > 0), mean, np.nan),
        np.where(scored & (times > 1), sd, np.nan),
        1 - held_out.votes.max(axis=1) / np.where(times > 1, times, np.nan) if task.n_classes else None,
        index_of(dataset.features.source),
    )


def decomposition(held_out: HeldOut) -> Decomposition | None:
    if held_out.times.max() < 2:
        return None
    rows = np.flatnonzero(held_out.times)
    times, targets, votes = held_out.times[rows], held_out.dataset.targets[rows], held_out.votes[rows]

    def mean(values: NDArray[Any]) -> float:
        return float(np.average(values, weights=held_out.weights[rows]))

    if not held_out.dataset.task.n_classes:
        bias, variance = mean(held_out.row_losses[rows]), mean(held_out.variance()[rows])
        return Decomposition("mse", bias + variance, bias, variance, variance)
    biased, strays = votes.argmax(axis=1) != targets, 1 - votes.max(axis=1) / times
    loss, bias = mean(1 - held_out.votes[rows, targets] / times), mean(biased)
    return Decomposition(
        "error", loss, bias, mean(strays), loss - bias, mean(strays * ~biased), mean(strays * biased)
    )
