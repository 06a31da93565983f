from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice
from fastboot._codes import Status, StopFlag
from fastboot._data import (
    Coding,
    Counts,
    Dataset,
    Doubles,
    Features,
    Fingerprint,
    Rows,
    TableLike,
    VectorLike,
    check_indexes,
    require_memory,
    row_weights,
    said,
)
from fastboot._files import PathLike
from fastboot._parallel import Execution, batch_limit, batches
from fastboot._primitives import ranking
from fastboot._storage import FITS_FORMAT, StoredFits
from fastboot.engine._defaults import positive_remarks
from fastboot.engine._estimators import Estimators
from fastboot.engine._fitted import Fitted
from fastboot.engine._predictor import Predictor
from fastboot.measures import Measure, MeasureLike, get_measure
from fastboot.resampling import Picked, Plan, Written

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

    return execution.gather(work, len(fitted), batch_limit(dataset.n_rows * dataset.task.n_outputs))


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Predictor):
    """One fitted network per resample, as arrays with the network axis first. Made by `fit_networks`.

    It is indexed as an array is: `fits[10:20]`, `fits[[3, 5]]` and `fits[fits.converged]` are `Fits` too, and each
    network keeps its own resample. So is `fits[3]`, with one network.
    """

    _fitted: Fitted
    _coding: Coding
    _plan: Plan
    _execution: Execution
    seed: int
    _fingerprint: Fingerprint

    def __len__(self) -> int:
        return len(self._fitted)

    def __getitem__(self, which: int | slice | Sequence[int] | NDArray[Any]) -> Fits:
        if not isinstance(which, slice) and np.size(which) and np.asarray(which).dtype.kind not in "biu":
            raise TypeError(f"Fits are indexed by whole numbers, a slice or a mask, got {which!r:.60}")
        numbers = np.atleast_1d(np.arange(len(self))[which])
        if numbers.ndim > 1 or not numbers.size:
            raise IndexError(
                f"{which!r:.60} picks no network of the {len(self):,}, or has more than one axis"
            )
        return replace(self, _fitted=self._fitted[numbers], _plan=Picked.of(self._plan, numbers))

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{count} {status}" for status, count in Counter(self.status.tolist()).most_common()
        )
        return f"<Fits: {len(self)} for {self.task} ({counts})>"

    @property
    def instruction_sets(self) -> tuple[str, ...]:
        """Those that it was trained on. With more than one, no rerun will repeat it bit for bit."""
        return self._execution.instruction_sets

    @property
    def releases(self) -> tuple[str, ...]:
        """This release of fastboot, and any other whose networks a checkpoint gave."""
        return self._execution.releases

    @property
    def held_out(self) -> NDArray[np.bool_]:
        """(n_networks, n_rows) whether each row of training was held out from each fit, to judge it.

        A row may be neither drawn nor held out, as the validation part of `HoldOut` is.
        """
        require_memory(len(self) * self._plan.n_rows, f"the held-out rows of {len(self):,} resamples")

        def work(start: int, stop: int, flag: StopFlag) -> NDArray[np.bool_]:
            return self._plan.held_out(start, stop)

        return self._execution.gather(work, len(self), batch_limit(self._plan.n_rows))

    def split(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Yield the rows that each network was trained on, and those that were held out from it.

        `list(fits.split())` gives a scikit-learn estimator the same resamples as its `cv`.

        Yields
        ------
        drawn, held_out : ndarray
            Row numbers in order. A row that was drawn twice comes twice.
        """
        return self._plan.split()

    @property
    def status(self) -> NDArray[np.str_]:
        """(n_networks,): "converged", "max_iter", "diverged", "not_fitted" or "stopped_early"."""
        return np.array([status.name.lower() for status in Status])[self._fitted.ensemble.status]

    @property
    def converged(self) -> NDArray[np.bool_]:
        return np.equal(self._fitted.ensemble.status, Status.CONVERGED)

    @property
    def n_iter(self) -> NDArray[np.int32]:
        """(n_networks,) iterations, since the last restart."""
        return self._networks.n_iter

    @property
    def loss(self) -> Doubles:
        """(n_networks,) final values of mean objective + decay / (2 n) x |W|^2.

        Where the objective is a measure, it is that measure on the drawn rows, signed so that lower is better.
        """
        return self._networks.loss

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Return (n_networks, n_rows) labels or values. A diverged network's are masked, or NaN."""
        if not self._fitted.task.n_classes:
            return self._answers(X)
        decisions = self._answers(X, decide=True)
        labels = self.classes[decisions]
        return np.ma.masked_array(labels, decisions < 0) if (decisions < 0).any() else labels

    def predict_proba(self, X: TableLike) -> Doubles:
        """Return (n_networks, n_rows, n_classes) probabilities, corrected for the mix."""
        self._require_probabilities()
        return self._answers(X)

    def score(
        self,
        measure: MeasureLike,
        X: TableLike,
        y: VectorLike,
        rows: str = "held_out",
        *,
        sample_weight: VectorLike | None = None,
    ) -> Doubles:
        """Return each network's own value of a measure.

        Parameters
        ----------
        measure : str, Measure or callable
            Such as "auc", "f1" or a function `f(y_true, y_score)`.
        X : data frame or array of shape (n_rows, n_columns)
            The rows of training in their order, or with `rows="all"` any rows.
        y : array of shape (n_rows,)
            Their labels or values.
        rows : {"held_out", "drawn", "all"}, default "held_out"
            Which of them judge each network. A row that was drawn twice counts twice.
        sample_weight : array of shape (n_rows,), optional
            How much each row counts. The weights of training are not kept, so give them again.

        Returns
        -------
        ndarray of shape (n_networks,)
            NaN for a network that diverged, or on whose rows the measure is undefined. Their spread is no interval
            for the learner's score; `assess` gives one.
        """
        judge, task = get_measure(measure), self._fitted.task
        judge.check(task.name, probabilistic=self._fitted.rule.probabilistic)
        check_indexes(X=X, y=y, sample_weight=sample_weight)
        features, targets = self._read(X, y, rows, refuses=True)
        said(positive_remarks(task, [judge]))
        dataset = Dataset.of(
            Rows(task, targets), self._coding, features, row_weights(sample_weight, len(features))
        )
        return fit_scores(self._fitted, dataset, self._plan, judge, rows, self._execution)

    def save(self, path: PathLike) -> None:
        """Write the networks and their resamples as a versioned `.npz` file with no pickle, for `fastboot.load`.

        Parameters
        ----------
        path : str or path
            The file, exactly as named. If writing fails, an earlier file there is left as it was. Beside the weights
            it takes a byte for each row of each resample.
        """
        if isinstance(self._fitted.ensemble, Estimators):
            raise ValueError(
                "fits of scikit-learn estimators cannot be saved, because the file holds no pickles; store the fits, "
                "or their `estimators`, with pickle or joblib"
            )
        n, limit = len(self), batch_limit(self._plan.n_rows)
        require_memory(3 * n * self._plan.n_rows, f"the file of {n:,} resamples")
        draws = np.concatenate([Written.draws_of(self._plan, *ends) for ends in batches(n, limit, 1)])
        rule, origins = self._fitted.rule, self._execution.origins
        stored = StoredFits(self._networks, rule, self._coding, self.seed, draws, self._fingerprint, origins)
        FITS_FORMAT.write(path, stored)

    def _read(self, X: TableLike, y: VectorLike, rows: str, refuses: bool) -> tuple[Features, NDArray[Any]]:
        """Rows are drawn and held out by their number, so other rows in their place would give a wrong score.

        Only `score` `refuses` rows in another order: release 0.1.0's methods took them, and so go on with a warning.
        """
        features = Features.read(X, self._coding)
        targets = self._fitted.task.encode(y, len(features))
        if choice("rows", rows, ROWS) == "all":
            return features, targets
        if len(features) != self._plan.n_rows:
            raise ValueError(
                f"rows={rows!r} needs the {self._plan.n_rows} rows of training, but X has {len(features)}; "
                "for new rows, give rows='all'"
            )
        given, trained = Fingerprint.of(features.values, targets), self._fingerprint
        if given.rows == trained.rows:
            return features, targets
        is_reordered, has_other_y = given.any_order == trained.any_order, given.targets != trained.targets
        if is_reordered and has_other_y and refuses:
            raise ValueError(
                f"rows={rows!r} needs the rows of training in their order, but X has another order"
            )
        # X alone may well be changed on purpose, as by shuffling a column.
        if is_reordered or has_other_y:
            doubt = (
                "X has its rows in another order" if is_reordered else "neither X nor y is that of training"
            )
            said([f"rows={rows!r} goes by the rows' numbers in training, but {doubt}"])
        return features, targets

    def confusion(self, X: TableLike, y: VectorLike, rows: str = "all") -> Doubles:
        """Return (n_networks, true class, decided class) counts of "all", the "drawn" or the "held_out" rows.

        A row drawn twice counts twice. The last two need the rows that the networks were fitted to.
        A diverged network's counts are NaN.
        """
        return self._tables(X, y, rows, lambda tables: tables)

    def errors(self, X: TableLike, y: VectorLike, rows: str = "all") -> Doubles:
        """Return each network's (n_networks,) share of wrong decisions on `rows`, as in `confusion`.

        It is NaN for a network that diverged or has no such rows.
        """

        def error_rates(tables: Doubles) -> Doubles:
            totals = tables.sum(axis=(1, 2))
            wrong = totals - tables.trace(axis1=1, axis2=2)
            return np.divide(wrong, totals, out=np.full(len(tables), np.nan), where=totals > 0)

        return self._tables(X, y, rows, error_rates)

    def _tables(
        self, X: TableLike, y: VectorLike, rows: str, summarise: Callable[[Doubles], Doubles]
    ) -> Doubles:
        task = self._fitted.task
        task.require_classes("counting errors")
        check_indexes(X=X, y=y)
        features, targets = self._read(X, y, rows, refuses=False)
        row_costs = features.costs(task)

        def work(start: int, stop: int, flag: StopFlag) -> Doubles:
            fitted = self._fitted[start:stop]
            counts = row_counts(self._plan, rows, start, stop, len(features))
            decisions = fitted.rule.decide(fitted.ensemble.outputs(features, counts, flag), row_costs)
            tables = ranking.confusion_tables(targets, decisions, counts.astype(np.float64), task.n_classes)
            tables[fitted.diverged | ((decisions < 0) & (counts > 0)).any(axis=1)] = np.nan
            return summarise(tables)

        return self._execution.gather(work, len(self), batch_limit(len(features) + task.n_classes**2))

    def _answers(self, X: TableLike, *, decide: bool = False) -> NDArray[Any]:
        features = Features.read(X, self._coding)
        row_costs = features.costs(self._fitted.task) if decide else None
        cells = len(features) * max(self._fitted.task.n_classes, 1)
        require_memory(
            8 * len(self) * cells, f"the answers of {len(self):,} networks on {len(features):,} rows"
        )

        def work(start: int, stop: int, flag: StopFlag) -> NDArray[Any]:
            fitted = self._fitted[start:stop]
            outputs = fitted.ensemble.outputs(features, stop=flag)
            return fitted.rule.decide(outputs, row_costs) if decide else fitted.rule.scores(outputs)

        return self._execution.gather(work, len(self), batch_limit(cells))
