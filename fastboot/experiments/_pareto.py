"""Training for several measures at once (Khalid 2008, section 5.1.1.3)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Counts, Doubles, VectorLike, Weights
from fastboot._backend import Backend, Networks, Resamples, Workspace
from fastboot._checks import Seed, real_number, seed_from, whole_number
from fastboot._codes import StopFlag
from fastboot._data import Coding, Dataset, Keep, TableLike
from fastboot._display import Passage, Shown
from fastboot._docstrings import shared_parameters
from fastboot._faults import warn
from fastboot._model import Model
from fastboot._outcomes import Costs
from fastboot._parallel import Execution, batch_limit
from fastboot._text import counted
from fastboot._training import Fitted, Learner, NetworkRecipe, make_recipe, requirements
from fastboot.exceptions import EstimateWarning, InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, Rule, get_measure
from fastboot.network import Network
from fastboot.resampling import HoldOut, check_copies, make_plan
from fastboot.trainers import Assignment, Judge, breed, counts_weights, pareto_set, search_front

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 12


@dataclass(frozen=True, eq=False, repr=False)
class ParetoFront(Shown):
    """The result of `pareto_front`: networks of which none beats another in every measure on the training rows.

    They are ordered from the worst in the first measure to the best, and ``len(front)`` is their number. Choose a
    network by `training`, and judge it by `held_out`. The training figures flatter, and so do the held-out figures of
    a network that was chosen by them.

    Attributes
    ----------
    measures : tuple of str
        The measures' names, in the order of the arrays' columns.
    training : ndarray of shape (n_networks, n_measures)
        Each network's scores on the rows that the search used.
    held_out : ndarray of shape (n_networks, n_measures)
        Its scores on the rows that the search did not see; NaN where a measure is undefined.
    baseline_training : ndarray of shape (n_thresholds, n_measures)
        The training scores of one ordinary network, trained for cross-entropy or squared error. With two classes and
        a measure of decisions, there is a row for each threshold that no other beats. Otherwise there is one row.
    baseline_held_out : ndarray of shape (n_thresholds, n_measures)
        The baseline's held-out scores. If `held_out` is no better, use the ordinary network.
    n_training : int
        The number of rows that the search used.
    n_held_out : int
        The number of rows that were held out.
    seed : int
        The seed that was used. Given as `rng`, it reproduces the result.
    """

    measures: tuple[str, ...]
    training: Doubles
    held_out: Doubles
    baseline_training: Doubles
    baseline_held_out: Doubles
    n_training: int
    n_held_out: int
    seed: int
    _fitted: Fitted
    _coding: Coding

    def __len__(self) -> int:
        return len(self.training)

    def model(self, number: int) -> Model:
        """Return one network of the front, to predict with or to save.

        Parameters
        ----------
        number : int
            Its row in `training` and `held_out`, from 0.

        Returns
        -------
        Model
            The network as it was found, without retraining on the held-out rows. A classifier has `predict_proba` only
            if one of the measures judges probabilities; otherwise use `predict` or `decision_function`.
        """
        number = whole_number("number", number, high=len(self) - 1)
        one = self._fitted[number : number + 1]
        return Model(one, self._coding, one.rule, self.seed)

    def _columns(self) -> dict[str, Doubles]:
        parts = {"training": self.training, "held_out": self.held_out}
        return {f"{rows}_{name}": parts[rows][:, j] for rows in parts for j, name in enumerate(self.measures)}

    def to_frame(self) -> pd.DataFrame:
        """Return the front as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each network, with the columns ``training_<measure>`` and ``held_out_<measure>``.
        """
        import pandas as pd

        return pd.DataFrame(self._columns()).rename_axis("network")

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            The attributes by name. Each array is a list of rows, with None where a measure is undefined.
        """
        arrays = ("training", "held_out", "baseline_training", "baseline_held_out")
        return {
            "measures": list(self.measures),
            **{name: _listed(getattr(self, name)) for name in arrays},
            **{name: getattr(self, name) for name in ("n_training", "n_held_out", "seed")},
        }

    def _passages(self) -> list[Passage]:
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


