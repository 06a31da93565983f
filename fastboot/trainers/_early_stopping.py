"""Early stopping (Dupret & Koda 2000, section 5)."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np

from fastboot._arrays import Weights
from fastboot._backend import Monitor, Workspace
from fastboot._checks import real_number, whole_number
from fastboot._codes import Status
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.trainers._evaluator import fitness
from fastboot.trainers._trainer import Assignment, CompiledTrainer, Trained, is_set
from fastboot.trainers._validation import ValidatedTrainer, ValidationRows


@dataclass(frozen=True)
class EarlyStopping(ValidatedTrainer):
    """Train on most of the rows, and keep the weights that were best on the others.

    The validation rows are set aside from each resample's own training rows, and are never trained on. `Fits.n_iter`
    tells the iteration whose weights were kept. The method follows section 5 of Dupret and Koda (2000).

    Parameters
    ----------
    measure : str, callable or Measure, optional
        What judges a network on the validation rows, such as "auc". The default is the objective's measure, if it is
        one. Otherwise it is cross-entropy, squared error for a quantity, or AUC for scores that only rank the rows.
        Those three also settle ties.
    trainer : Trainer, optional
        The trainer to run and stop. The default is ``LBFGS()``, or ``Genetic()`` for an objective with no gradient.
    validation : float, default 0.25
        The share of the distinct training rows, or of the groups, to set aside, above 0 and below 1. The split is
        stratified by class, or by quartile of a quantity.
    patience : int, default 20
        Stop after so many checks without a better network. Training for a measure, or for another objective that goes
        through stages, always runs to its end, and its best weights are kept. Setting this is then refused.
    check_every : int, default 1
        The iterations from one check to the next. It may not exceed the `max_iter` of a gradient trainer.

    See Also
    --------
    fastboot.structure : Searches that choose a network's size on validation rows.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    Without weight decay, a network overfits long before its 500th iteration:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> stopper = fb.trainers.EarlyStopping(trainer=fb.trainers.Backprop(max_iter=500), patience=20)
    >>> learner = fb.Learner(fb.Network(decay=0), stopper)
    >>> fits = fb.fit_networks(loans.X, loans.y, learner, resampling=fb.resampling.Bootstrap(3))
    >>> bool(fits.n_iter.max() < 250)
    True
    """

    # If its `trainer` does.
    _keeps_signs = True
    _: KW_ONLY
    patience: int = 20
    check_every: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("validation", self.validation, above=0)
        whole_number("patience", self.patience, 1)
        whole_number("check_every", self.check_every, 1)

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        inner = self._inner(objective)
        # A search's `max_iter` counts generations, and the trainers that it runs are checked too.
        max_iter = inner.max_iter if isinstance(inner, CompiledTrainer) else np.inf
        if is_set(self, "check_every") and self.check_every > max_iter:
            raise InputError(
                f"check_every={self.check_every} is over max_iter, so training never stops early"
            )
        if is_set(self, "patience") and not self._uses_patience(objective):
            raise InputError(
                "patience has no effect on this objective, whose training always runs to its end"
            )

    def _uses_patience(self, objective: Objective) -> bool:
        """Training for a measure begins with a fit to the usual loss, and must not end before its turn."""
        return objective._has_gradient and not objective._stages

    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        network, objective, start, _, monitor = assignment
        validation = self._split(workspace, network, objective)
        patience = self.patience if self._uses_patience(objective) else np.inf
        stopper = _Stopper(validation, patience, self.check_every, monitor)
        start = None if start is None else validation.for_part(start)
        watched = assignment._replace(start=start, monitor=Monitor(stopper, self.check_every))
        last = self._inner(objective)._train(validation.part, watched)
        if last.status == Status.DIVERGED:
            return last
        kept = stopper.best_or(last)
        score, tuned = fitness(workspace, network, objective, validation.for_whole(kept.weights)[None])
        loss = -float(score(tuned)[0])
        return kept._replace(weights=tuned[0], loss=loss if np.isfinite(loss) else np.nan)


@dataclass
class _Stopper:
    """A monitor that keeps the best weights so far. `outer` is that of an enclosing `EarlyStopping`."""

    validation: ValidationRows
    patience: float
    every: int
    outer: Monitor | None
    best: Trained | None = None
    merits: tuple[float, float] = (-np.inf, -np.inf)
    n_iter: int = 0
    n_without_gain: int = 0

    def __call__(self, weights: Weights) -> bool:
        self.n_iter += self.every
        if (merits := self.validation.merits(weights)) > self.merits:
            self.best = Trained(weights.copy(), Status.STOPPED_EARLY, self.n_iter, np.nan)
            self.merits, self.n_without_gain = merits, 0
        elif self.best is not None:
            self.n_without_gain += 1
        outer_is_due = self.outer and self.n_iter % self.outer.interval < self.every
        if self.outer and outer_is_due and self.outer.should_stop(self.validation.for_whole(weights)):
            return True
        return self.n_without_gain >= self.patience

    def best_or(self, last: Trained) -> Trained:
        return last if self.best is None or self.validation.merits(last.weights) >= self.merits else self.best
