"""One network on all rows."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from sklearn.base import RegressorMixin

from fastboot._checks import Seed
from fastboot._data import CLASSIFICATION, REGRESSION, Costs, Proportions, TableLike, VectorLike, read_targets
from fastboot.engine import Learner, fit
from fastboot.estimators._base import ModelClassifier, ModelEstimator
from fastboot.measures import Measure
from fastboot.network import Network
from fastboot.objectives import Objective, ObjectiveLike, get_objective
from fastboot.trainers import Trainer, default_trainer


def _limited(trainer: Any, objective: Objective, max_iter: int) -> Trainer:
    """A trainer with no limit of its own, such as `EarlyStopping`, passes it on to the one that it runs."""
    trainer = trainer or default_trainer(objective)
    if hasattr(trainer, "max_iter"):
        return replace(trainer, max_iter=max_iter)
    return replace(trainer, trainer=_limited(trainer.trainer, objective, max_iter))


@dataclass(eq=False, repr=False)
class _NetworkEstimator(ModelEstimator):
    hidden: int | tuple[int, ...] = (8,)
    _: KW_ONLY
    activation: str = "tanh"
    decay: float = 1.0
    objective: ObjectiveLike = "auto"
    trainer: Trainer | None = None
    max_iter: int | None = None
    copies: str = "auto"
    random_state: Seed = 0
    n_threads: int | None = None

    def _fit(self, X: TableLike, y: VectorLike, task: str, recipe: dict[str, Any], **options: Any) -> Self:
        X, y = self._begin_fit(X, y)
        network = Network(self.hidden, self.activation, self.decay)  # type: ignore[arg-type]
        learner = Learner(network, self.trainer, self.objective, **recipe)
        if self.max_iter is not None:
            objective = get_objective(self.objective, read_targets(y, task=task)[0])
            learner = replace(learner, trainer=_limited(self.trainer, objective, self.max_iter))
        self.model_ = fit(
            X,
            y,
            learner,
            task=task,
            copies=self.copies,
            rng=self.random_state,
            n_threads=self.n_threads,
            **options,
        )
        self.n_iter_ = int(self.model_._networks.n_iter[0])
        return self


class NetworkRegressor(RegressorMixin, _NetworkEstimator):
    """One network that predicts a quantity. It codes, imputes and standardises the columns itself.

    hidden, activation, decay: as in `Network`.
    objective, trainer: as in `Learner`.
    max_iter: takes the place of the trainer's own limit, or of that of the trainer which it runs.
    copies, random_state, n_threads: as in `fastboot.fit`, where the seed is `rng`.

    After `fit`, `model_` is the `Model`, which can be saved, and `n_iter_` counts the iterations.
    """

    def fit(self, X: TableLike, y: VectorLike, sample_weight: VectorLike | None = None) -> Self:
        """Train on X (n_rows, n_columns) and y (n_rows,). A weight of 2 counts as two copies of the row."""
        return self._fit(X, y, REGRESSION, {}, sample_weight=sample_weight)


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkClassifier(ModelClassifier, _NetworkEstimator):
    """One network that predicts a class. It codes, imputes and standardises the columns itself.

    hidden, activation, decay: as in `Network`.
    objective, trainer, proportions, decision: as in `Learner`. There is no `predict_proba` where the
        objective gives no probabilities.
    max_iter: takes the place of the trainer's own limit, or of that of the trainer which it runs.
    costs, positive, copies, random_state, n_threads: as in `fastboot.fit`, where the seed is `rng`.

    After `fit`, `model_` is the `Model`, which can be saved, and `n_iter_` counts the iterations.
    """

    proportions: Proportions | None = None
    decision: str | float | Measure = "auto"
    costs: Costs = None
    positive: Any = None

    def _will_have_probabilities(self) -> bool:
        try:
            return get_objective(self.objective, read_targets([0, 1])[0])._probabilistic
        except (ValueError, TypeError):
            # Only `fit` may complain of a parameter.
            return False

    def fit(self, X: TableLike, y: VectorLike, sample_weight: VectorLike | None = None) -> Self:
        """Train on X (n_rows, n_columns) and y (n_rows,). A weight of 2 counts as two copies of the row."""
        recipe = {"proportions": self.proportions, "decision": self.decision}
        options = {"costs": self.costs, "positive": self.positive, "sample_weight": sample_weight}
        return self._fit(X, y, CLASSIFICATION, recipe, **options)