@shared_parameters()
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
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    rng: Seed = 0,
) -> ParetoFront:
    """Search for the networks that trade several measures against each other best.

    A genetic search evolves the weights of many networks on a part of the rows. It returns those that no other beats in
    every measure, and scores them again on the remaining rows. The search starts from one ordinary network, at many
    thresholds if there are two classes and a measure of decisions. That network is also the result's baseline.

    Parameters
    ----------
    X, y
    measures : list of str, callable or Measure, default ("sensitivity", "specificity")
        Two or more measures, with different names.
    network : Network, optional
        The networks' shape, and the weight decay of the ordinary network. The default is ``Network()``, with 8 hidden
        units. It cannot be monotone.
    held_out : float, default 0.3
        The share of each class's rows, or of the groups, that the search does not see.
    population_size : int, default 100
        The number of networks in each generation, from 4 to 2,000. The front has at most so many.
    max_iter : int, default 100
        The number of generations.
    task, groups
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows are one case, which no split divides, or different cases. "auto" keeps them together,
        with a warning, if there are more than the coarseness of the columns explains.
    keep, costs
    positive : label, optional
        The class that sensitivity and thresholds speak of. By default it is 1, true or yes, and of other labels the
        rarer.
    sample_weight, rng

    Returns
    -------
    ParetoFront
        Each network's scores on the `training` and the `held_out` rows, and the same of the baseline. Its `model`
        method gives any one of the networks.

    Raises
    ------
    ValueError, TypeError
        For bad input, or if no network has a value for all the measures on the training rows.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean.
    EstimateWarning
        If a measure is undefined on the held-out rows for some networks.

    See Also
    --------
    fastboot.plots.pareto_front : Draw the front and the baseline.
    fastboot.trainers.Genetic : The genetic search for a single measure.

    Notes
    -----
    Training for several measures at once was proposed by Khalid (2008, section 5.1.1.3). Selection and survival follow
    NSGA-II (Deb et al. 2002). Children are bred by the crossover and mutation that the trainer `Genetic` uses.

    References
    ----------
    Deb, K., Pratap, A., Agarwal, S. and Meyarivan, T. (2002). A fast and elitist multiobjective genetic algorithm:
    NSGA-II.

    Khalid, F. (2008). Measure-based learning algorithms: an analysis of back-propagated neural networks.

    Examples
    --------
    Take the most specific network of those with a sensitivity of at least 0.8:

    >>> import numpy as np
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> linear = fb.Network(hidden=())
    >>> front = fb.experiments.pareto_front(loans.X, loans.y, network=linear, max_iter=10)
    >>> front.measures, front.n_training, front.n_held_out
    (('sensitivity', 'specificity'), 420, 180)
    >>> chosen = np.argmax(front.training[:, 0] >= 0.8)
    >>> sensitivity, specificity = front.held_out[chosen]
    >>> front.model(chosen).predict(loans.X).shape
    (600,)
    """
    seed, size = seed_from(rng), whole_number("population_size", population_size, 4, 2000)
    n_generations = whole_number("max_iter", max_iter)
    scheme = HoldOut(real_number("held_out", held_out, above=0, below=1), stratify=True)
    aims = _read_measures(measures)
    dataset = Dataset.read(
        X,
        y,
        task=task,
        groups=groups,
        costs=costs,
        positive=positive,
        sample_weight=sample_weight,
        copies=copies,
        keep=keep,
        purpose="judge",
        **requirements(X, [Learner(network or Network())], aims),
    )
    for aim in aims:
        aim.check(dataset.task.name)
    if isinstance(network, Network) and network.monotone:
        raise InputError("the search for a Pareto front cannot keep a network monotone")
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
        raise InputError(f"no network has a value for all of {', '.join(names)} on the training rows")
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
        raise InputTypeError(
            f"measures must be a list, such as ['sensitivity', 'specificity'], got {measures!r}"
        )
    aims = [get_measure(spec) for spec in measures]
    if not 2 <= len(aims) == len({aim.name for aim in aims}):
        raise InputError(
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
