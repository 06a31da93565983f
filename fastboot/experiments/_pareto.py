"""Training for several measures at once (Khalid 2008, section 5.1.1.3)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Counts, Doubles, VectorLike, VectorOrName, Weights
from fastboot._backend import Backend, Networks, Resamples, Workspace
from fastboot._checks import Seed, real_number, seed_from, whole_number
from fastboot._codes import StopFlag
from fastboot._data import Coding, Dataset, Keep, TableLike
from fastboot._display import Passage, Shown
from fastboot._docstrings import shared_parameters
from fastboot._families import NetworkEnsemble, NetworkFamily
from fastboot._inference import public_fields, warn_of_estimates
from fastboot._model import Model
from fastboot._outcomes import Costs, Horizon
from fastboot._parallel import Execution, batch_limit
from fastboot._text import counted
from fastboot._training import Blend, Fitted, Learner
from fastboot.assessment import GivenTable
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, Rule, get_measure
from fastboot.network import Network
from fastboot.resampling import HoldOut, make_plan, warn_of_duplicates
from fastboot.trainers import Assignment, Evaluator, breed, counts_weights, pareto_set, search_front

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 12


@dataclass(frozen=True, eq=False, repr=False)
class ParetoFront(Shown):
    """The result of `pareto_front`: networks of which none beats another in every measure on the training rows.

    They are ordered from the worst in the first measure to the best, and ``len(front)`` is their number. Choose a
    network by `training`, and judge it by `held_out`. The training figures are optimistic, and so are the held-out
    figures of a network that was chosen by them.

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
        network = self._fitted[number : number + 1]
        return Model(Blend.single(network), self._coding, network.rule, self.seed)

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
        fields = public_fields(self)
        arrays = {name: _listed(value) for name, value in fields.items() if isinstance(value, np.ndarray)}
        return fields | arrays | {"measures": list(self.measures)}

    def _passages(self) -> list[Passage]:
        shown = np.unique(np.linspace(0, len(self) - 1, _ROWS_SHOWN).round().astype(int))
        columns = self._columns()
        rows = [[str(number), *(f"{values[number]:z.4g}" for values in columns.values())] for number in shown]
        some = f" ({len(shown)} shown)" if len(shown) < len(self) else ""
        heading = (
            f"Pareto front of {counted(len(self), 'network')}{some}, found on {self.n_training} rows and scored "
            f"again on {self.n_held_out} held-out rows"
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
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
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
    task, exposure, horizon, groups
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows are one case, which no split divides, or different cases. "auto" keeps them together,
        with a warning, if there are more than chance would give among the columns' few values.
    keep, costs, positive, sample_weight, rng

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
    seed, population_size = seed_from(rng), whole_number("population_size", population_size, 4, 2000)
    n_generations = whole_number("max_iter", max_iter)
    scheme = HoldOut(real_number("held_out", held_out, above=0, below=1), stratify=True)
    criteria, network = _read_measures(measures), network or Network()
    table = GivenTable(
        X, y, task, groups, copies, keep, costs, positive, sample_weight, exposure=exposure, horizon=horizon
    )
    dataset = table.read([Learner(network)], criteria)
    for criterion in criteria:
        criterion.check(dataset.outcome.task)
    if network.monotone:
        raise InputError("the search for a Pareto front cannot keep a network monotone")
    family = NetworkFamily.of(network, "auto", None, dataset)
    is_probabilistic = any(criterion.needs & {"probabilities", "values"} for criterion in criteria)
    rule = Rule.plain(dataset.outcome, is_probabilistic)
    plan = make_plan(scheme, dataset, seed)
    warn_of_duplicates(dataset.rows, [plan])
    drawn = plan.counts(0, 1)

    def work(start: int, stop: int, flag: StopFlag) -> list[Fitted]:
        resample = Resamples(np.zeros(1, np.int64), drawn, np.ones((1, len(dataset.outcome.classes))))
        workspace = Workspace(Backend(dataset, seed, flag, network.inputs), resample)
        populations = _search(workspace, family, rule, criteria, population_size, n_generations)
        return [_fitted(workspace.networks(network, population), rule) for population in populations]

    [(_, _, (front, baseline))] = Execution().each_batch(work, 1, 1)
    names = tuple(criterion.name for criterion in criteria)
    if not len(front):
        raise InputError(f"no network has a value for all of {', '.join(names)} on the training rows")
    result = ParetoFront(
        measures=names,
        training=_scores(front, dataset, criteria, drawn),
        held_out=_scores(front, dataset, criteria, 1 - drawn),
        baseline_training=_scores(baseline, dataset, criteria, drawn),
        baseline_held_out=_scores(baseline, dataset, criteria, 1 - drawn),
        n_training=int(drawn.sum()),
        n_held_out=dataset.n_rows - int(drawn.sum()),
        seed=seed,
        _fitted=front,
        _coding=dataset.coding,
    )
    if count := np.count_nonzero(np.isnan(result.held_out).any(axis=1)):
        message = f"a measure is undefined on the held-out rows for {count} of {len(front)} networks"
        warn_of_estimates([message])
    return result


def _read_measures(specs: Sequence[MeasureLike]) -> list[Measure]:
    if isinstance(specs, str) or not isinstance(specs, Sequence):
        raise InputTypeError(
            f"measures must be a list, such as ['sensitivity', 'specificity'], got {specs!r}"
        )
    measures = [get_measure(spec) for spec in specs]
    names = [measure.name for measure in measures]
    if not 2 <= len(names) == len(set(names)):
        raise InputError(f"measures must be two or more with different names, got {names}")
    return measures


def _search(
    workspace: Workspace, family: NetworkFamily, rule: Rule, measures: list[Measure], size: int, max_iter: int
) -> tuple[Weights, Weights]:
    """Return the weights of the front's networks, and of the baseline's."""
    ordinary = family.trainer._train(workspace, Assignment(family.network, family.objective)).weights[None]
    judge = Evaluator(workspace, family.network, rule.probabilistic)
    rng, mask = workspace.generator(), workspace.mask(family.network)

    def merits(population: Weights) -> Doubles:
        """(n_networks, n_measures), where higher is better and undefined is the worst."""
        batches = map(judge.predictions, judge.parts(population))
        values = [np.column_stack([measure.merit(batch) for measure in measures]) for batch in batches]
        return np.fmax(np.vstack(values), -np.inf)

    def children(ranked: Weights) -> Weights:
        return breed(rng, ranked, size, judge.layout, 1.0, any(map(counts_weights, measures))) * mask

    decision = rule.outcome.class_decision
    has_threshold = decision and decision.is_binary and any(measure.uses_decisions for measure in measures)
    initial = _at_thresholds(judge, ordinary, size) if has_threshold else ordinary
    return search_front(initial, merits, children, size, max_iter), initial[pareto_set(merits(initial))]


def _at_thresholds(judge: Evaluator, network: Weights, size: int) -> Weights:
    """The network (1, n_weights), and the same with its output bias moved to each of up to `size` thresholds.

    The thresholds are quantiles of the logits with both classes weighted equally, so that they skip no rare class.
    """
    logits = judge.predictions(network)._log_scores[0, :, 0]
    distinct = np.unique(logits)
    cuts = np.concatenate([distinct[:1] - 1, (distinct[:-1] + distinct[1:]) / 2, distinct[-1:] + 1])
    shares = judge.weights / np.bincount(judge.y, judge.weights)[judge.y]
    mass = np.cumsum(np.bincount(np.searchsorted(cuts, logits), shares))
    cuts = cuts[np.unique(np.searchsorted(mass, np.linspace(0, mass[-1], size)))]
    networks = np.repeat(network, len(cuts) + 1, axis=0)
    networks[1:, -1] -= cuts
    return networks


def _fitted(networks: Networks, rule: Rule) -> Fitted:
    """Each network gets its own row of the transform and the rule, so that it can be taken by itself."""
    first = np.zeros(len(networks.weights), int)
    return Fitted(NetworkEnsemble.around(replace(networks, transform=networks.transform[first])), rule[first])


def _scores(fitted: Fitted, dataset: Dataset, measures: list[Measure], rows: Counts) -> Doubles:
    """(n_networks, n_measures) on the rows that have a count."""
    scores = np.empty((len(fitted), len(measures)))
    step = batch_limit(dataset.n_rows * dataset.outcome.n_outputs)
    for start in range(0, len(fitted), step):
        predictions = fitted[start : start + step].predictions(dataset, rows)
        scores[start : start + step] = np.column_stack([measure(predictions) for measure in measures])
    return scores
