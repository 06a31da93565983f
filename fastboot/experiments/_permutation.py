"""Whether a learner's held-out score is better than it would be if the columns told nothing of the target."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from fastboot._checks import Seed, seed_from, whole_number
from fastboot._codes import StopFlag, poll
from fastboot._data import Costs, Dataset, Doubles, Monotone, TableLike, VectorLike, require_memory, said
from fastboot._display import Block
from fastboot._faults import warn
from fastboot._parallel import Execution, Span, batches
from fastboot._storage import CheckpointLike, Results
from fastboot._text import Interval, number, span
from fastboot.assessment import Facts, Setup, facts_of, held_out_score, public_fields
from fastboot.engine import Fitted, LearnerLike, Training, made_monotone, warn_of_failures, warn_of_unmet
from fastboot.exceptions import EstimateWarning
from fastboot.experiments._labellings import BETWEEN, ROWS, WITHIN, Labellings
from fastboot.experiments._study import Study
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import KFold, ResamplingLike, Scheme, make_plan

PERMUTATION_FOLDS = KFold(5, stratify=True)
# Scores that differ by less than this share are taken as tied: sums in another order round differently.
_ROUNDING = 1e-12
_LEVEL = 0.05
_FILLS_OF_LANES = 2
_LISTED = (
    "listed resamples cannot be drawn anew for each shuffle. If they were stratified on the target, the p-value is too "
    "small; give the scheme or the splitter itself"
)
_SHUFFLED = {ROWS: "among the rows", WITHIN: "within each group", BETWEEN: "among whole groups"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PermutationTest(Facts):
    """What `permutation_test` returns.

    Attributes
    ----------
    p_value : float
        (1 + the shuffles that score at least as well) / (1 + `n_permutations`).
    measure : str
        The measure's name.
    estimate : float
        Its held-out value with the true target.
    null_scores : ndarray of shape (n_permutations,)
        The same with each shuffled target. NaN, where the measure is undefined, counts as the worst score.
    n_permutations, n_as_good : int
        The shuffles, and those that score at least as well as the true target.
    permuted : {"rows", "within", "between"}
        Whether the target was shuffled among the rows, within each group, or among whole groups.
    n_rows, n_groups, n_copies, task, classes, positive, learner, schemes, seed, status, warnings
        What was tested and how; `status` counts the ways in which the fits ended.
    instruction_sets, releases : tuple of str
        Those that did the work.
    """

    measure: str
    estimate: float
    p_value: float
    n_permutations: int
    n_as_good: int
    permuted: str
    null_scores: Doubles

    @property
    def null_interval(self) -> Interval | None:
        """The range of the middle 95% of `null_scores`."""
        defined = self.null_scores[~np.isnan(self.null_scores)]
        if not defined.size:
            return None
        low, high = np.quantile(defined, [0.025, 0.975], method="nearest").tolist()
        return low, high

    @property
    def verdict(self) -> str:
        """The result in a few sentences."""
        if math.isnan(self.p_value):
            return f"There is no test, as {self.measure} is undefined on the held-out rows."
        found = "There is evidence" if self.p_value <= _LEVEL else "There is no clear evidence"
        where = " within a group" * (self.permuted == WITHIN)
        least = ", the least that so many shuffles can give" * (not self.n_as_good)
        usual = f", and most gave {span(self.null_interval)}" if self.null_interval else ""
        return (
            f"{found} that the columns predict the target{where}: p = {self.p_value:.2g}{least}. The held-out "
            f"{self.measure} is {number(self.estimate)}. With the target shuffled {_SHUFFLED[self.permuted]}, "
            f"{self.n_as_good:,} of {self.n_permutations:,} runs did as well{usual}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes by name, with `null_interval` and `verdict`."""
        derived = {"null_interval": self.null_interval, "verdict": self.verdict}
        return public_fields(self) | {"null_scores": self.null_scores.tolist(), **derived}

    def _blocks(self) -> list[Block]:
        line = [self.measure, number(self.estimate), span(self.null_interval), f"{self.p_value:.2g}"]
        table = ["measure", "true target", "95% of the shuffles", "p"], [line]
        return [self._heading(), "" if math.isnan(self.p_value) else table, self.verdict]


