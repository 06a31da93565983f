"""The class mix inside each resample, and the correction of probabilities that undoes it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._checks import plain
from fastboot._data import Counts, Dataset, Doubles, Proportions, class_shares, whole_counts
from fastboot.measures import as_outputs


def class_totals(dataset: Dataset, counts: Counts) -> Doubles:
    """The weight that each of the resamples `counts` (n, n_rows) gives each class: (n, n_classes)."""
    n_classes = dataset.task.n_classes
    # bincount adds in row order, so a resample's totals do not depend on the batch that it is in.
    cells = np.arange(len(counts))[:, None] * n_classes + dataset.targets
    totals = np.bincount(cells.ravel(), (counts * dataset.weights).ravel(), len(counts) * n_classes)
    return totals.reshape(-1, n_classes).astype(np.float64, copy=False)


def prior_offsets(trained: Doubles, in_use: Doubles) -> Doubles:
    """What to add to outputs learnt with class totals `trained`, for use where the totals are `in_use`.

    By Bayes' rule (Dupret & Koda 2000, Eq 7) that is the log of the ratio of the priors.
    """
    trained, in_use = (totals / totals.sum(axis=-1, keepdims=True) for totals in (trained, in_use))
    known = (trained > 0) & (in_use > 0)
    return as_outputs(np.log(np.divide(in_use, trained, out=np.ones(known.shape), where=known)))


def fill_budget(shares: Doubles, size: int, at_hand: NDArray[np.integer]) -> NDArray[np.int64]:
    """Whole counts near `shares * size`; where a class runs out, the others fill in (section 4.4.2)."""
    counts = np.zeros(len(shares), dtype=np.int64)
    while (left := min(size, int(at_hand.sum())) - int(counts.sum())) > 0:
        room = at_hand - counts
        wanted = np.where(room > 0, shares + 1e-12, 0)
        counts += np.minimum(whole_counts(wanted / wanted.sum(), left), room)
    return counts


@dataclass(frozen=True, eq=False)
class Mix:
    """`shares` is (n_classes,), or None for the natural mix; `size` is a budget of rows, or None."""

    shares: Doubles | None = None
    size: int | None = None

    @classmethod
    def of(cls, dataset: Dataset, proportions: Proportions | None, size: int | None) -> Mix:
        if size is not None and size > dataset.n_rows:
            raise ValueError(f"size is {size}, but there are only {dataset.n_rows} rows")
        if proportions is None:
            return cls(None, size)
        dataset.task.require_classes("proportions")
        shares = class_shares("proportions", proportions, dataset.task.classes, dataset.rows.class_counts)
        if not shares.all():
            unseen = plain(dataset.task.classes[shares.argmin()])
            raise ValueError(f"proportions={proportions!r} leaves no share for the class {unseen!r}")
        return cls(shares, size)

    def factors(self, totals: Doubles) -> Doubles:
        """Row weights per class that turn `totals` (n, n_classes) into the mix, and keep their sum."""
        if self.shares is None or self.size is not None:
            return np.ones_like(totals)
        shares = np.where(totals > 0, self.shares, 0)
        wanted = shares * (totals.sum(axis=1) / shares.sum(axis=1))[:, None]
        return np.divide(wanted, totals, out=np.ones_like(totals), where=totals > 0)

    def within_budget(self, dataset: Dataset, counts: Counts, seed: int, first: int) -> Counts:
        """Keep `size` of the distinct rows of each of resamples first, first + 1, ..., once each."""
        if self.size is None:
            return counts
        strata = dataset.targets if dataset.task.n_classes else np.zeros(dataset.n_rows, dtype=np.int32)
        by_stratum = np.argsort(strata, kind="stable").astype(np.int32)
        kept = np.empty_like(counts)
        for b, drawn in enumerate((counts > 0) & (dataset.weights > 0)):
            at_hand = np.bincount(strata[drawn], minlength=dataset.task.n_classes).astype(np.int32)
            shares = at_hand / at_hand.sum() if self.shares is None else self.shares
            draws = fill_budget(shares, self.size, at_hand).astype(np.int32)
            kernel = _kernels.active.Strata(
                by_stratum[drawn[by_stratum]], at_hand, draws, dataset.n_rows, False
            )
            kernel.counts(seed, _kernels.active.Purpose.BUDGET, first + b, kept[b : b + 1])
        return kept
