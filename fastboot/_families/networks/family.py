"""Networks before training: by any trainer and for any objective, and with the settings that `tune` searches.

It searches the weight decay under L-BFGS, and the number of steps under AdamW.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from fastboot._backend import Backend, Networks, Spec, n_lanes
from fastboot._codes import StopFlag
from fastboot._data import Dataset
from fastboot._families.effort import Effort
from fastboot._families.networks.ensemble import NetworkEnsemble
from fastboot._families.protocol import Directions, Family, FitRequest, SearchPath, capacity, doubling_steps
from fastboot._outcomes import Outcome
from fastboot.measures import Measure, Rule
from fastboot.network import Layout, Network
from fastboot.objectives import (
    CostSensitiveError,
    ExactMeasure,
    Objective,
    ObjectiveLike,
    get_objective,
    usual_loss,
)
from fastboot.trainers import LBFGS, AdamW, Trainer, default_trainer, train_specs

# From a fit at another class mix, a few iterations do nearly all.
_AFTER_WARM_START = LBFGS(max_iter=30, tol=2e-4)

# Averaging hides what further iterations would gain, so the tolerance is looser than a single fit's.
PLAIN_TRAINER = LBFGS(tol=3e-5)
_TRAINER_IN_A_BLEND = LBFGS(max_iter=120, tol=1e-4)

# A normal prior with a standard deviation of about 3 on each standardised coefficient. It only keeps them finite where
# a resample separates the classes.
_NEARLY_NO_DECAY = 0.1
_STEPS_TO_CONVERGE = 512

_DECAYS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FIRST_DECAYS = (0.3, 1.0, 3.0)
# Weak decays take the most iterations, and suit the sharp tables on which deep networks do the work.
_FIRST_DECAYS_IN_A_BLEND = (3.0, 10.0)
SMALL_SIZES = ((4,), (16,))

# AdamW trains for at most so many steps or, on a long table, about so many epochs.
_MOST_STEPS, _MOST_EPOCHS = 2048, 16
# From so many rows on, its batches are so many times as large.
_BATCH_MULTIPLIERS = {0: 1, 10_000: 2, 20_000: 4}
_ADDITIVE = Network((), decay=0.5, inputs="curves"), AdamW(0.02, dropout=0.0, ramp_rate=0.5)
# They differ on purpose, as a blend gains most from members that err in different places.
_DEEP = (
    (Network((64, 32), "relu", 0.2, inputs="curves"), AdamW(0.008, dropout=0.03)),
    (Network((32,), "tanh", 0.3, inputs="curves"), AdamW(0.01, dropout=0.0, ramp_rate=0.2)),
    (Network((64,), "relu", 1.5, inputs="curves"), AdamW(0.01, dropout=0.08, ramp_rate=0.25)),
    (Network((64, 64), "relu", 0.1, inputs="curves"), AdamW(0.015, dropout=0.0, ramp_rate=0.1)),
    (Network((96, 48), "tanh", 0.5, inputs="robust"), AdamW(0.005, dropout=0.03, gain_rate=50.0)),
    (Network((96, 48), "tanh", 0.05, inputs="curves"), AdamW(0.008, dropout=0.03, ramp_rate=2.0)),
)


@dataclass(frozen=True, eq=False)
class NetworkFamily(Family):
    network: Network = field()
    objective: Objective
    trainer: Trainer

    @classmethod
    def of(
        cls, network: Network, objective: ObjectiveLike, trainer: Trainer | None, dataset: Dataset
    ) -> Self:
        """Fill in the defaults, and refuse settings that do not suit each other or the table."""
        objective = get_objective(objective, dataset.outcome)
        trainer = trainer or default_trainer(objective)
        trainer._validate(network, objective, dataset.outcome)
        Layout.of(network, dataset)  # It refuses a network that is too large.
        return cls(network, objective, trainer)

    @classmethod
    def train(
        cls, requests: Mapping[int, FitRequest[Self]], dataset: Dataset, seed: int, stop: StopFlag
    ) -> dict[int, NetworkEnsemble]:
        """Networks with the same kind of inputs share a back end, which packs each resample once for them all."""
        specs_by_inputs: dict[str, dict[int, Spec]] = {}
        for i, (family, _, resamples, start, shifts, is_alone, saved) in requests.items():
            specs_by_inputs.setdefault(family.network.inputs, {})[i] = Spec(
                family.network,
                family.objective,
                family.trainer,
                resamples,
                start,
                shifts,
                is_alone=is_alone,
                saved=saved,
            )
        rules = {i: request.rule for i, request in requests.items()}
        trained: dict[int, Networks] = {}
        for inputs, specs in specs_by_inputs.items():
            trained |= train_specs(Backend(dataset, seed, stop, inputs), specs, rules)
        return {i: NetworkEnsemble.around(networks) for i, networks in trained.items()}

    def blank(self, dataset: Dataset, n: int) -> NetworkEnsemble:
        return NetworkEnsemble.blank(self.network, dataset, n)

    def checkpoint_settings(self, mix: dict[str, Any], rule: Rule, is_warm_start: bool) -> dict[str, Any]:
        """The source of a warm start is left out, or a change to one of `tune`'s mixes would void many fits."""
        return {
            "network": self.network,
            "trainer": self.trainer,
            "objective": self.trained_for if type(self.objective) is ExactMeasure else self.objective,
            **mix,
            "warm_start": is_warm_start,
            "decision": rule.name,
            "decision.shift": rule.shifts[0],
            "decision.measure": rule.measure,
        }

    @property
    def trained_for(self) -> Measure | None:
        return self.objective._measure

    @property
    def reads_costs(self) -> bool:
        measures = filter(None, [self.trained_for, getattr(self.trainer, "measure", None)])
        return isinstance(self.objective, CostSensitiveError) or any(
            measure._reads_costs for measure in measures
        )

    def has_usual_loss(self, outcome: Outcome) -> bool:
        return self.objective == usual_loss(outcome)

    def for_warm_start(self) -> Self:
        return replace(self, trainer=_AFTER_WARM_START) if isinstance(self.trainer, LBFGS) else self

    def without_shrinkage(self, dataset: Dataset) -> Self | None:
        network, trainer = self.network, self.trainer
        if network.hidden or not self.has_usual_loss(dataset.outcome):
            return None
        if network.inputs != "curves":
            network = replace(network, decay=min(network.decay, _NEARLY_NO_DECAY))
            return self.of(network, "auto", PLAIN_TRAINER, dataset)
        if not isinstance(trainer, AdamW):
            return None
        # Stopping early shrinks the slopes, and the levels most of all. A longer run lets them arrive, while the
        # ramps slow down so as to go only twice as far, or the curves would follow the noise. Gains would turn a weak
        # column off in every resample, which would then all agree that it has no effect.
        n_steps = max(2 * trainer.max_iter, _STEPS_TO_CONVERGE)
        times = n_steps / trainer.max_iter
        trainer = replace(trainer, max_iter=n_steps, ramp_rate=2 * trainer.ramp_rate / times, gain_rate=0.0)
        return replace(self, network=replace(network, decay=network.decay / times), trainer=trainer)

    @property
    def shared_work(self) -> Hashable:
        """Longer and shorter runs of `AdamW` are read from one descent."""
        return self.network if isinstance(self.trainer, AdamW) else None

    def work(self, dataset: Dataset) -> float:
        """The rows that it passes over, times its units."""
        n_rows = getattr(self.trainer, "batch_size", None) or dataset.n_rows
        return float(n_rows * getattr(self.trainer, "max_iter", 1) * (1 + sum(self.network.hidden)))

    def n_lanes(self, dataset: Dataset) -> int:
        return n_lanes(self.network, self.objective, self.trainer, dataset)

    def row_bytes(self, dataset: Dataset) -> int:
        """Its cells are float32."""
        inputs = dataset.inputs_of(self.network.inputs)
        return 4 * (dataset.n_inputs if inputs is None else len(inputs.cell_owners))

    def table_bytes(self, dataset: Dataset) -> dict[str, int]:
        if self.network.inputs != "standard":
            return {"the order of each column": 4 * dataset.features.values.size}
        return {} if dataset.coding.is_plain else {"standard inputs": 8 * dataset.n_rows * dataset.n_inputs}


