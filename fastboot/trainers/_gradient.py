"""Trainers that follow the gradient, or an estimate of it. Each is the settings of a compiled loop."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.trainers._trainer import CompiledTrainer, is_set

_LARGEST_BATCH = 2**16


@dataclass(frozen=True)
class _LineSearch(CompiledTrainer):
    max_iter: int = 200
    tol: float = 1e-6
    _: KW_ONLY
    must_fit: bool = False
    max_restarts: int = 20


@dataclass(frozen=True)
class ConjugateGradient(_LineSearch):
    """Polak-Ribiere conjugate gradient on all training rows at once.

    Each iteration searches along its direction for a step that meets the strong Wolfe conditions, so there is no
    learning rate to set. It is the trainer behind the figures of Dupret and Koda (2000).

    Parameters
    ----------
    max_iter : int, default 200
        The most iterations. A network that uses them all has the status "max_iter", and gives no warning.
    tol : float, default 1e-6
        Stop after three iterations in a row that each change the loss by less than this share of it.
    must_fit : bool, default False
        Stop once every training row is classified correctly. A network that ends otherwise starts again from new
        weights. It needs classes, and a plain loss such as cross-entropy.
    max_restarts : int, default 20
        The most new starts under `must_fit`, after which a network has the status "not_fitted". Setting it without
        `must_fit` is refused.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    """

    _loop = "conjugate_gradient"


@shared_parameters(ConjugateGradient)
@dataclass(frozen=True)
class LBFGS(_LineSearch):
    """Limited-memory BFGS on all training rows at once.

    It is the default for an objective that has a gradient, as it needs the fewest passes over the rows. It remembers
    the last 10 changes of the weights and of the gradient. Each iteration searches along its direction for a step that
    meets the strong Wolfe conditions, so there is no learning rate to set.

    Parameters
    ----------
    max_iter, tol, must_fit, max_restarts

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> learner = fb.Learner(trainer=fb.trainers.LBFGS(max_iter=5))
    >>> fits = fb.fit_networks(loans.X, loans.y, learner, resampling=fb.resampling.Bootstrap(2))
    >>> fits.status.tolist(), fits.n_iter.tolist()
    (['max_iter', 'max_iter'], [5, 5])
    """

    _loop = "lbfgs"


@shared_parameters(ConjugateGradient)
@dataclass(frozen=True)
class Backprop(CompiledTrainer):
    """Back-propagation with momentum, on all training rows, on mini-batches or row by row.

    Each step sets ``velocity = momentum * velocity - learning_rate * gradient``, and adds the velocity to the weights.
    The gradient is that of the penalised loss divided by the number of rows drawn.

    Parameters
    ----------
    learning_rate : float, default 0.3
        The size of the steps. Lower it if networks diverge.
    momentum : float, default 0.9
        The share of the last step that is carried into the next, from 0 to below 1.
    max_iter : int, default 100
        The most iterations, each of which is one pass through the training rows (an epoch).
    batch_size : int, optional
        The rows in each step, taken in a new random order in each iteration. 1 is sequential mode. The default is all
        rows, which an objective that is no sum over rows, such as AUC, needs.
    tol : float, default 0.0
        Stop after three iterations in a row that each change the loss by less than this share of it. The default never
        stops early.
    must_fit, max_restarts

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> trainer = fb.trainers.Backprop(learning_rate=0.05, max_iter=20, batch_size=32)
    >>> fb.fit(loans.X, loans.y, fb.Learner(trainer=trainer)).predict(loans.X).shape
    (300,)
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


@dataclass(frozen=True)
class AdamW(CompiledTrainer):
    """Adam on mini-batches with decoupled weight decay, for deep networks and long tables.

    It takes `max_iter` steps, and returns a running average of its weights. It works with masks, class mixes and every
    objective that is a sum over rows.

    Parameters
    ----------
    learning_rate : float, default 0.003
        The size of the steps. The rate rises to this over the first 20 steps, and then stays.
    max_iter : int, default 500
        The number of steps, and not of passes through the rows. It matters most, as stopping early is the main guard
        against overfitting: noisy tables want about a hundred, and long or nearly noiseless ones thousands. `tune`
        finds it for its own networks, and so can ``EarlyStopping(trainer=AdamW(), check_every=10)``.
    batch_size : int, default 128
        The rows in each step.
    dropout : float, default 0.1
        The share of the hidden units that each row of a batch goes without.
    gain_rate : float, default 20.0
        Each column has a gain, a multiplier that lets the network turn it up or off as a whole. Gains learn at so many
        times `learning_rate`; 0 holds them at 1.
    ramp_rate : float, default 1.0
        In a network with ``inputs="curves"``, the ramps that make up each curve learn at so many times `learning_rate`.
        They start flat, so a lower rate gives smoother curves. Setting it for any other network is refused.

    Notes
    -----
    No part of a step depends on `max_iter`, so a longer run passes through every shorter one. A network that takes all
    its steps has the status "max_iter".

    Step
        Adam's two betas are 0.9 and 0.99.
    Decay
        It is decoupled from the gradient (Loshchilov and Hutter 2019). Each step divides the weights by
        ``1 + learning_rate * decay``, with the network's `decay`.
    Gains
        They start at 1 and have a decay of 0.3. At the end they are folded into the weights.
    Average
        The running average moves by 4 / (t + 3) of the way to the weights at step t. It is brought up to date every 4
        steps, and less often where categories have many levels.
    Levels
        With ``inputs="curves"``, and with "robust" for a category of over 12 levels, only the levels in a batch move,
        and with no momentum. Their decay is applied when the average is brought up to date.
    Start
        The ramps and the last layer's weights start at 0, and the other weights are uniform random numbers.

    References
    ----------
    Loshchilov, I. and Hutter, F. (2019). Decoupled weight decay regularization.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> network = fb.Network((64, 64), "relu", decay=0.3, inputs="curves")
    >>> model = fb.fit(loans.X, loans.y, fb.Learner(network, fb.trainers.AdamW(max_iter=100)))
    >>> model.predict_proba(loans.X).shape
    (300, 2)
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

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        if is_set(self, "ramp_rate") and network.inputs != "curves":
            raise InputError("ramp_rate has no effect unless the network has inputs='curves'")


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
