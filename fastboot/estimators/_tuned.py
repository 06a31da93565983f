"""The whole search of `tune` as one classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from fastboot._checks import Seed
from fastboot._data import CLASSIFICATION, Costs, Proportions, TableLike, VectorLike
from fastboot.estimators._base import ModelClassifier
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import Scheme
from fastboot.tuning import tune


@dataclass(eq=False, repr=False)
class TunedClassifier(ModelClassifier):
    """A blend of models whose shares, class mix and decision rule are chosen for a measure.

    The parameters are those of `fastboot.tune`, where the seed is `rng`. Giving `hidden`, `decay`,
    `proportions` or `decision` fixes that choice.

    After `fit`, `model_` is the `Model`, which can be saved, and `result_` is all that `tune` returned,
    with the estimate, its interval and the candidates.
    """

    measure: MeasureLike | None = None
    _: KW_ONLY
    models: str | Sequence[str] = "auto"
    hidden: int | tuple[int, ...] | None = None
    decay: float | None = None
    proportions: Proportions | str | None = None
    decision: str | float | Measure = "auto"
    costs: Costs = None
    positive: Any = None
    prevalence: Proportions | None = None
    size: int | None = None
    resampling: Scheme | None = None
    monotone: Mapping[Any, int] | None = None
    copies: str = "auto"
    random_state: Seed = 0
    n_threads: int | None = None

    def fit(
        self,
        X: TableLike,
        y: VectorLike,
        groups: VectorLike | None = None,
        sample_weight: VectorLike | None = None,
    ) -> Self:
        """Tune on X (n_rows, n_columns) and y (n_rows,).

        No resample divides one of the (n_rows,) `groups`. `sample_weight` (n_rows,) is how much each row counts.
        """
        X, y = self._begin_fit(X, y)
        settings = self.get_params(deep=False)
        given = {"monotone": settings.pop("monotone"), "sample_weight": sample_weight}
        settings |= {name: value for name, value in given.items() if value is not None}
        self.result_ = tune(
            X, y, task=CLASSIFICATION, groups=groups, rng=settings.pop("random_state"), **settings
        )
        self.model_ = self.result_.model
        return self