def linear_paths(dataset: Dataset, monotone: Directions, effort: Effort) -> list[SearchPath]:
    return [_by_decay(dataset, Network((), inputs="robust", monotone=monotone))]


def small_paths(dataset: Dataset, monotone: Directions, effort: Effort) -> list[SearchPath]:
    sizes = SMALL_SIZES[: effort.n_small]
    return [_by_decay(dataset, Network(size, inputs="robust", monotone=monotone)) for size in sizes]


def additive_paths(dataset: Dataset, monotone: Directions, effort: Effort) -> list[SearchPath]:
    return [_by_steps("additive", dataset, monotone, effort, *_ADDITIVE)]


def deep_paths(dataset: Dataset, monotone: Directions, effort: Effort) -> list[SearchPath]:
    return [_by_steps("deep", dataset, monotone, effort, *member) for member in _DEEP[: effort.n_deep]]


def plain_paths(
    dataset: Dataset, monotone: Directions, sizes: Iterable[Any], decay: float | None
) -> list[SearchPath]:
    """For one plain network: the linear model and each of the hidden `sizes`, at each decay or at a fixed one."""
    values, first = (_DECAYS, _FIRST_DECAYS) if decay is None else ((float(decay),), (float(decay),))
    networks = dict.fromkeys(Network(size, monotone=monotone) for size in ((), *sizes))
    return [
        replace(_by_decay(dataset, network, PLAIN_TRAINER), values=values, first=first)
        for network in networks
    ]