class _Few(Training):
    """One labelling's fits. They share their vectors with no others, so a few are faster one at a time."""

    @property
    def _is_alone(self) -> bool:
        return self.plan.n_resamples < _FILLS_OF_LANES * self.grain


@dataclass(eq=False)
class _Relabelled(Training):
    """Its resamples are labellings. Of each it keeps only the held-out score, and how the fits ended.

    `resampling` is applied anew to each labelling, or None where the `plan` was listed. Folds that were stratified
    on the true labels alone would favour those.
    """

    labellings: Labellings = field(kw_only=True)
    resampling: Any = field(kw_only=True)
    measure: Measure = field(kw_only=True)
    n_labellings: int = field(kw_only=True)

    def __post_init__(self) -> None:
        # Another library's splitter is given X as the user gave it.
        if isinstance(self.resampling, Scheme | None):
            super().__post_init__()

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_labellings, 1

    @property
    def grain(self) -> int:
        return 1

    @property
    def _kept_bytes(self) -> int:
        return 8 + self.plan.n_resamples

    @property
    def settings(self) -> list[dict[str, Any]]:
        shared, learner = super().settings
        own = {"keeps": "scores", "permuted": self.labellings.kind, "n_resamples": self.n_labellings}
        own |= {
            "resampling.n_resamples": self.plan.n_resamples,
            "resampling.scheme": type(self.resampling).__name__,
        }
        return [shared | own, learner | {"measure": self.measure}]

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        scores, statuses = zip(*(self._one(number, flag) for number in span.numbers), strict=True)
        return {(0, "score"): np.array(scores), (0, "status"): np.array(statuses)}

    def _one(self, number: int, flag: StopFlag) -> tuple[float, Any]:
        poll(flag)
        dataset = self.labellings.applied(self.dataset, number)
        # A copy, since a splitter may hold a generator that it advances.
        plan = (
            self.plan
            if self.resampling is None
            else make_plan(copy.deepcopy(self.resampling), dataset, self.seed)
        )
        job = _Few(dataset, self.recipes, plan, self.seed)
        ranges = batches(plan.n_resamples, job.batch_limit, 1)
        fitted = reduce(Fitted.followed_by, (job.fit(Span(0, *ends, (0,)), flag)[0] for ends in ranges))
        setup = Setup(dataset, (self.measure,), None, self.seed, Execution(1, flag=flag))
        return held_out_score(setup, fitted, plan), fitted.ensemble.status


def _cautions(result: PermutationTest) -> Iterator[str]:
    if math.isnan(result.estimate):
        yield f"{result.measure} is undefined on the held-out rows, so there is no p-value"
    elif n_undefined := int(np.isnan(result.null_scores).sum()):
        yield (
            f"{result.measure} is undefined for {n_undefined:,} of the {result.n_permutations:,} shuffles, which count "
            "as worse than any score"
        )


