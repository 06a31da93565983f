"""Training for several measures at once (Khalid 2008, section 5.1.1.3)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._backend import Backend, Networks, Resamples, Workspace
from fastboot._checks import Seed, real_number, seed_from, whole_number
from fastboot._codes import StopFlag
from fastboot._data import Coding, Costs, Counts, Dataset, Doubles, TableLike, VectorLike, Weights
from fastboot._display import Block, Shown
from fastboot._faults import warn
from fastboot._parallel import Execution, batch_limit
from fastboot._text import counted
from fastboot.engine import Fitted, Learner, Model, NetworkRecipe, check_defaults, make_recipe
from fastboot.exceptions import EstimateWarning
from fastboot.measures import Measure, MeasureLike, Rule, get_measure
from fastboot.network import Network
from fastboot.resampling import HoldOut, check_copies, make_plan
from fastboot.trainers import Assignment, Judge, breed, counts_weights, pareto_set, search_front

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 12


@dataclass(frozen=True, eq=False, repr=False)
class ParetoFront(Shown):
    """Networks of which none beats another in every measure on the training rows, from worst in the first.

    Arrays are (n_networks, n_measures). A front flatters its training rows, so judge it by `held_out`.
    """

    measures: tuple[str, ...]
    training: Doubles
    held_out: Doubles
    baseline_training: Doubles
    """The same for one ordinary network; with two classes, at each threshold that is not dominated."""
    baseline_held_out: Doubles
    n_training: int
    n_held_out: int
    seed: int
    _fitted: Fitted
    _coding: Coding

    def __len__(self) -> int:
        return len(self.training)

    def model(self, number: int) -> Model:
        """Return one network of the front, to predict with or to save."""
        number = whole_number("number", number, high=len(self) - 1)
        one = self._fitted[number : number + 1]
        return Model(one, self._coding, one.rule, self.seed)

    def _columns(self) -> dict[str, Doubles]:
        parts = {"training": self.training, "held_out": self.held_out}
        return {f"{rows}_{name}": parts[rows][:, j] for rows in parts for j, name in enumerate(self.measures)}

    def to_frame(self) -> pd.DataFrame:
        """One row per network of the front."""
        import pandas as pd

        return pd.DataFrame(self._columns()).rename_axis("network")

    def to_dict(self) -> dict[str, Any]:
        """Plain values, with None where a measure is undefined."""
        arrays = ("training", "held_out", "baseline_training", "baseline_held_out")
        return {
            "measures": list(self.measures),
            **{name: _listed(getattr(self, name)) for name in arrays},
            **{name: getattr(self, name) for name in ("n_training", "n_held_out", "seed")},
        }

    def _blocks(self) -> list[Block]:
        shown = np.unique(np.linspace(0, len(self) - 1, _ROWS_SHOWN).round().astype(int))
        columns = self._columns()
        rows = [[str(number), *(f"{values[number]:z.4g}" for values in columns.values())] for number in shown]
        some = f" ({len(shown)} shown)" if len(shown) < len(self) else ""
        heading = (
            f"Pareto front of {counted(len(self), 'network')}{some}, found on {self.n_training} rows and scored "
            f"again on {self.n_held_out} others"
        )
        return [heading, (["network", *columns], rows)]


def _listed(values: Doubles) -> list[list[float | None]]:
    return [[value if np.isfinite(value) else None for value in row] for row in values.tolist()]


def pareto_front(
    X: TableLike,
    y: VectorLike,
    measures: Sequence[MeasureLike] = ("sensitivity", "specificity"),
    *,
    network: Network | None = None,
    held_out: float = 0.3,
    population_size: int = 100,
    max_iter: int = 100,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    rng: Seed = 0,
) -> ParetoFront:
    """Search for the networks that trade `measures` against each other best, by NSGA-II.

    The search starts from one ordinary network at many thresholds, which is also the result's baseline.

    measures: two or more.
    held_out: the share of each class's rows (or of the groups) on which the front is scored again.
    max_iter: the number of generations, each of `population_size` networks.

    The other arguments are those of `fit`.
    """
    seed, size = seed_from(rng), whole_number("population_size", population_size, 4, 2000)
    n_generations = whole_number("max_iter", max_iter)
    scheme = HoldOut(real_number("held_out", held_out, above=0, below=1), stratify=True)
    dataset = Dataset.read(
        X,
        y,
        task=task,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        copies=copies,
    )
    aims = _read_measures(measures)
    check_defaults(dataset, [Learner(network or Network())], aims)
    for aim in aims:
        aim.check(dataset.task.name)
    if isinstance(network, Network) and network.monotone:
        raise ValueError("the search for a Pareto front cannot keep a network monotone")
    recipe = make_recipe(
        Learner(network or Network(), decision="uncorrected" if dataset.task.n_classes else "auto"), dataset
    )
    assert isinstance(recipe, NetworkRecipe)
    rule = Rule.plain(dataset.task, any(aim.needs & {"probabilities", "values"} for aim in aims))
    plan = make_plan(scheme, dataset, seed)
    check_copies(dataset.rows, [plan])
    drawn = plan.counts(0, 1)

    def work(start: int, stop: int, flag: StopFlag) -> list[Fitted]:
        resample = Resamples(np.zeros(1, np.int64), drawn, np.ones((1, dataset.task.n_classes)))
        workspace = Workspace(Backend(dataset, seed, flag, recipe.network.inputs), resample)
        found = _search(workspace, replace(recipe, rule=rule), aims, size, n_generations)
        return [_fitted(workspace.networks(recipe.network, population), rule) for population in found]

    [(_, _, (front, baseline))] = Execution().each_batch(work, 1, 1)
    names = tuple(aim.name for aim in aims)
    if not len(front):
        raise ValueError(f"no network has a value for all of {', '.join(names)} on the training rows")
    training, again, *others = (
        _values(networks, dataset, aims, rows)
        for networks in (front, baseline)
        for rows in (drawn, 1 - drawn)
    )
    if count := np.count_nonzero(np.isnan(again).any(axis=1)):
        message = f"a measure is undefined on the held-out rows for {count} of {len(front)} networks"
        warn(message, EstimateWarning)
    n_training = int(drawn.sum())
    n_held_out = dataset.n_rows - n_training
    return ParetoFront(
        names, training, again, others[0], others[1], n_training, n_held_out, seed, front, dataset.coding
    )


def _read_measures(measures: Sequence[MeasureLike]) -> list[Measure]:
    if isinstance(measures, str) or not isinstance(measures, Sequence):
        raise TypeError(f"measures must be a list, such as ['sensitivity', 'specificity'], got {measures!r}")
    aims = [get_measure(spec) for spec in measures]
    if not 2 <= len(aims) == len({aim.name for aim in aims}):
        raise ValueError(
            f"measures must be two or more with different names, got {[aim.name for aim in aims]}"
        )
    return aims


def _search(
    workspace: Workspace, recipe: NetworkRecipe, aims: list[Measure], size: int, n_generations: int
) -> tuple[Weights, Weights]:
    """Return the front and the baseline."""
    ordinary = recipe.trainer._train(workspace, Assignment(recipe.network, recipe.objective)).weights[None]
    judge = Judge(workspace, recipe.network, recipe.rule.probabilistic)
    rng, present = workspace.generator(), workspace.mask(recipe.network)

    def score(population: Weights) -> Doubles:
        answers = map(judge.predictions, judge.parts(population))
        return np.fmax(
            np.vstack([np.column_stack([aim.merit(one) for aim in aims]) for one in answers]), -np.inf
        )

    def children(ranked: Weights) -> Weights:
        return breed(rng, ranked, size, judge.layout, 1.0, any(map(counts_weights, aims))) * present

    has_threshold = judge.task.n_classes == 2 and any(aim.uses_decisions for aim in aims)
    founders = _at_thresholds(judge, ordinary, size) if has_threshold else ordinary
    return search_front(founders, score, children, size, n_generations), founders[pareto_set(score(founders))]


def _at_thresholds(judge: Judge, network: Weights, size: int) -> Weights:
    """The network (1, n_weights), and copies that cut at quantiles of either class, lest they skip a rare one."""
    logits = judge.predictions(network)._log_scores[0, :, 0]
    levels = np.unique(logits)
    cuts = np.concatenate([levels[:1] - 1, (levels[:-1] + levels[1:]) / 2, levels[-1:] + 1])
    shares = judge.weights / np.bincount(judge.y, judge.weights)[judge.y]
    mass = np.cumsum(np.bincount(np.searchsorted(cuts, logits), shares))
    cuts = cuts[np.unique(np.searchsorted(mass, np.linspace(0, mass[-1], size)))]
    copies = np.repeat(network, len(cuts) + 1, axis=0)
    copies[1:, -1] -= cuts
    return copies


def _fitted(networks: Networks, rule: Rule) -> Fitted:
    """Each network gets its own row of the transform and the rule, so that it can be taken by itself."""
    each = np.zeros(len(networks.weights), int)
    return Fitted(replace(networks, transform=networks.transform[each]), rule[each])


def _values(fitted: Fitted, dataset: Dataset, aims: list[Measure], rows: Counts) -> Doubles:
    values = np.empty((len(fitted), len(aims)))
    step = batch_limit(dataset.n_rows * dataset.task.n_outputs)
    for start in range(0, len(fitted), step):
        answers = fitted[start : start + step].predictions(dataset, rows)
        values[start : start + step] = np.column_stack([aim(answers) for aim in aims])
    return values
