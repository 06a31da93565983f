"""Trainers that follow the gradient."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot._docstrings import shared_parameters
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
