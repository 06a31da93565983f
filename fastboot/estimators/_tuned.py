"""The whole search of `tune` as one classifier."""

from typing import Any, Self

from fastboot._checks import Seed
from fastboot._data import CLASSIFICATION, Costs, Proportions, TableLike, VectorLike
from fastboot.estimators._base import ModelClassifier
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import ResamplingLike
from fastboot.tuning import tune


class TunedClassifier(ModelClassifier):
    """An average of networks whose size, decay, class mix and decision rule are chosen for a measure.

    The parameters are those of `fastboot.tune`, where the seed is `rng`. Giving `hidden`, `decay`,
    `proportions` or `decision` fixes that choice.

    After `fit`, `model_` is the `Model`, which can be saved, and `result_` is all that `tune` returned,
    with the estimate, its interval and the candidates.
    """

    def __init__(
        self,
        measure: MeasureLike | None = None,
        *,
        hidden: int | tuple[int, ...] | None = None,
        decay: float | None = None,
        proportions: Proportions | str | None = None,
        decision: str | float | Measure = "auto",
        costs: Costs = None,
        positive: Any = None,
        prevalence: Proportions | None = None,
        size: int | None = None,
        resampling: ResamplingLike | None = None,
        random_state: Seed = 0,
        n_threads: int | None = None,
    ) -> None:
        self.measure = measure
        self.hidden = hidden
        self.decay = decay
        self.proportions = proportions
        self.decision = decision
        self.costs = costs
        self.positive = positive
        self.prevalence = prevalence
        self.size = size
        self.resampling = resampling
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: TableLike, y: VectorLike, groups: VectorLike | None = None) -> Self:
        """Tune on X (n_rows, n_columns) and y (n_rows,). No resample divides one of the (n_rows,) `groups`."""
        X, y = self._begin_fit(X, y)
        settings = self.get_params(deep=False)
        self.result_ = tune(
            X, y, task=CLASSIFICATION, groups=groups, rng=settings.pop("random_state"), **settings
        )
        self.model_ = self.result_.model
        return self