def _by_decay(dataset: Dataset, network: Network, trainer: LBFGS = _TRAINER_IN_A_BLEND) -> SearchPath:
    def family_at(decay: float) -> NetworkFamily:
        return NetworkFamily.of(replace(network, decay=decay), "auto", trainer, dataset)

    return SearchPath("small" if network.hidden else "linear", _DECAYS, _FIRST_DECAYS_IN_A_BLEND, family_at)


def _by_steps(
    name: str, dataset: Dataset, monotone: Directions, effort: Effort, network: Network, trainer: AdamW
) -> SearchPath:
    # The noise of small batches and the decay keep a short table from being overfitted, and hold a long one back.
    multiplier = max(times for n_rows, times in _BATCH_MULTIPLIERS.items() if dataset.n_rows >= n_rows)
    batch_size, learning_rate = trainer.batch_size * multiplier, trainer.learning_rate / multiplier**0.5
    hidden = tuple(n_units * capacity(dataset) for n_units in network.hidden)
    network = replace(network, hidden=hidden, decay=network.decay / multiplier**0.5, monotone=monotone)

    def family_at(n_steps: int) -> NetworkFamily:
        adamw = replace(trainer, batch_size=batch_size, learning_rate=learning_rate, max_iter=n_steps)
        return NetworkFamily.of(network, "auto", adamw, dataset)

    # The steps of one pass through the rows, rounded up to a power of 2.
    epoch = 2 ** (dataset.n_rows // batch_size).bit_length()
    most = int(effort.length * max(_MOST_STEPS, _MOST_EPOCHS * epoch))
    # A network may learn little at first, and so trail the others before it overtakes them.
    patience = max(256, 2 * epoch)
    path = doubling_steps(name, max(16, epoch // 8), patience // 2, most, family_at)
    return replace(path, patience=patience)
