"""Whether a learner's held-out score is better than it would be if the columns told nothing of the target."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._arrays import Doubles, VectorLike, VectorOrName
from fastboot._checkpoints import CheckpointLike
from fastboot._checks import Seed, seed_from, whole_number
from fastboot._choices import PERMUTATION_FOLDS
from fastboot._data import Keep, Monotone, TableLike, require_memory, warn_of_data
from fastboot._display import Passage
from fastboot._docstrings import shared_parameters
from fastboot._inference import ALPHA, LEVEL_TEXT, central_range, public_fields, warn_of_estimates
from fastboot._outcomes import Costs, Horizon
from fastboot._parallel import Execution
from fastboot._text import Interval, number, span
from fastboot._training import LearnerLike, made_monotone, warn_of_failures, warn_of_unfilled_budgets
from fastboot.assessment import GivenTable, RunDetails, run_details
from fastboot.experiments._permutation_job import PermutationJob, are_folds_listed
from fastboot.experiments._study import STUDY_PARAMETERS, Study
from fastboot.experiments._target_permutations import BETWEEN, ROWS, WITHIN, TargetPermutations
from fastboot.measures import MeasureLike
from fastboot.resampling import KFold, ResamplingLike

# Scores that differ by less than this share are taken as tied: sums in another order round differently.
_ROUNDING = 1e-12
_HOW_PERMUTED = {ROWS: "among the rows", WITHIN: "within each group", BETWEEN: "among whole groups"}


@shared_parameters(RunDetails)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PermutationTest(RunDetails):
    """The result of `permutation_test`: the out-of-fold score with the true target, and with permutations of it.

    Attributes
    ----------
    measure : str
        The measure's name.
    estimate : float
        Its held-out value with the true target.
    p_value : float
        ``(1 + n_as_good) / (1 + n_permutations)``; NaN if `estimate` is undefined.
    n_permutations : int
        The number of permutations.
    n_as_good : int
        The number of permutations that score at least as well as the true target.
    permuted : {"rows", "within", "between"}
        Whether the target was shuffled among the rows, within each group, or among whole groups.
    null_scores : ndarray of shape (n_permutations,)
        The held-out value with each shuffled target. NaN, where the measure is undefined, counts as the worst score.
    n_rows, n_groups, n_copies, left_out, task, horizon, classes, positive, learner, schemes, seed
    instruction_sets, releases, status, warnings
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
        """The range of the middle 95% of `null_scores`, as (low, high); None if all are undefined."""
        defined = self.null_scores[~np.isnan(self.null_scores)]
        return central_range(defined) if defined.size else None

    @property
    def verdict(self) -> str:
        """In plain words, whether there is evidence, at the 5% level, that the columns predict the target."""
        if math.isnan(self.p_value):
            return f"There is no test, as {self.measure} is undefined on the held-out rows."
        finding = "There is evidence" if self.p_value <= ALPHA else "There is no clear evidence"
        where = " within a group" if self.permuted == WITHIN else ""
        least = "" if self.n_as_good else ", the least that so many permutations can give"
        usual = f", and most gave {span(self.null_interval)}" if self.null_interval else ""
        return (
            f"{finding} that the columns predict the target{where}: p = {self.p_value:.2g}{least}. The out-of-fold "
            f"{self.measure} is {number(self.estimate)}. With the target permuted {_HOW_PERMUTED[self.permuted]}, "
            f"{self.n_as_good:,} of {self.n_permutations:,} runs did as well{usual}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            The attributes by name, with `null_interval` and `verdict`. `null_scores` is a list.
        """
        derived = {"null_interval": self.null_interval, "verdict": self.verdict}
        return public_fields(self) | {"null_scores": self.null_scores.tolist(), **derived}

    def _passages(self) -> list[Passage]:
        line = [self.measure, number(self.estimate), span(self.null_interval), f"{self.p_value:.2g}"]
        table = ["measure", "true target", f"{LEVEL_TEXT} of the permutations", "p"], [line]
        return [self._heading(), "" if math.isnan(self.p_value) else table, self.verdict]


def _undefined_warnings(measure: str, scores: Doubles) -> Iterator[str]:
    """`scores` are that of the true target, and then those of its permutations."""
    if math.isnan(scores[0]):
        yield f"{measure} is undefined on the held-out rows, so there is no p-value"
    elif n_undefined := np.count_nonzero(np.isnan(scores)):
        yield (
            f"{measure} is undefined for {n_undefined:,} of the {len(scores) - 1:,} permutations, which count as "
            "worse than any score"
        )


@shared_parameters(STUDY_PARAMETERS)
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
    exposure: VectorOrName | None = None,
    horizon: Horizon = None,
    groups: VectorOrName | None = None,
    copies: str = "auto",
    keep: Keep = (),
    costs: Costs = None,
    positive: Any = None,
    sample_weight: VectorOrName | None = None,
    monotone: Monotone = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> PermutationTest:
    """Test whether a learner predicts the target better than it predicts permutations of the target.

    Each shuffle gets its own stratified folds, and is cross-validated exactly as the true target is. The p-value is
    (1 + the shuffles that score at least as well) / (1 + the shuffles). It holds only if the learner and the columns
    were chosen without looking at the target. Rows in an order of time cannot be shuffled, so there is no `time`.

    Parameters
    ----------
    X, y, learner, measure
    n_permutations : int, default 1000
        The number of permutations. The least possible p-value is ``1 / (1 + n_permutations)``.
    permute : {"auto", "within", "between"}, default "auto"
        How to shuffle when there are `groups`. "within" shuffles the target inside each group. "between" also swaps
        the targets of groups of equal size, or of any groups if each has one target. "auto" is "between" if each has
        one target, and else "within".
    resampling : Scheme, scikit-learn splitter or list of (train, test) row numbers, optional
        Which rows each fit trains on and is judged on. The default is 5 stratified folds. Listed resamples keep
        their mix of targets in each shuffle: it stays within each fold or, where folds are tiny or overlap, takes them
        along. A scheme that sets the class mix or a budget of rows is refused.
    task, exposure, horizon, groups, copies, keep, costs, positive
    sample_weight
        Weights that are related to the target are shuffled with it, and others stay with their rows.
    monotone, rng, n_threads, executor, progress
    checkpoint : str, path or Checkpoint, optional
        A folder in which finished shuffles are stored, so that the same call made again, or one with more
        `n_permutations`, does only what is left.

    Returns
    -------
    PermutationTest
        Print it for a summary. It has the `p_value`, the `estimate` with the true target, and the shuffles'
        `null_scores`.

    Raises
    ------
    ValueError, TypeError
        For bad input, such as a way of shuffling that would change nothing.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    DataWarning
        If the table may not mean what it was taken to mean, or shuffling can change little.
    EstimateWarning
        If the measure is undefined for the true target or for some shuffles.
    ConvergenceWarning
        If some networks diverged.

    See Also
    --------
    fastboot.plots.null_scores : Draw the result.

    Notes
    -----
    What is tested depends on how the rows are grouped:

    ============================ ===================================== ==============================
    The rows                     What is shuffled                      Whether the columns tell
    ============================ ===================================== ==============================
    Independent                  All targets; duplicates share one     anything of the target
    Groups, each with one target The groups' targets                   anything of a group's target
    Other groups, by default     The targets within each group         the rows of one group apart
    Other groups, with "between" Those, and whole groups of equal size anything of the target
    ============================ ===================================== ==============================

    Shuffling within groups is what scikit-learn's `permutation_test_score` does. Where a group's size, or a row's
    number of duplicates, predicts its target, only those of similar size swap targets. A measure with many ties, such
    as the error rate, makes the test conservative.

    Examples
    --------
    No shuffle does as well as the true target, so the p-value is the least that 99 shuffles can give:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> linear = fb.Learner(fb.Network(hidden=()))
    >>> test = fb.experiments.permutation_test(loans.X, loans.y, linear, "auc", n_permutations=99)
    >>> test.p_value, test.null_scores.shape
    (0.01, (99,))
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    n_permutations = whole_number("n_permutations", n_permutations, 1, 2**30)
    table = GivenTable(
        X,
        y,
        task,
        groups,
        copies,
        keep,
        costs,
        positive,
        sample_weight,
        monotone=monotone,
        exposure=exposure,
        horizon=horizon,
    )
    dataset = table.read([learner], measure)
    permutations, learner = TargetPermutations(dataset, permute, seed), made_monotone(learner, monotone)
    study = Study(
        dataset, learner, measure, resampling, KFold(*PERMUTATION_FOLDS, stratify=True), seed, execution
    )
    if is_listed := are_folds_listed(study, permutations):
        permutations = TargetPermutations(dataset, permute, seed, study.plan)
    study.warnings += warn_of_data(permutations.warnings)
    job = PermutationJob(
        dataset,
        study.recipes,
        study.plan,
        seed,
        "permutations",
        permutations=permutations,
        resampling=None if is_listed else study.resampling,
        measure=study.measure,
        n_permutations=n_permutations,
    )
    warn_of_unfilled_budgets(job)
    require_memory(job.footprint.results, f"n_permutations={n_permutations:,}")
    [results] = execution.run(job)
    scores, status = results[0, "score"], results[0, "status"]
    warn_of_failures(status)
    warnings = warn_of_estimates(_undefined_warnings(study.measure.name, scores))

    merits = study.measure.merit_of(scores)
    observed, null = merits[0], merits[1:]
    n_as_good = int(np.count_nonzero((null >= observed) | np.isclose(null, observed, _ROUNDING, 0)))
    return PermutationTest(
        measure=study.measure.name,
        estimate=float(scores[0]),
        p_value=math.nan if math.isnan(observed) else (1 + n_as_good) / (1 + n_permutations),
        n_permutations=n_permutations,
        n_as_good=n_as_good,
        permuted=permutations.kind,
        null_scores=scores[1:],
        **run_details(study, learner, [status], warnings),
    )