def permutation_test(
    X: TableLike,
    y: VectorLike,
    learner: LearnerLike = None,
    measure: MeasureLike | None = None,
    *,
    n_permutations: int = 1000,
    permute: str = "auto",
    resampling: ResamplingLike | None = None,
    task: str = "auto",
    groups: VectorLike | None = None,
    copies: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorLike | None = None,
    monotone: Monotone = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> PermutationTest:
    """Test whether the learner predicts the target better than it predicts shuffles of the target.

    Each shuffle is resampled, trained on and scored exactly as the true target is. The p-value holds only for a
    learner that was chosen without looking at the target.

    Parameters
    ----------
    X : data frame or array of shape (n_rows, n_columns)
        Numeric, categorical and missing cells.
    y : array of shape (n_rows,)
        Labels or values.
    learner : Learner or scikit-learn estimator, optional
        By default `Learner()`.
    measure : str, Measure or callable, optional
        By default "auc", "cost" if there are costs, and "r2" for a quantity.
    n_permutations : int, default 1000
        The number of shuffles. The least possible p-value is 1 / (1 + n_permutations).
    permute : {"auto", "within", "between"}, default "auto"
        With `groups`: "within" shuffles the target inside each group. "between" also swaps the targets of groups
        of equal size, and of any groups if each has one target. "auto" is "between" in that case, and else "within".
    resampling : Scheme, scikit-learn splitter or list, optional
        By default five stratified folds.
    task : {"auto", "classification", "regression"}, default "auto"
        Whether `y` holds classes or a quantity.
    groups : array of shape (n_rows,), optional
        Names of groups, such as subjects, that no split may divide.
    copies : {"auto", "together", "apart"}, default "auto"
        Whether identical rows count as one case. "auto" does so where coarse columns do not explain them.
    costs : mapping or matrix, optional
        `{label: cost of misclassifying it}`, or a matrix with true classes as rows.
    positive : label, optional
        The positive class; by default the rarer of two.
    sample_weight : array of shape (n_rows,), optional
        How much each row counts. Weights that are related to the target are shuffled with it.
    monotone : mapping, optional
        `{column: 1 or -1}` for effects that may only rise, or only fall.
    rng : int, Generator or None, default 0
        The seed; None takes a fresh one.
    n_threads : int, optional
        By default, all that this process may use. It never changes a result.
    executor : concurrent.futures.Executor, optional
        Workers to train and score on, such as MPI's or Dask's.
    progress : bool, default False
        Whether to show progress on stderr.
    checkpoint : path or Checkpoint, optional
        Where finished shuffles are kept, so that a stopped, sharded or longer test does only the rest.

    Returns
    -------
    PermutationTest
        With `p_value`, `estimate`, `null_scores` and a `verdict`.

    Examples
    --------
    >>> import fastboot as fb
    >>> table = fb.tables.example_table(300)
    >>> linear = fb.Learner(fb.Network(hidden=()))
    >>> fb.experiments.permutation_test(table.X, table.y, linear, "auc", n_permutations=99).p_value
    0.01
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    n_permutations = whole_number("n_permutations", n_permutations, 1, 2**30)
    problem: dict[str, Any] = {"task": task, "groups": groups, "costs": costs, "positive": positive}
    dataset = Dataset.read(X, y, sample_weight=sample_weight, copies=copies, **problem)
    labellings, learner = Labellings.of(dataset, permute, seed), made_monotone(learner, monotone)
    study = Study.read(dataset, learner, measure, resampling, PERMUTATION_FOLDS, seed, execution)
    is_listed = not hasattr(study.resampling, "split")
    remarks = study.remarks + said([*labellings.remarks, *[_LISTED] * is_listed])
    job = _Relabelled(
        dataset,
        [study.recipe],
        study.plan,
        seed,
        "labellings",
        labellings=labellings,
        resampling=None if is_listed else study.resampling,
        measure=study.measure,
        n_labellings=1 + n_permutations,
    )
    warn_of_unmet(job)
    require_memory(job.footprint.results, f"n_permutations={n_permutations:,}")
    [results] = execution.run(job)
    scores, status = results[0, "score"], results[0, "status"]
    warn_of_failures(status)

    merits = study.measure.merit_of(scores)
    true = merits[0]
    n_as_good = int(np.count_nonzero((merits[1:] >= true) | np.isclose(merits[1:], true, _ROUNDING, 0)))
    result = PermutationTest(
        measure=study.measure.name,
        estimate=float(scores[0]),
        p_value=math.nan if math.isnan(true) else (1 + n_as_good) / (1 + n_permutations),
        n_permutations=n_permutations,
        n_as_good=n_as_good,
        permuted=labellings.kind,
        null_scores=scores[1:],
        warnings=remarks,
        **facts_of(study.setup, learner, study.schemes, [status]),
    )
    for text in (cautions := tuple(_cautions(result))):
        warn(text, EstimateWarning)
    return replace(result, warnings=remarks + cautions)
