"""The protocol of all trainers, and the training of a batch of resamples through it."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from fastboot._arrays import Weights
from fastboot._backend import Backend, Monitor, Networks, Spec, Workspace
from fastboot._checks import flag, real_number, whole_number
from fastboot._codes import Status
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.measures import Rule
from fastboot.network import Network
from fastboot.objectives import Objective, why_not_smooth
from fastboot.trainers._stages import train_in_stages


class Assignment(NamedTuple):
    """What to train on one resample: from `start` or else at random, and within `mask`. Both are (n_weights,)."""

    network: Network
    objective: Objective
    start: Weights | None = None
    mask: Weights | None = None
    monitor: Monitor | None = None


class Trained(NamedTuple):
    """One network: its (n_weights,) weights, a `Status`, its iterations and its final loss.

    For a measure as the objective, the loss is minus its merit on the drawn rows.
    """

    weights: Weights
    status: int
    n_iter: int
    loss: float


def is_set(settings: object, name: str) -> bool:
    """Whether a field differs from its default, and from 0, which asks for nothing."""
    return getattr(settings, name) not in (0, getattr(type(settings), name))


class Trainer(ABC):
    """The base class of all trainers, for type hints and `isinstance`.

    Its methods are private, so it is not meant to be subclassed outside fastboot.
    """

    # Whether it can train a monotone network.
    _keeps_signs: ClassVar[bool] = False

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        """Refuse what it cannot train, and any of its settings that would have no effect."""
        if network.monotone and not self._keeps_signs:
            raise InputError(
                f"{type(self).__name__} cannot keep a network monotone; use LBFGS, ConjugateGradient, Backprop or "
                "AdamW, alone or in EarlyStopping, with an objective that has a gradient"
            )

    @abstractmethod
    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        """Train one network on the workspace's resample."""


class CompiledTrainer(Trainer):
    """A trainer whose whole loop is a kernel, and which can so take many resamples in one call.

    A subclass is a frozen dataclass with these fields among its own. The back end knows its kernel by `_loop`.
    """

    _loop: ClassVar[str]
    _keeps_signs = True
    max_iter: int
    tol: float
    must_fit: bool
    max_restarts: int
    # Only a trainer on mini-batches has it as a field.
    batch_size: int | None = None

    def __post_init__(self) -> None:
        whole_number("max_iter", self.max_iter)
        real_number("tol", self.tol, at_least=0)
        flag("must_fit", self.must_fit)
        whole_number("max_restarts", self.max_restarts)

    def _validate(self, network: Network, objective: Objective, outcome: Outcome) -> None:
        super()._validate(network, objective, outcome)
        if not objective._has_gradient:
            assert objective._measure is not None
            raise InputError(
                f"{type(self).__name__} needs a gradient, but the objective {objective._measure.name!r} has no "
                f"smooth form: {why_not_smooth(objective._measure, outcome)}; trainers.Genetic() can train for it"
            )
        if self.batch_size is not None and objective._needs_all_rows(outcome):
            raise InputError(
                f"batch_size is {self.batch_size} for {type(self).__name__}, but {objective!r} needs all rows at once; "
                "use trainers.LBFGS(), trainers.ConjugateGradient(), trainers.Genetic() or trainers.Backprop() with "
                "batch_size=None"
            )
        if self.must_fit:
            outcome.require_classes("must_fit")
            if objective._stages:
                raise InputError(f"must_fit needs a plain loss, such as cross-entropy, got {objective!r}")
        elif is_set(self, "max_restarts"):
            raise InputError("max_restarts has no effect without must_fit")

    def _train(self, workspace: Workspace, assignment: Assignment) -> Trained:
        network, objective, start, mask, monitor = assignment
        starts, masks = (None if array is None else array[None] for array in (start, mask))
        spec = Spec(network, objective, self, workspace.resample, starts, masks=masks, is_alone=True)
        fit = train_in_stages(workspace.backend, {0: spec}, monitor)[0]
        return Trained(fit.weights[0], int(fit.status[0]), int(fit.n_iter[0]), float(fit.loss[0]))


def train_specs(backend: Backend, specs: dict[int, Spec], rules: dict[int, Rule]) -> dict[int, Networks]:
    """`Backend.train`, for any trainer and objective. `rules` are how each spec's networks will decide.

    The compiled ones go to the back end in one call, so they can start only from each other.
    """
    compiled = {i: spec for i, spec in specs.items() if isinstance(spec.trainer, CompiledTrainer)}
    fits = train_in_stages(backend, compiled)
    for i in sorted(specs.keys() - compiled.keys()):
        origin = fits[start] if isinstance(start := specs[i].start, int) else None
        fits[i] = _search_each(backend, specs[i], origin, rules[i])
    return fits


def _search_each(backend: Backend, spec: Spec, origin: Networks | None, rule: Rule) -> Networks:
    """A search that Python drives takes one resample at a time."""
    fits = Networks.blank(spec.network, backend.dataset, len(spec.resamples.numbers))
    if origin is not None:
        fits.weights[:] = origin.weights
        fits.layout.layers(fits.weights)[-1][1][:] += spec.bias_shifts
    for b, weights in enumerate(fits.weights):
        workspace = Workspace(backend, spec.resamples, b, rule)
        start = None if origin is None or origin.status[b] == Status.DIVERGED else weights
        trained = spec.trainer._train(workspace, Assignment(spec.network, spec.objective, start))
        weights[:], fits.status[b], fits.n_iter[b], fits.loss[b] = trained
        for name, array in fits.transform.arrays.items():
            array[b] = workspace.transform.arrays[name][0]
    return fits
