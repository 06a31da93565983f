from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import choice
from fastboot._codes import Status, StopFlag
from fastboot._data import (
    Coding,
    Counts,
    Doubles,
    Features,
    TableLike,
    VectorLike,
    check_indexes,
    require_memory,
)
from fastboot._parallel import Execution, batch_limit
from fastboot._primitives import ranking
from fastboot.engine._fitted import Fitted
from fastboot.engine._predictor import Predictor
from fastboot.resampling import Plan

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


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Predictor):
    """One fitted network per resample, as arrays with the network axis first. Made by `fit_networks`."""

    _fitted: Fitted
    _coding: Coding
    _plan: Plan
    _execution: Execution
    seed: int

    def __len__(self) -> int:
        return len(self._fitted)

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
        features = Features.read(X, self._coding)
        targets, row_costs = task.encode(y, len(features)), features.costs(task)
        if choice("rows", rows, ROWS) != "all" and len(features) != self._plan.n_rows:
            raise ValueError(
                f"rows={rows!r} needs the {self._plan.n_rows} rows of training, but X has {len(features)}"
            )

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
