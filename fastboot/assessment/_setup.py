"""What was asked: the table, the measures and the schemes, all checked before any training."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._data import (
    Dataset,
    Features,
    Keep,
    Monotone,
    Rows,
    TableLike,
    aligned,
    exposure_of,
    read_dataset,
)
from fastboot._outcomes import Costs, Horizon, Outcome
from fastboot._parallel import Execution
from fastboot._training import LearnerLike, Recipe, make_recipe, measures_in, requirements
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import BuiltinMeasure, Measure, default_measures, get_measure
from fastboot.resampling import (
    Bootstrap,
    Draws,
    HoldOutParts,
    KFold,
    Listed,
    Plan,
    RollingOrigin,
    Scheme,
    make_plan,
    unit_count,
    warn_of_duplicates,
)

AUC, COST = BuiltinMeasure("auc"), BuiltinMeasure("cost")
# The kinds of plan, from the most trusted. A budget's held-out rows are no fair sample of new ones.
KINDS = CV, BOOTSTRAP, HOLD_OUT, BUDGET = "cv", "bootstrap", "hold_out", "budget"


class GivenTable(NamedTuple):
    """The table as the user gave it, with the arguments that say how to read it, in the order of every job's own."""

    X: TableLike
    y: VectorLike
    task: str
    groups: VectorOrName | None
    copies: str
    keep: Keep
    costs: Costs
    positive: Any
    sample_weight: VectorOrName | None
    time: VectorOrName | None = None
    monotone: Monotone = None
    exposure: VectorOrName | None = None
    horizon: Horizon = None

    def read(
        self, learners: Collection[LearnerLike], measures: Any, allow_rolling_origin: bool = False
    ) -> Dataset:
        """Screen it for scoring these learners. With `allow_rolling_origin`, a series is judged on its later rows."""
        arguments = self._asdict() | requirements(self.X, learners, measures, self.monotone)
        dataset = read_dataset(**arguments, allow_rolling_origin=allow_rolling_origin, purpose="judge")
        if not dataset.outcome.is_categorical:
            for measure in measures_in(measures):
                measure._check_targets(dataset.rows.screened, dataset.weights)
        return dataset


class Setup:
    """Learners that are to be scored on resamples of one table.

    population: the complete population of Dupret & Koda (2000), Eq 4, where it is known.
    schemes: each with its plan, in the user's order. plans: the same plans by kind, the most trusted first.
    warnings: those that have been given of the table.
    """

    def __init__(
        self,
        dataset: Dataset,
        learners: Iterable[LearnerLike],
        measures: Any,
        resampling: Any,
        seed: int,
        execution: Execution,
        population: Any = None,
    ) -> None:
        dataset.require_each_class()
        self.dataset, self.seed, self.execution = dataset, seed, execution
        self.measures, self.spellings = read_measures(measures, dataset.outcome)
        self.population = _read_population(population, dataset)
        self.recipes = [self._recipe(learner) for learner in learners]
        by_kind = _read_schemes(resampling, dataset, seed)
        self.schemes = [*by_kind.values()]
        self.plans = {kind: by_kind[kind][1] for kind in KINDS if kind in by_kind}
        self.warnings = dataset.warnings + warn_of_duplicates(dataset.rows, self.plans.values())

    def _recipe(self, learner: LearnerLike) -> Recipe:
        """Refuse a learner that one of the measures cannot score."""
        outcome = self.dataset.outcome
        recipe = make_recipe(learner, self.dataset, _threshold_measure(self.measures, outcome))
        for measure in self.measures:
            measure.check(outcome.task, probabilistic=recipe.rule.probabilistic)
            if "networks" in measure.needs and recipe.family.network is None:
                raise InputError(f"measure {measure.name!r} needs a network, but the learner is {learner!r}")
        return recipe


def read_measures(specs: Any, outcome: Outcome) -> tuple[tuple[Measure, ...], dict[str, str]]:
    """Return the measures, and {name: its spelling} for those that were given as text."""
    if specs is None:
        specs = default_measures(outcome, "assess")
    specs = [specs] if isinstance(specs, str) or not isinstance(specs, Iterable) else list(specs)
    if not specs:
        raise InputError("measures must name at least one measure, got none")
    measures: dict[str, Measure] = {}
    spellings = {}
    for spec in specs:
        measure = get_measure(spec)
        if measures.setdefault(measure.name, measure) != measure:
            raise InputError(
                f"measures has two named {measure.name!r}; tell them apart with CustomMeasure(name=)"
            )
        if isinstance(spec, str):
            spellings[measure.name] = spec
    return tuple(measures.values()), spellings


def _threshold_measure(measures: Sequence[Measure], outcome: Outcome) -> Measure | None:
    """The measure that a "tuned" decision is tuned for: the first that a threshold can sensibly improve."""
    of_decisions = (measure for measure in measures if measure.uses_decisions)
    return next(
        (measure for measure in of_decisions if not measure.is_trivial(len(outcome.decided_classes))), None
    )


def _read_population(population: Any, dataset: Dataset) -> Dataset | None:
    if population is None:
        return None
    if not isinstance(population, tuple | list) or len(population) != 2:
        raise InputTypeError(f"population must be a pair (X, y), got {type(population).__name__}")
    X, y = population
    try:
        features = Features.read(X, dataset.coding)
        targets = dataset.outcome.encode(
            aligned(X, y=y)["y"], len(features), exposure_of(X, None, dataset.coding, dataset.outcome)
        )
    except ValueError as error:
        raise InputError(f"in population, {error}") from None
    return Dataset.of(Rows(dataset.outcome, targets), dataset.coding, features, np.ones(len(features)))


def default_schemes(n_units: int, n_resamples: int = 200) -> list[Scheme]:
    """Cross-validation gives the recommended estimate, and the bootstrap the others (bench/coverage.py)."""
    return [KFold(min(10, n_units), 5, stratify=True), Bootstrap(n_resamples)]


def _kind(plan: Plan) -> str:
    if isinstance(plan, Draws):
        return BOOTSTRAP if plan.replace and not plan.changes_mix else BUDGET
    if isinstance(plan, Listed) and plan.is_bootstrap:
        return BOOTSTRAP
    return HOLD_OUT if isinstance(plan, HoldOutParts) else CV


def _read_schemes(resampling: Any, dataset: Dataset, seed: int) -> dict[str, tuple[Any, Plan]]:
    """Each scheme with its plan, by kind."""
    if resampling is None:
        resampling = (
            default_schemes(unit_count(dataset.rows)) if dataset.rows.times is None else RollingOrigin()
        )
    several = isinstance(resampling, list | tuple) and any(hasattr(item, "split") for item in resampling)
    by_kind: dict[str, tuple[Any, Plan]] = {}
    for scheme in resampling if several else [resampling]:
        plan = make_plan(scheme, dataset, seed)
        kind = _kind(plan)
        if kind in by_kind or {kind, *by_kind} >= {BOOTSTRAP, BUDGET}:
            raise InputError(f"resampling lists two schemes that give the same estimates, got {resampling!r}")
        by_kind[kind] = scheme, plan
    return by_kind
