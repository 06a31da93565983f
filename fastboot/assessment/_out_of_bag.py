"""The bootstrap's estimates, after Efron & Tibshirani (1997), for any measure."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from fastboot._arrays import Doubles, Flags
from fastboot._inference import FitPredictions, Jackknifed, block_count, mean_of_blocks
from fastboot.assessment._setup import Setup
from fastboot.measures import Measure

DRAWN, LEFT_OUT = 0.632, 0.368


def point632(apparent: float, out_of_bag: float) -> float:
    return LEFT_OUT * apparent + DRAWN * out_of_bag


def point632_plus(apparent: float, out_of_bag: float, chance: float, *, capped: bool = False) -> float:
    """For a loss; negate all three for a gain. The forms differ only where `out_of_bag` is worse than chance.

    The capped form then gives chance itself, and the other 0.632 x out_of_bag + 0.368 x chance.
    """
    if math.isnan(apparent + out_of_bag + chance):
        return math.nan
    if out_of_bag <= apparent or chance <= apparent:
        return point632(apparent, out_of_bag)
    limited = min(out_of_bag, chance)
    overfit = (limited - apparent) / (chance - apparent)
    correction = (limited - apparent) * LEFT_OUT * DRAWN * overfit / (1 - LEFT_OUT * overfit)
    return point632(apparent, limited if capped else out_of_bag) + correction


class OutOfBag:
    """Sums over the resamples that left each row out, by block: (n_blocks, n_rows, ...).

    With `restore_mix`, the rows ever left out are weighted back to the classes' natural shares.
    """

    def __init__(self, setup: Setup, n_resamples: int, restore_mix: bool) -> None:
        self.dataset, self.restore_mix = setup.dataset, restore_mix
        n_rows = self.dataset.n_rows
        shape = (block_count(n_resamples), n_rows)
        needs_table = any(measure.confusion_only and not measure.additive for measure in setup.measures)
        self.n_held_out = np.zeros(shape, dtype=np.int32)
        self.decided = (
            np.zeros((*shape, len(self.dataset.outcome.classes)), dtype=np.int32)
            if needs_table and self.dataset.outcome.is_categorical
            else None
        )
        self.losses = {measure: np.zeros(shape) for measure in setup.measures if measure.additive}
        # For the delta method, the sums over resamples of 1, N[b, i], q[b] and N[b, i] x q[b], where N[b, i] counts
        # the draws of row i in resample b, and q[b] is its out-of-bag loss summed and divided by n_rows.
        self.n_fits, self.draws = 0, np.zeros(n_rows)
        self.q = dict.fromkeys(self.losses, 0.0)
        self.draws_by_q = {measure: np.zeros(n_rows) for measure in self.losses}

    def averages_by_row(self, measure: Measure) -> bool:
        return measure.additive or (self.decided is not None and measure._is_tabled(self.dataset.row_costs))

    def add(self, fit: FitPredictions) -> None:
        if fit.failed:
            return
        block = fit.number % len(self.n_held_out)
        self.n_held_out[block, fit.rows] += 1
        if self.decided is not None:
            self.decided[block, fit.rows, fit.decisions] += 1
        self.n_fits += 1
        self.draws += fit.counts
        for measure, sums in self.losses.items():
            losses = np.zeros(self.dataset.n_rows)
            losses[fit.rows] = fit.losses[measure][fit.rows]
            sums[block] += losses
            q = float(losses.sum()) / len(losses)
            self.q[measure] += q
            self.draws_by_q[measure] += fit.counts * q

    def estimate(self, measure: Measure, scores: Doubles, kept: Flags) -> float:
        """Average within each row first where the measure allows it; otherwise over the resamples' `scores`."""
        if not self.averages_by_row(measure):
            return mean_of_blocks(scores, kept)
        decision, targets = self.dataset.outcome.class_decision, self.dataset.targets
        times = self.n_held_out[kept].sum(axis=0)
        weights = (times > 0) * self.dataset.weights
        if self.restore_mix and decision:
            seen = np.bincount(targets, weights, decision.n_classes)
            weights *= (self.dataset.class_weights / seen)[targets] if seen.all() else 0
        if not weights.any():
            return math.nan
        shares = weights / weights.sum() / np.maximum(times, 1)
        if measure.additive:
            return float((shares * self.losses[measure][kept].sum(axis=0)).sum())
        assert decision is not None
        assert self.decided is not None
        table = np.zeros((decision.n_classes, decision.n_classes))
        np.add.at(table, targets, shares[:, None] * self.decided[kept].sum(axis=0))
        return float(measure.from_confusion(table, decision.positive, decision.costs))

    def delta_error(self, measure: Measure) -> float | None:
        """The delta method's standard error, with no correction for a finite number of resamples."""
        times, n_rows = self.n_held_out.sum(axis=0), self.dataset.n_rows
        plain_rows = self.dataset.rows.groups is None and (self.dataset.weights == 1).all()
        if not (measure.additive and plain_rows and times.all()):
            return None
        by_row = self.losses[measure].sum(axis=0) / times
        direct = (2 + 1 / (n_rows - 1)) * (by_row - by_row.mean()) / n_rows
        through_fits = (self.draws_by_q[measure] - self.draws / self.n_fits * self.q[measure]) / times
        return float(np.sqrt(np.square(direct + through_fits).sum()))

    def by_method(
        self, measure: Measure, apparent: float, chance: float, scores: Mapping[str, Doubles]
    ) -> dict[str, Jackknifed]:
        """`scores` holds each resample's value on its "held_out", its "drawn" and "all" rows."""
        held_out, n_resamples = scores["held_out"], len(scores["held_out"])
        n_undefined = n_resamples - self.n_fits if self.averages_by_row(measure) else np.isnan(held_out).sum()
        out_of_bag = Jackknifed.of(partial(self.estimate, measure, held_out), n_resamples, int(n_undefined))
        # Around a target, the worse side is the one on which chance lies.
        is_loss = chance > apparent if measure.direction == "target" else measure.direction == "lower"
        sign, capped = 1 if is_loss else -1, not measure.additive

        def plus(value: float) -> float:
            return sign * point632_plus(sign * apparent, sign * value, sign * chance, capped=capped)

        return {
            "simple": Jackknifed.mean_of(scores["all"]),
            "optimism": Jackknifed.mean_of(apparent + scores["all"] - scores["drawn"]),
            "out_of_bag": out_of_bag,
            ".632": out_of_bag.map(partial(point632, apparent)),
            ".632+": out_of_bag.map(plus),
        }
