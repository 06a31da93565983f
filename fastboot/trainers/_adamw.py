"""The trainer for deep networks and long tables."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot._data import Task
from fastboot.objectives import Objective
from fastboot.trainers._trainer import CompiledTrainer

_LARGEST_BATCH = 2**16


@dataclass(frozen=True)
class AdamW(CompiledTrainer):
    """Adam on mini-batches with decoupled decay (Loshchilov & Hutter 2019). It gives a running average of its weights.

    Each step shrinks the weights by `learning_rate` times the network's `decay`. No setting depends on `max_iter`,
    so a longer run passes through every shorter one. `Fits.loss` is a running average of the batches' objective.

    Parameters
    ----------
    learning_rate : float
        Reached after 20 steps, and then constant.
    max_iter : int
        The steps to take. Stopping early is the main guard against overfitting: noisy tables want about a hundred,
        and long or sharp ones thousands.
    batch_size : int
        The draws in each step.
    dropout : float
        The share of the hidden units that each row of a batch goes without.
    gain_rate : float
        Each column has a gain, which lets the network turn it up or off as a whole. Gains learn at so many times
        `learning_rate`; 0 holds them at 1.
    ramp_rate : float
        The same for the ramps of curves, which start flat. A lower rate gives smoother curves.
    """

    _loop = "adamw"
    tol, must_fit, max_restarts = 0.0, False, 0

    learning_rate: float = 0.003
    max_iter: int = 500
    batch_size: int = 128
    _: KW_ONLY
    dropout: float = 0.1
    gain_rate: float = 20.0
    ramp_rate: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("learning_rate", self.learning_rate, above=0)
        whole_number("batch_size", self.batch_size, 1, _LARGEST_BATCH)
        real_number("dropout", self.dropout, at_least=0, below=1)
        real_number("gain_rate", self.gain_rate, at_least=0)
        real_number("ramp_rate", self.ramp_rate, at_least=0)

    def _check(self, objective: Objective, task: Task) -> None:
        super()._check(objective, task)
        if objective._needs_all_rows(task):
            raise ValueError(
                f"AdamW takes batches of rows, but {objective!r} needs all rows at once; use trainers.LBFGS(), "
                "trainers.ConjugateGradient() or trainers.Genetic()"
            )
