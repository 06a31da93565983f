"""The trainer that learns from noise alone."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.trainers._gradient import Backprop
from fastboot.trainers._trainer import CompiledTrainer, is_set


@shared_parameters(Backprop)
@dataclass(frozen=True)
class NoiseReaction(CompiledTrainer):
    """Noise-based learning, which estimates the gradient from the loss's reaction to noise, with no backward pass.

    It is a feed-forward form of the method of Koda and Okano (2000), which is the third trainer of Dupret and Koda
    (2000). It needs far more passes over the rows than `LBFGS`, and ends at a somewhat higher loss. A measure that has
    no smooth form is refused; `Genetic` can train for that.

    Parameters
    ----------
    learning_rate : float, default 0.5
        The largest size of the steps. With noise on the weights, it is the steps' length at first.
    momentum
    max_iter : int, default 1000
        The most iterations, each of which is one step on all training rows.
    sigma : float, optional
        The noise's standard deviation. The default is 0.05 on units and 0.1 on weights.
    n_pairs : int, optional
        The draws of noise for each step, each of which is used with both signs. The default is 4 on units. On weights
        it is a tenth of their number, and at least 20.
    temperature : float, default 0.0
        Above 0, each step also moves the weights at random, so that they can leave shallow minima. This is the Langevin
        variant. Try 1e-4.
    cooling : float, default 0.99
        The factor by which the temperature is multiplied at each step. Setting it without a `temperature` is
        refused.
    tol, must_fit, max_restarts

    Notes
    -----
    **Noise on the units.** For an objective that is a sum over rows, standard normal noise e, times `sigma`, is added
    to each unit's net input, row by row. The gradient for the weight from a signal o to that unit is estimated as the
    mean of ``(L - L0) * e * o / sigma``, where L is the row's loss and L0 is its loss without noise. The steps are
    those of gradient descent with momentum, but one that raises the loss by over 4% is taken back and the rate is
    halved. The rate recovers by 2% with each step that lowers the loss, and falls to 0 over the second half of
    `max_iter`.

    **Noise on the weights.** For an objective J that is one number for all rows, such as AUC, the noise is added to the
    weights w. The estimate is the mean of ``(J(w + sigma * e) - J(w - sigma * e)) * e / (2 * sigma)``. The steps have a
    set length that falls to 0, and the best weights seen are kept.

    **Temperature.** At the temperature T, each step adds noise of variance ``2 * rate * (1 - momentum) * T`` to the
    velocity. With noise on the units, a small rate and a constant T, the weights are then distributed as
    ``exp(-loss / T)``.

    The noise depends only on the seed and the resample's number. Each number has 16 random bits, and so lies within
    about 4.3 standard deviations of 0.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> langevin = fb.trainers.NoiseReaction(max_iter=200, temperature=1e-4)
    >>> fb.fit(loans.X, loans.y, fb.Learner(trainer=langevin)).predict(loans.X).shape
    (300,)
    """

    _loop = "noise"
    _keeps_signs = False
    learning_rate: float = 0.5
    momentum: float = 0.9
    max_iter: int = 1000
    _: KW_ONLY
    sigma: float | None = None
    n_pairs: int | None = None
    temperature: float = 0.0
    cooling: float = 0.99
    tol: float = 0.0
    must_fit: bool = False
    max_restarts: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("learning_rate", self.learning_rate, above=0, at_most=1e6)
        real_number("momentum", self.momentum, at_least=0, below=1)
        real_number("temperature", self.temperature, at_least=0, at_most=1e6)
        real_number("cooling", self.cooling, above=0, at_most=1)
        if self.sigma is not None:
            # Below this, the change that noise makes in a loss is lost in the rounding of float32.
            real_number("sigma", self.sigma, at_least=1e-4, at_most=1e3)
        if self.n_pairs is not None:
            whole_number("n_pairs", self.n_pairs, 1)

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        if is_set(self, "cooling") and not self.temperature:
            raise InputError("cooling has no effect without temperature")
