"""How each row's held-out prediction varies from one resample to the next."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._data import Dataset, Doubles
from fastboot.assessment._answers import Answers
from fastboot.measures import probabilities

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

    def to_dict(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in vars(self).items() if values is not None}

    def to_frame(self) -> pd.DataFrame:
        """Return one line per row, in the order of X."""
        import pandas as pd

        return pd.DataFrame(self.to_dict()).rename_axis("row")

    def __repr__(self) -> str:
        return f"<Instability of {len(self.mean):,} rows; see to_frame()>"


class RowSums:
    """Each row's count of decisions, and the running mean and squares of its score (Welford's update)."""

    def __init__(self, dataset: Dataset, probabilistic: bool) -> None:
        self.task, self.targets, self.probabilistic = dataset.task, dataset.targets, probabilistic
        self.times = np.zeros(dataset.n_rows, dtype=np.int64)
        self.mean, self.squares = np.zeros((2, dataset.n_rows))
        self.votes = np.zeros((dataset.n_rows, self.task.n_classes), dtype=np.int32)

    def add(self, answers: Answers) -> None:
        rows = np.flatnonzero(answers.held_out)
        scores = answers.outputs[rows, 0]
        if self.task.n_classes:
            self.votes[rows, answers.decisions[rows]] += 1
            column = self.task.positive if self.task.n_classes == 2 else self.targets[rows]
            scores = probabilities(answers.outputs[rows])[np.arange(len(rows)), column]
        self.times[rows] += 1
        gaps = scores - self.mean[rows]
        self.mean[rows] += gaps / self.times[rows]
        self.squares[rows] += gaps * (scores - self.mean[rows])

    def instability(self) -> Instability | None:
        """None where no row was held out twice."""
        if self.times.max() < 2:
            return None
        times = np.where(self.times > 1, self.times, np.nan)
        scored = self.probabilistic or not self.task.n_classes
        return Instability(
            self.times,
            np.where(scored & (self.times > 0), self.mean, np.nan),
            np.where(scored, np.sqrt(self.squares / (times - 1)), np.nan),
            1 - self.votes.max(axis=1) / times if self.task.n_classes else None,
        )

    def decomposition(self) -> Decomposition | None:
        if self.times.max() < 2:
            return None
        rows = np.flatnonzero(self.times)
        times, targets = self.times[rows], self.targets[rows]
        if not self.task.n_classes:
            bias = float(np.square(self.mean[rows] - targets).mean())
            variance = float((self.squares[rows] / times).mean())
            return Decomposition("mse", bias + variance, bias, variance, variance)
        biased = self.votes[rows].argmax(axis=1) != targets
        strays = 1 - self.votes[rows].max(axis=1) / times
        loss, bias = float((1 - self.votes[rows, targets] / times).mean()), float(biased.mean())
        parts = float((strays * ~biased).mean()), float((strays * biased).mean())
        return Decomposition("error", loss, bias, float(strays.mean()), loss - bias, *parts)
