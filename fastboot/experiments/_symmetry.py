"""The experiment of Dupret & Koda (2000), section 3: which mix best teaches a network to see symmetry."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastboot._arrays import Array, Doubles, Flags
from fastboot._backend import Resamples
from fastboot._checkpoints import CheckpointLike, Results
from fastboot._checks import Seed, seed_from, whole_number
from fastboot._codes import Status, StopFlag
from fastboot._data import Dataset, read_dataset, require_memory
from fastboot._docstrings import shared_parameters
from fastboot._faults import warn
from fastboot._parallel import Execution, Span
from fastboot._training import Learner, Mix, Recipe, Training, make_recipe
from fastboot.exceptions import ConvergenceWarning, InputError, InputTypeError
from fastboot.experiments._symmetry_result import SymmetryResult, SymmetryRow, SymmetryRun
from fastboot.network import Network
from fastboot.resampling import Draws, Plan
from fastboot.theory import OptimalDraws, optimal_draws
from fastboot.trainers import ConjugateGradient, Trainer

MAX_BITS = 16
# The paper steps by 4 of 64 draws, and by 8 of 128.
_STEPS = 16
_TOLERATED_FAILURES = 0.02
# Of each network, two int32 counts and a flag are kept.
_KEPT_BYTES = 9


def symmetry_table(bits: int = 6) -> tuple[Doubles, Flags]:
    """Return every pattern of so many bits, and whether each reads the same backwards.

    This is the whole population of the symmetry problem of Dupret and Koda (2000).

    Parameters
    ----------
    bits : int, default 6
        The length of a pattern, from 2 to 16.

    Returns
    -------
    patterns : ndarray of shape (2 ** bits, bits)
        The patterns, as floats 0 and 1, in the order of the binary numbers.
    is_symmetric : ndarray of shape (2 ** bits,)
        True for each pattern that equals its mirror image.

    Examples
    --------
    >>> import fastboot as fb
    >>> patterns, is_symmetric = fb.experiments.symmetry_table()
    >>> patterns.shape, int(is_symmetric.sum())
    ((64, 6), 8)
    """
    bits = whole_number("bits", bits, 2, MAX_BITS)
    patterns = (np.arange(2**bits)[:, None] >> np.arange(bits)[::-1] & 1).astype(np.float64)
    return patterns, (patterns == patterns[:, ::-1]).all(axis=1)


@dataclass(eq=False)
class _ErrorCount(Training):
    """Keeps three numbers of each network, so that millions of them need little memory.

    The resamples of any `later` mixes follow those of the plan, and so can fill the SIMD lanes that it leaves idle.
    """

    later: Sequence[Plan] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.plan.n_resamples * (1 + len(self.later)), 1

    @property
    def _kept_bytes(self) -> int:
        return _KEPT_BYTES

    @property
    def settings(self) -> list[dict[str, Any]]:
        shared, learner = super().settings
        return [shared | {"keeps": "errors"}, learner]

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        fitted = self.fit(span, flag)[0]
        decisions = fitted.ensemble.outputs(self.dataset.features, stop=flag)[..., 0] > 0
        return {
            (0, "errors"): (decisions != self.dataset.targets.astype(bool)).sum(axis=1, dtype=np.int32),
            (0, "distinct"): (self._resamples(span).counts > 0).sum(axis=1, dtype=np.int32),
            (0, "converged"): fitted.ensemble.status == Status.CONVERGED,
        }

    def _draw(self, mixes: dict[int, Mix], span: Span) -> tuple[dict[int, Resamples], dict[int, Doubles]]:
        """The paper does not correct for the mix."""
        return {0: self._resamples(span)}, {0: np.zeros((len(span.numbers), 1))}

    def _resamples(self, span: Span) -> Resamples:
        plans = [self.plan, *self.later]
        mixes, numbers = np.divmod(np.arange(span.start, span.stop, dtype=np.int64), self.plan.n_resamples)
        by_mix = {mix: numbers[mixes == mix] for mix in range(mixes[0], mixes[-1] + 1)}
        counts = np.concatenate([plans[mix].counts(run[0], run[-1] + 1) for mix, run in by_mix.items()])
        return Resamples(numbers, counts, np.ones((len(counts), 2)))


def _count_errors(
    dataset: Dataset, recipe: Recipe, plans: Sequence[Plan], seed: int, execution: Execution
) -> list[Results]:
    """A checkpoint knows each mix as a job of its own. The networks are the same either way."""
    if execution.stores:
        return execution.run(*(_ErrorCount(dataset, [recipe], plan, seed) for plan in plans))
    [joined] = execution.run(_ErrorCount(dataset, [recipe], plans[0], seed, later=plans[1:]))
    by_plan = {key: array.reshape(len(plans), -1) for key, array in joined.items()}
    return [{key: array[number] for key, array in by_plan.items()} for number in range(len(plans))]


def _mixes(draws: int, natural: float) -> list[int]:
    """The numbers of symmetric draws to try."""
    steps = {round(draws * step / _STEPS) for step in range(1, _STEPS)}
    # With more bits the natural mix lies below the first step, and the optimum may too.
    steps |= {round(natural * factor) for factor in (0.5, 1, 2, 4) if natural * factor < draws / _STEPS}
    return sorted(mix for mix in steps | {round(natural)} if 0 < mix < draws)


def _row(draws: int, symmetric: int, results: Results, theory: OptimalDraws) -> SymmetryRow:
    errors = results[0, "errors"][results[0, "converged"]]
    return SymmetryRow(
        draws,
        symmetric,
        mean_errors=float(errors.mean()) if len(errors) else np.nan,
        sd_errors=float(errors.std(ddof=1)) if len(errors) > 1 else np.nan,
        mean_distinct=float(results[0, "distinct"].mean()),
        unconverged=len(results[0, "errors"]) - len(errors),
        predicted_errors=float(theory.total_cost[symmetric]),
        predicted_distinct=float(theory.distinct[symmetric].sum()),
    )


def _run(draws: int, natural: float, counts: Array, results: dict[Any, Results]) -> SymmetryRun:
    """`results` are by (draws, symmetric draws), and `counts` are the patterns of each class."""
    theory = optimal_draws(counts, draws)
    rows = tuple(_row(draws, mix, results[draws, mix], theory) for mix in _mixes(draws, natural))
    fitted = [row for row in rows if not np.isnan(row.mean_errors)]
    best = min(fitted, key=lambda row: row.mean_errors).symmetric if fitted else None
    return SymmetryRun(draws, natural, best, theory.best, rows)


def _read_draws(draws: Any) -> list[int]:
    sizes = [whole_number("draws", size, 2, 10**7) for size in (draws if np.ndim(draws) else [draws])]
    if not sizes:
        raise InputError(f"draws must give at least one number, got {draws!r}")
    return list(dict.fromkeys(sizes))


@shared_parameters()
def symmetry(
    draws: int | Sequence[int] | None = None,
    *,
    n_resamples: int = 100,
    bits: int = 6,
    hidden: int | tuple[int, ...] = 6,
    trainer: Trainer | None = None,
    rng: Seed = 0,
    n_threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    checkpoint: CheckpointLike = None,
) -> SymmetryResult:
    """Repeat Dupret and Koda's experiment on which class mix best teaches a network to see symmetry.

    Networks learn to tell the 8 symmetric patterns of 6 bits from the 56 others. Each gets 64 or 128 patterns, drawn
    with replacement to a set mix of the two classes. It must fit them all, and is then tested on all 64. The paper
    (section 3) finds the fewest errors above the natural mix, and below equal classes.

    Parameters
    ----------
    draws : int or sequence of int, optional
        The number of patterns drawn for each network. Several numbers give a run each. The default is the paper's two
        runs: as many as there are patterns, and twice that.
    n_resamples : int, default 100
        The number of networks to train at each mix.
    bits : int, default 6
        The length of a pattern, from 2 to 16.
    hidden : int or tuple of int, default 6
        The number of tanh units in each hidden layer.
    trainer : ConjugateGradient, LBFGS, Backprop or NoiseReaction, optional
        The training algorithm, from `fastboot.trainers`; by default ``ConjugateGradient()``. Its `must_fit` is turned
        on.
    rng, n_threads, executor, progress, checkpoint

    Returns
    -------
    SymmetryResult
        Print it for a table of each run. Its `to_frame` has the errors at each mix, and those that the theory
        predicts.

    Raises
    ------
    ValueError, TypeError
        For bad input, before any training where that is possible.
    ShardFinished
        When `checkpoint` names a shard and that shard is done.

    Warns
    -----
    ConvergenceWarning
        If over 2% of the networks did not fit their own sample, since leaving them out favours easy samples.

    See Also
    --------
    symmetry_table : The patterns and their classes.
    fastboot.theory.optimal_draws : The theory's prediction.
    fastboot.plots.symmetry_errors : Draw the errors at each mix.
    fastboot.plots.symmetry_distinct : Draw the number of distinct patterns at each mix.

    Notes
    -----
    The number of symmetric draws goes up in steps of a sixteenth of `draws`. The natural mix is always tried, and so
    are half, twice and four times it where they lie below the first step.

    A network has no weight decay, and its decisions are not corrected for the mix. It is trained for cross-entropy
    until its summed loss is under 0.3, which no misclassified pattern allows. One that ends with a drawn pattern still
    wrong starts again, up to the trainer's `max_restarts` times (20 by default). If it still fails, it is counted as
    unconverged and left out.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Examples
    --------
    Equal classes do worse than a mix a little above the natural one:

    >>> import fastboot as fb
    >>> result = fb.experiments.symmetry(64, n_resamples=100)
    >>> run = result.runs[0]
    >>> run.natural, run.predicted_best
    (8.0, 12)
    >>> errors = {row.symmetric: row.mean_errors for row in run.rows}
    >>> errors[12] < errors[32]
    True
    """
    seed, execution = seed_from(rng), Execution(n_threads, executor, progress, checkpoint)
    dataset = read_dataset(*symmetry_table(bits))
    class_counts = dataset.rows.class_counts
    sizes = _read_draws((dataset.n_rows, 2 * dataset.n_rows) if draws is None else draws)
    n_resamples = whole_number("n_resamples", n_resamples, 1)
    given: Any = trainer or ConjugateGradient()
    if "must_fit" not in getattr(given, "__dict__", ()):
        raise InputTypeError(f"trainer must be one that has the setting must_fit, got {trainer!r}")
    network = Network(hidden, decay=0)  # type: ignore[arg-type]
    learner = Learner(network, dataclasses.replace(given, must_fit=True), decision="uncorrected")
    recipe = make_recipe(learner, dataset)

    natural = {size: size * int(class_counts[1]) / dataset.n_rows for size in sizes}
    settings = [(size, mix) for size in sizes for mix in _mixes(size, natural[size])]
    plans = [
        Draws.of(dataset.targets, [size - mix, mix], n_resamples, replace=True, seed=seed, changes_mix=True)
        for size, mix in settings
    ]
    n_networks = n_resamples * len(plans)
    require_memory(_KEPT_BYTES * n_networks, f"n_resamples={n_resamples:,}")
    results = dict(zip(settings, _count_errors(dataset, recipe, plans, seed, execution), strict=True))

    runs = tuple(_run(size, natural[size], class_counts, results) for size in sizes)
    n_failed = sum(row.unconverged for run in runs for row in run.rows)
    if n_failed > _TOLERATED_FAILURES * n_resamples * len(plans):
        warn(
            f"{n_failed} of {n_networks} networks did not fit their own sample and are left out, which favours easy "
            "samples; try more hidden units or iterations",
            ConvergenceWarning,
        )
    return SymmetryResult(
        bits=int(bits),
        hidden=network.hidden,
        trainer=type(given).__name__,
        n_resamples=n_resamples,
        seed=seed,
        instruction_sets=execution.instruction_sets,
        runs=runs,
        releases=execution.releases,
    )
