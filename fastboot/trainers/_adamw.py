"""The trainer for deep networks and long tables."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.trainers._trainer import CompiledTrainer, is_set

_LARGEST_BATCH = 2**16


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
