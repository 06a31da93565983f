"""Trainers that follow the gradient."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot._data import Task
from fastboot.objectives import Objective
from fastboot.trainers._trainer import CompiledTrainer


@dataclass(frozen=True)
class _LineSearch(CompiledTrainer):
    max_iter: int = 200
    tol: float = 1e-6
    _: KW_ONLY
    must_fit: bool = False
    max_restarts: int = 20


@dataclass(frozen=True)
class ConjugateGradient(_LineSearch):
    """Polak-Ribiere conjugate gradient on the full batch, the trainer of Dupret & Koda's figures.

    max_iter: the most iterations; reaching it is a status of its own.
    tol: stop after three iterations in a row that each change the loss by less than this share of it.
    must_fit: stop once every drawn row is classified correctly; a network that ends otherwise starts
        again from new weights, at most `max_restarts` times, and then has the status "not_fitted".
    """

    _loop = "conjugate_gradient"


@dataclass(frozen=True)
class LBFGS(_LineSearch):
    """Limited-memory BFGS on the full batch: the default, as it needs the fewest passes.

    Its settings are those of `ConjugateGradient`.
    """

    _loop = "lbfgs"


@dataclass(frozen=True)
class Backprop(CompiledTrainer):
    """Back-propagation with momentum: velocity = momentum x velocity - learning_rate x gradient.

    The gradient is that of the penalised loss divided by the number of draws.

    batch_size: draws per step, in a new random order each iteration. None is the full batch, and 1 is
        sequential mode.
    max_iter: sweeps through the draws. `tol=0` never stops early; the rest is as in `ConjugateGradient`.
    """

    _loop = "backprop"
    learning_rate: float = 0.3
    momentum: float = 0.9
    max_iter: int = 100
    batch_size: int | None = None
    tol: float = 0.0
    _: KW_ONLY
    must_fit: bool = False
    max_restarts: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("learning_rate", self.learning_rate, above=0)
        real_number("momentum", self.momentum, at_least=0, below=1)
        if self.batch_size is not None:
            whole_number("batch_size", self.batch_size, 1)

    def _check(self, objective: Objective, task: Task) -> None:
        super()._check(objective, task)
        if self.batch_size is not None and objective._needs_all_rows(task):
            raise ValueError(
                f"batch_size is {self.batch_size}, but {objective!r} needs all rows at once; use "
                "batch_size=None, trainers.LBFGS(), trainers.ConjugateGradient() or trainers.Genetic()"
            )
