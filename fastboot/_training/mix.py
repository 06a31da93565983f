"""The class mix inside each resample, and the correction of probabilities that undoes it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Integers
from fastboot._backend import Resamples
from fastboot._checks import plain
from fastboot._codes import Purpose
from fastboot._data import Dataset
from fastboot._outcomes import Proportions, prior_offsets, whole_counts
from fastboot.exceptions import InputError
from fastboot.resampling import Draws, Plan

# Resamples are alike, so this many are enough to check a budget on.
_MOST_CHECKED = 200
# A class may miss its part of a budget by this share, as it will by chance.
_BUDGET_TOLERANCE = 0.05


def class_totals(dataset: Dataset, counts: Counts) -> Doubles:
    """The weight that each of the resamples `counts` (n, n_rows) gives each class: (n, n_classes)."""
    n_classes = len(dataset.outcome.classes)
    # bincount adds in row order, so a resample's totals do not depend on the batch that it is in.
    cells = np.arange(len(counts))[:, None] * n_classes + dataset.targets
    totals = np.bincount(cells.ravel(), (counts * dataset.weights).ravel(), len(counts) * n_classes)
    return totals.reshape(-1, n_classes).astype(np.float64, copy=False)


def fill_budget(shares: Doubles, size: int, available: Integers) -> NDArray[np.int64]:
    """Whole counts near `shares * size`; if a class runs out, others fill in (Dupret & Koda 2000, 4.4.2)."""
    counts = np.zeros(len(shares), dtype=np.int64)
    while (left := min(size, int(available.sum())) - int(counts.sum())) > 0:
        room = available - counts
        wanted = np.where(room > 0, shares + 1e-12, 0)
        counts += np.minimum(whole_counts(wanted / wanted.sum(), left), room)
    return counts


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
        if proportions is None:
            return cls(None, size)
        decision = dataset.outcome.require_classes("proportions")
        return cls(decision.class_mix("proportions", proportions, dataset.rows.class_counts), size)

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
        strata, kept = dataset.outcome.strata(dataset.targets), np.zeros_like(counts)
        for number, out, drawn in zip(numbers, kept, (counts > 0) & (dataset.weights > 0), strict=True):
            available = np.bincount(strata[drawn], minlength=strata.max() + 1)
            shares = available / available.sum() if self.shares is None else self.shares
            wanted = fill_budget(shares, self.size, available)
            draws = Draws.of(strata[drawn], wanted, replace=False, seed=seed, purpose=Purpose.BUDGET)
            out[drawn] = draws.counts(number, number + 1)[0]
        return kept


def apply_mixes(
    mixes: dict[int, Mix], dataset: Dataset, plan: Plan, seed: int, numbers: range
) -> tuple[dict[int, Resamples], dict[int, Doubles]]:
    """For each mix, the resamples to train on, and the offsets (n, n_outputs) that correct for it."""
    outcome, drawn = dataset.outcome, plan.counts(numbers.start, numbers.stop)
    if (dataset.weights == 0).any() and not (drawn * dataset.weights).any(axis=1).all():
        raise InputError("a resample drew only rows whose sample_weight is 0")
    is_mixed = plan.changes_mix or any(mix.shares is not None or mix.size for mix in mixes.values())
    totals = in_use = None
    if is_mixed and outcome.is_categorical:
        totals = class_totals(dataset, drawn)
        in_use = (
            class_totals(dataset, plan.reference_counts(numbers.start, numbers.stop))
            if plan.changes_mix
            else totals
        )
    resamples, offsets = {}, {}
    # Recipes with one mix get one object, by which a family knows that they can share work.
    for mix in dict.fromkeys(mixes.values()):
        counts = mix.within_budget(dataset, drawn, seed, numbers)
        factors = np.ones((len(drawn), len(outcome.classes)))
        offsets[mix] = np.zeros((len(drawn), outcome.n_logits))
        if totals is not None and in_use is not None:
            kept = totals if counts is drawn else class_totals(dataset, counts)
            factors = mix.factors(kept)
            offsets[mix] = prior_offsets(kept * factors, in_use)
        resamples[mix] = Resamples(np.arange(numbers.start, numbers.stop, dtype=np.int64), counts, factors)
    offsets_by_recipe = {i: offsets[mix].copy() for i, mix in mixes.items()}
    return {i: resamples[mix] for i, mix in mixes.items()}, offsets_by_recipe


def unfilled_budget(mix: Mix, dataset: Dataset, plan: Plan) -> Iterator[str]:
    """Warnings, and not refusals: the rows at hand differ by resample, and each fit still uses as many as it has."""
    if mix.size is None:
        return
    strata, n_checked = dataset.outcome.strata(dataset.targets), min(plan.n_resamples, _MOST_CHECKED)
    drawn = ((plan.counts(b, b + 1)[0] > 0) & (dataset.weights > 0) for b in range(n_checked))
    available = np.array([np.bincount(strata[rows], minlength=strata.max() + 1) for rows in drawn])
    totals = available.sum(axis=1)
    if (short := totals < mix.size).any():
        which = "each fit has" if short.all() else f"{short.mean():.0%} of the fits have"
        yield (
            f"size is {mix.size:,}, but {which} only about {totals[short].mean():,.0f} distinct rows to train on; "
            "lower size, or use a scheme that draws more rows"
        )
    elif mix.shares is not None:
        wanted = mix.shares * mix.size
        given = np.minimum(available, wanted).mean(axis=0)
        if (given < (1 - _BUDGET_TOLERANCE) * np.floor(wanted)).any():
            worst = (given / wanted).argmin()
            yield (
                f"size and proportions ask for {wanted[worst]:,.0f} rows of class "
                f"{plain(dataset.outcome.classes[worst])!r}, but a fit has only about {given[worst]:,.0f}, and other "
                "classes fill in; leave out size to train at these proportions"
            )
