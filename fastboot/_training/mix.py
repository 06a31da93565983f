"""The class mix inside each resample, and the correction of probabilities that undoes it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles
from fastboot._backend import Resamples
from fastboot._checks import plain
from fastboot._codes import Purpose
from fastboot._data import Dataset
from fastboot._outcomes import Proportions, class_shares, whole_counts
from fastboot.exceptions import InputError
from fastboot.measures import as_outputs
from fastboot.resampling import Draws, Plan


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


def budget_strata(dataset: Dataset) -> NDArray[np.int32]:
    """(n_rows,) the classes that share a budget; for a quantity there is one."""
    return dataset.targets if dataset.task.n_classes else np.zeros(dataset.n_rows, dtype=np.int32)


def fill_budget(shares: Doubles, size: int, at_hand: NDArray[np.integer]) -> NDArray[np.int64]:
    """Whole counts near `shares * size`; where a class runs out, the others fill in (section 4.4.2)."""
    counts = np.zeros(len(shares), dtype=np.int64)
    while (left := min(size, int(at_hand.sum())) - int(counts.sum())) > 0:
        room = at_hand - counts
        wanted = np.where(room > 0, shares + 1e-12, 0)
        counts += np.minimum(whole_counts(wanted / wanted.sum(), left), room)
    return counts


def shares_of_all(name: str, given: Proportions | None, dataset: Dataset) -> Doubles | None:
    """(n_classes,) shares, of which none is 0, from the argument `name`."""
    if given is None:
        return None
    dataset.task.require_classes(name)
    shares = class_shares(name, given, dataset.task.classes, dataset.rows.class_counts)
    if not shares.all():
        raise InputError(
            f"{name}={given!r} leaves no share for the class {plain(dataset.task.classes[shares.argmin()])!r}"
        )
    return shares


@dataclass(frozen=True, eq=False)
class Mix:
    """`shares` is (n_classes,), or None for the natural mix; `size` is a budget of rows, or None.

    `names` say what is special about it, such as "equal classes", and have no effect on training.
    """

    shares: Doubles | None = None
    size: int | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, proportions: Proportions | None, size: int | None) -> Mix:
        if size is not None and size > dataset.n_rows:
            raise InputError(f"size is {size}, but there are only {dataset.n_rows} rows")
        return cls(shares_of_all("proportions", proportions, dataset), size)

    def factors(self, totals: Doubles) -> Doubles:
        """Row weights per class that turn `totals` (n, n_classes) into the mix, and keep their sum."""
        if self.shares is None or self.size is not None:
            return np.ones_like(totals)
        shares = np.where(totals > 0, self.shares, 0)
        wanted = shares * (totals.sum(axis=1) / shares.sum(axis=1))[:, None]
        return np.divide(wanted, totals, out=np.ones_like(totals), where=totals > 0)

    def within_budget(self, dataset: Dataset, counts: Counts, seed: int, numbers: range) -> Counts:
        """Keep `size` of the distinct rows of each resample, once each."""
        if self.size is None:
            return counts
        strata, kept = budget_strata(dataset), np.zeros_like(counts)
        for number, out, drawn in zip(numbers, kept, (counts > 0) & (dataset.weights > 0), strict=True):
            at_hand = np.bincount(strata[drawn], minlength=dataset.task.n_classes)
            wanted = fill_budget(
                at_hand / at_hand.sum() if self.shares is None else self.shares, self.size, at_hand
            )
            draws = Draws.of(strata[drawn], wanted, replace=False, seed=seed, purpose=Purpose.BUDGET)
            out[drawn] = draws.counts(number, number + 1)[0]
        return kept


def apply_mixes(
    mixes: dict[int, Mix], dataset: Dataset, plan: Plan, seed: int, numbers: range
) -> tuple[dict[int, Resamples], dict[int, Doubles]]:
    """For each mix, the resamples to train on, and the offsets (n, n_outputs) that correct for it."""
    task, drawn = dataset.task, plan.counts(numbers.start, numbers.stop)
    if (dataset.weights == 0).any() and not (drawn * dataset.weights).any(axis=1).all():
        raise InputError("a resample drew only rows whose sample_weight is 0")
    mixed = plan.changes_mix or any(mix.shares is not None or mix.size for mix in mixes.values())
    totals = class_totals(dataset, drawn) if mixed and task.n_classes else None
    in_use = totals
    if totals is not None and plan.changes_mix:
        in_use = class_totals(dataset, plan.unmixed(numbers.start, numbers.stop))
    resamples, offsets = {}, {}
    # Recipes with one mix get one object, by which a family knows that they can share work.
    for mix in dict.fromkeys(mixes.values()):
        counts = mix.within_budget(dataset, drawn, seed, numbers)
        factors, offsets[mix] = np.ones((len(drawn), task.n_classes)), np.zeros((len(drawn), task.n_outputs))
        if totals is not None and in_use is not None:
            kept = totals if counts is drawn else class_totals(dataset, counts)
            factors = mix.factors(kept)
            offsets[mix] = prior_offsets(kept * factors, in_use)
        resamples[mix] = Resamples(np.arange(numbers.start, numbers.stop, dtype=np.int64), counts, factors)
    return {i: resamples[mix] for i, mix in mixes.items()}, {
        i: offsets[mix].copy() for i, mix in mixes.items()
    }
