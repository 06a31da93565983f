"""Training networks, by any trainer and for any objective."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from fastboot._backend import Backend, Networks, Spec, n_lanes
from fastboot._codes import StopFlag
from fastboot._data import Dataset
from fastboot._families.networks.ensemble import NetworkEnsemble
from fastboot._families.protocol import Family, FitRequest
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
        for i, (family, _, resamples, start, shifts, is_alone) in requests.items():
            specs_by_inputs.setdefault(family.network.inputs, {})[i] = Spec(
                family.network, family.objective, family.trainer, resamples, start, shifts, is_alone=is_alone
            )
        rules = {i: request.rule for i, request in requests.items()}
        trained: dict[int, Networks] = {}
        for inputs, specs in specs_by_inputs.items():
            trained |= train_specs(Backend(dataset, seed, stop, inputs), specs, rules)
        return {i: NetworkEnsemble.around(networks) for i, networks in trained.items()}

    def blank(self, dataset: Dataset, n: int) -> NetworkEnsemble:
        return NetworkEnsemble.around(Networks.blank(self.network, dataset, n))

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

    @property
    def shared_work(self) -> Hashable:
        """Longer and shorter runs of `AdamW` are read from one descent."""
        return self.network if isinstance(self.trainer, AdamW) else None

    def effort(self, dataset: Dataset) -> float:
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
