from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Counts, Doubles, Flags, Indices, VectorLike, VectorOrName, row_weights
from fastboot._checks import choice
from fastboot._codes import Status, StopFlag
from fastboot._data import (
    Coding,
    Dataset,
    Features,
    Fingerprint,
    NamedColumns,
    Rows,
    TableLike,
    aligned,
    exposure_of,
    require_memory,
    with_censoring_strata,
)
from fastboot._files import PathLike
from fastboot._model.predictor import Predictor
from fastboot._outcomes import read_exposure
from fastboot._parallel import Execution, batch_limit, batches
from fastboot._primitives import ranking
from fastboot._storage import FITS_FORMAT, StoredFits
from fastboot._training import Blend, Fitted
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.resampling import Plan, ResampleMatrix, SelectedResamples

ROWS = ("all", "drawn", "held_out")


def row_counts(plan: Plan, rows: str, start: int, stop: int, n_rows: int) -> Counts:
    """How often each row counts in a score on `rows`: (stop - start, n_rows), or (1, n_rows) for "all"."""
    if rows == "all":
        return np.ones((1, n_rows), dtype=np.int32)
    return (
        plan.counts(start, stop)
        if rows == "drawn"
        else plan.held_out(start, stop).astype(np.int32, order="C")
    )


def fit_scores(
    fitted: Fitted, dataset: Dataset, plan: Plan, measure: Measure, rows: str, execution: Execution
) -> Doubles:
    """(n,) each fit's own score on its `rows`, which is one of `ROWS`."""

    def work(start: int, stop: int, flag: StopFlag) -> Doubles:
        counts = row_counts(plan, rows, start, stop, dataset.n_rows)
        return measure(fitted[start:stop].predictions(dataset, counts, flag))

    return execution.gather(work, len(fitted), batch_limit(dataset.n_rows * dataset.outcome.n_outputs))


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Predictor):
    """One fitted network for each resample, as `fit_networks` returns them.

    Every result is an array whose first axis runs over the networks, and ``len(fits)`` is their number. If the learner
    was a scikit-learn estimator, its fitted copies take the place of the networks.

    It is indexed as an array is. ``fits[10:20]``, ``fits[[3, 5]]`` and ``fits[fits.converged]`` are `Fits` too, in
    which each network keeps its own resample. So is ``fits[3]``, with one network.

    Attributes
    ----------
    seed : int
        The seed of the resamples and of training. Give it as `rng` to repeat them.

    See Also
    --------
    fastboot.fit_networks : Make them.
    fastboot.load : Read them from a file.
    fastboot.Model : One predictor, which averages its fits.

    Notes
    -----
    Take the resamples from the fits themselves, as `held_out` or `split`. A scheme's own `split` and `indices` start
    from seed 0 unless you give them `rng`, and so may give other resamples. They warn of that only if this process made
    the fits and still holds them.

    Examples
    --------
    Find the three networks that do worst on their own held-out rows:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> fits = fb.fit_networks(loans.X, loans.y, resampling=fb.resampling.Bootstrap(10), rng=7)
    >>> aucs = fits.score("auc", loans.X, loans.y)
    >>> worst = fits[aucs.argsort()[:3]]
    >>> len(worst), worst.held_out.shape
    (3, (3, 300))
    >>> worst.predict(loans.X).shape
    (3, 300)
    """

    _fitted: Fitted
    _coding: Coding
    _plan: Plan
    _execution: Execution
    seed: int
    _fingerprint: Fingerprint

    def __post_init__(self) -> None:
        object.__setattr__(self, "_blend", Blend.single(self._fitted))

    def __len__(self) -> int:
        return len(self._fitted)

    def __getitem__(self, which: int | slice | Sequence[int] | Array) -> Fits:
        if not isinstance(which, slice) and np.size(which) and np.asarray(which).dtype.kind not in "biu":
            raise InputTypeError(f"Fits are indexed by whole numbers, a slice or a mask, got {which!r:.60}")
        numbers = np.atleast_1d(np.arange(len(self))[which])
        if numbers.ndim > 1 or not numbers.size:
            raise IndexError(
                f"{which!r:.60} picks no network of the {len(self):,}, or has more than one axis"
            )
        return replace(self, _fitted=self._fitted[numbers], _plan=SelectedResamples.of(self._plan, numbers))

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{count} {status}" for status, count in Counter(self.status.tolist()).most_common()
        )
        return f"<Fits: {len(self)} for {self.task} ({counts})>"

    @property
    def instruction_sets(self) -> tuple[str, ...]:
        """The names of the processor instruction sets that the networks were trained on, such as ``("avx2",)``.

        Instruction sets round differently, so with more than one, no rerun will repeat the fits bit for bit.
        """
        return self._execution.instruction_sets

    @property
    def releases(self) -> tuple[str, ...]:
        """The version of this fastboot, and of any other that trained some of the networks, as a tuple."""
        return self._execution.releases

    @property
    def held_out(self) -> Flags:
        """Whether each row was held out from each network, as a boolean array of shape (n_networks, n_rows).

        These are the rows that judge the network. A row may be neither drawn nor held out, as the validation part of
        `resampling.HoldOut` is.
        """
        require_memory(len(self) * self._plan.n_rows, f"the held-out rows of {len(self):,} resamples")

        def work(start: int, stop: int, flag: StopFlag) -> Flags:
            return self._plan.held_out(start, stop)

        return self._execution.gather(work, len(self), batch_limit(self._plan.n_rows))

    def split(self) -> Iterator[tuple[Indices, Indices]]:
        """Yield the rows that each network was trained on, and those that were held out from it.

        ``list(fits.split())`` gives a scikit-learn estimator the same resamples as its `cv`.

        Yields
        ------
        drawn, held_out : ndarray of int
            Row numbers in order. A row that was drawn twice comes twice.
        """
        return self._plan.split()

    @property
    def status(self) -> NDArray[np.str_]:
        """How each network's training ended, as an array of text of shape (n_networks,).

        "converged"
            Three iterations in a row changed the loss by less than the share `tol` of it, or no step could lower it.
            With `must_fit`, every training row is classified correctly. A genetic search ran out of `patience`.
        "max_iter"
            It ran out of iterations. This is common and often harmless, so it gives no warning.
        "stopped_early"
            Early stopping ended it, or kept the weights of an earlier iteration.
        "not_fitted"
            With `must_fit`, it still misclassifies a training row after all restarts.
        "diverged"
            Its loss is not finite or, unless the trainer is `AdamW`, ended above both 10 and ten times its start. Its
            weights and predictions are NaN, or masked.

        A scikit-learn estimator has "max_iter" if any part of it used up its `max_iter` or has a false `converged_`.
        The rounds of boosting do not count, nor do the settings that a search dropped. Otherwise it has "converged",
        and any other trouble shows only in the estimator's own warnings.
        """
        return np.array([status.name.lower() for status in Status])[self._fitted.ensemble.status]

    @property
    def converged(self) -> Flags:
        """Whether each network's `status` is "converged", as a boolean array of shape (n_networks,)."""
        return np.equal(self._fitted.ensemble.status, Status.CONVERGED)

    @property
    def n_iter(self) -> NDArray[np.int32]:
        """Each network's number of iterations since its last restart, as an array of shape (n_networks,).

        With early stopping, it is the iteration whose weights were kept.
        """
        return self._networks.n_iter

    @property
    def loss(self) -> Doubles:
        """Each network's final training loss, as an array of shape (n_networks,).

        It is ``mean objective + decay / (2 n) * sum of squared weights``, where n is the number of rows drawn, each
        times its `sample_weight`. Where the objective is a measure, it is that measure on the training rows, signed so
        that lower is better. For `AdamW` it is a running average of the batches' objective, without the decay.
        """
        return self._networks.loss

    def predict(self, X: TableLike, *, exposure: VectorOrName | float | None = None) -> Array:
        """Return each network's decided class, or predicted value, for each row.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The rows, with the columns of training.
        exposure : str or array of shape (n_rows,), optional
            For a count or an amount. The default is the column of `X` that gave it in training.

        Returns
        -------
        ndarray of shape (n_networks, n_rows)
            Labels or values. For a network that diverged, the labels are masked and the values are NaN.
        """
        if not self._fitted.outcome.decision:
            exposure, rates = (
                exposure_of(X, exposure, self._coding, self._fitted.outcome),
                self._predictions(X),
            )
            return rates if exposure is None else rates * read_exposure(exposure, rates.shape[1])
        decisions = self._predictions(X, decide=True)
        labels = self.classes[decisions]
        return np.ma.masked_array(labels, decisions < 0) if (decisions < 0).any() else labels

    def predict_proba(self, X: TableLike) -> Doubles:
        """Return each network's class probabilities for each row, corrected for the class mix of training.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The rows, with the columns of training.

        Returns
        -------
        ndarray of shape (n_networks, n_rows, n_classes)
            In the order of `classes`. They are NaN for a network that diverged.

        Raises
        ------
        ValueError
            For regression, or if the learner's scores only rank the rows, as when it was trained for AUC.
        """
        self._require_probabilities()
        return self._predictions(X)

    def score(
        self,
        measure: MeasureLike,
        X: TableLike,
        y: VectorLike,
        rows: str = "held_out",
        *,
        sample_weight: VectorOrName | None = None,
        exposure: VectorOrName | None = None,
    ) -> Doubles:
        """Return each network's own value of a measure.

        Parameters
        ----------
        measure : str, callable or Measure
            Such as "auc", "f1" or a function ``f(y_true, y_score)``.
        X : data frame or array of shape (n_rows, n_columns)
            The rows of training in their order, or with ``rows="all"`` any rows.
        y : array of shape (n_rows,)
            Their labels or values.
        rows : {"held_out", "drawn", "all"}, default "held_out"
            Which of them judge each network: those held out from it, those that it was trained on, or all. A row that
            was drawn twice counts twice among the drawn ones.
        sample_weight : array of shape (n_rows,) or str, optional
            How much each row counts. The weights of training are not kept, so give them again. A str names that column
            of `X`.
        exposure : str or array of shape (n_rows,), optional
            For a count or an amount. The default is the column of `X` that gave it in training.

        Returns
        -------
        ndarray of shape (n_networks,)
            NaN for a network that diverged, or on whose rows the measure is undefined. Their spread is no interval
            for the learner's score; `assess` gives one.

        Raises
        ------
        ValueError
            If `rows` is not "all", and the rows are not those of training, in their order.
        """
        scorer, outcome = get_measure(measure), self._fitted.outcome
        scorer.check(outcome.task, probabilistic=self._fitted.rule.probabilistic)
        vectors = NamedColumns(X, y=y, sample_weight=sample_weight).vectors
        features, targets = self._read(X, vectors["y"], rows, exposure)
        weights = row_weights(vectors["sample_weight"], len(features)) * outcome.is_informative(targets)
        targets = with_censoring_strata(outcome, targets, features, weights)
        dataset = Dataset.of(Rows(outcome, targets), self._coding, features, weights)
        return fit_scores(self._fitted, dataset, self._plan, scorer, rows, self._execution)

    def save(self, path: PathLike) -> None:
        """Write the networks and their resamples to a file that `fastboot.load` reads.

        It is a versioned ``.npz`` file with no pickle. Beside the weights, it takes a byte for each row of each
        resample.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named. If writing fails, an earlier file there is left as it was.

        Raises
        ------
        ValueError
            For fits of scikit-learn estimators, which only a pickle could hold. Store those with pickle or joblib.
        """
        self._fitted.ensemble.require_storable("saved")
        n, limit = len(self), batch_limit(self._plan.n_rows)
        require_memory(3 * n * self._plan.n_rows, f"the file of {n:,} resamples")
        draws = np.concatenate([ResampleMatrix.draws_of(self._plan, *ends) for ends in batches(n, limit, 1)])
        stored = StoredFits(
            self._fitted, self._coding, self.seed, draws, self._fingerprint, self._execution.origins
        )
        FITS_FORMAT.write(path, stored)

    def _read(
        self, X: TableLike, y: VectorLike, rows: str, exposure: VectorOrName | None = None
    ) -> tuple[Features, Array]:
        """Rows are drawn and held out by their number, so other rows in their place would give a wrong score."""
        features = Features.read(X, self._coding)
        targets = self._fitted.outcome.encode(
            y, len(features), exposure_of(X, exposure, self._coding, self._fitted.outcome)
        )
        if choice("rows", rows, ROWS) == "all":
            return features, targets
        if len(features) != self._plan.n_rows:
            raise InputError(
                f"rows={rows!r} needs the {self._plan.n_rows} rows of training, but X has {len(features)}; "
                "for new rows, give rows='all'"
            )
        given, trained = Fingerprint.of(features.values, targets), self._fingerprint
        # Either X or y may be altered on purpose, as for a permutation test, and X may have just the one column.
        has_other_x, has_other_y = given.rows != trained.rows, given.targets != trained.targets
        is_reordered = given.any_order == trained.any_order
        if has_other_x and (has_other_y or (is_reordered and len(self._coding.names) > 1)):
            fault = "X has another order" if is_reordered else "neither X nor y is that of training"
            raise InputError(
                f"rows={rows!r} needs the rows of training in their order, but {fault}; for other rows, give rows='all'"
            )
        return features, targets

    def confusion(self, X: TableLike, y: VectorLike, rows: str = "all") -> Doubles:
        """Return each network's confusion matrix.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The rows of training in their order, or with ``rows="all"`` any rows.
        y : array of shape (n_rows,)
            Their labels.
        rows : {"all", "drawn", "held_out"}, default "all"
            Which of them judge each network: all, those that it was trained on, or those held out from it. A row that
            was drawn twice counts twice among the drawn ones.

        Returns
        -------
        ndarray of shape (n_networks, n_classes, n_classes)
            Counts of rows by network, true class and decided class, in the order of `classes`. They are NaN for a
            network that diverged.

        Raises
        ------
        ValueError
            If `rows` is not "all", and the rows are not those of training, in their order.
        """
        return self._tables(X, y, rows, lambda tables: tables)

    def errors(self, X: TableLike, y: VectorLike, rows: str = "all") -> Doubles:
        """Return each network's error rate, which is the share of rows that it misclassifies.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            The rows of training in their order, or with ``rows="all"`` any rows.
        y : array of shape (n_rows,)
            Their labels.
        rows : {"all", "drawn", "held_out"}, default "all"
            Which of them judge each network: all, those that it was trained on, or those held out from it. A row that
            was drawn twice counts twice among the drawn ones.

        Returns
        -------
        ndarray of shape (n_networks,)
            NaN for a network that diverged or has no such rows.

        Raises
        ------
        ValueError
            If `rows` is not "all", and the rows are not those of training, in their order.
        """

        def error_rates(tables: Doubles) -> Doubles:
            totals = tables.sum(axis=(1, 2))
            wrong = totals - tables.trace(axis1=1, axis2=2)
            return np.divide(wrong, totals, out=np.full(len(tables), np.nan), where=totals > 0)

        return self._tables(X, y, rows, error_rates)

    def _tables(
        self, X: TableLike, y: VectorLike, rows: str, summarise: Callable[[Doubles], Doubles]
    ) -> Doubles:
        n_classes = self._fitted.outcome.require_classes("counting errors").n_classes
        features, targets = self._read(X, aligned(X, y=y)["y"], rows)
        row_costs = features.costs(self._fitted.outcome)

        def work(start: int, stop: int, flag: StopFlag) -> Doubles:
            fitted = self._fitted[start:stop]
            counts = row_counts(self._plan, rows, start, stop, len(features))
            decisions = fitted.rule.decide(fitted.ensemble.outputs(features, counts, flag), row_costs)
            tables = ranking.confusion_tables(targets, decisions, counts.astype(np.float64), n_classes)
            tables[fitted.diverged | ((decisions < 0) & (counts > 0)).any(axis=1)] = np.nan
            return summarise(tables)

        return self._execution.gather(work, len(self), batch_limit(len(features) + n_classes**2))

    def _predictions(self, X: TableLike, *, decide: bool = False) -> Array:
        features = Features.read(X, self._coding)
        row_costs = features.costs(self._fitted.outcome) if decide else None
        cells = len(features) * math.prod(self._fitted.outcome.prediction_shape)
        require_memory(
            8 * len(self) * cells, f"the predictions of {len(self):,} networks on {len(features):,} rows"
        )

        def work(start: int, stop: int, flag: StopFlag) -> Array:
            fitted = self._fitted[start:stop]
            outputs = fitted.ensemble.outputs(features, stop=flag)
            return (
                fitted.rule.decide(outputs, row_costs)
                if decide
                else fitted.outcome.probabilities(fitted.rule.scores(outputs))
            )

        return self._execution.gather(work, len(self), batch_limit(cells))
