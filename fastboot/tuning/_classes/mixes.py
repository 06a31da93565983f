"""The class mixes that `tune` compares with the natural one: the question of Dupret & Koda (2000)."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._outcomes import Decision
from fastboot._quiet import ignoring
from fastboot._training import Mix, fill_budget
from fastboot.exceptions import EstimateWarning
from fastboot.theory import OptimalProportions, optimal_proportions
from fastboot.tuning._classes.shares import ClassShares, distance
from fastboot.tuning._cross_validation import Setting
from fastboot.tuning._request import TuneRequest

# The positive one of two classes gets these shares.
_SWEEP = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# Many classes go these fractions of the way, on a log scale, to the equal mix and to the cost-matched one.
_FRACTIONS = (0.25, 0.5, 0.75)
# The solver's proof for more classes than this depends on a time limit, and so might not be repeatable.
_MOST_SOLVED_CLASSES = 12
# A point of the sweep is left out if another mix has all its shares within this factor.
_SAME_MIX = 1.05
# A mix that a budget misses by more than this no longer deserves its name.
_SHORTFALL = 0.02


class MixSweep(NamedTuple):
    """mixes: the natural one first, and each of the others after those that lie nearer to it.
    optimum, optimum_bounds: as in `Tuned`.
    """

    mixes: list[Mix]
    optimum: dict[Any, float] | None = None
    optimum_bounds: tuple[float, float] | None = None

    @classmethod
    def of(cls, request: TuneRequest, shares: ClassShares, decision: Decision) -> MixSweep:
        optimum, mixes = _papers_optimum(shares, decision, request.mix.size), [Mix(shares.natural)]
        if request.mix.shares is None:
            mixes = _mixes(shares, decision, optimum, request.mix.size)
        elif request.other_mix and not request.is_blend:
            mixes.append(request.other_mix)  # A blend's own members are trained at a mix that the user fixed.
        if optimum is None:
            return cls(mixes)
        bounds = optimum.bounds  # Of the first class.
        if bounds and decision.positive:
            bounds = 1 - bounds[1], 1 - bounds[0]
        return cls(mixes, decision.by_label(optimum.proportions), bounds)

    def variants(self, natural: Setting, warm_start: bool) -> list[Setting]:
        """`natural` at each of the other mixes, to follow it in one job."""
        found = []
        for index, mix in enumerate(self.mixes[1:], 1):
            # A network of the same resample at the nearest mix has seen no held-out row, and is nearly there.
            nearest = min(range(index), key=lambda earlier: distance(self.mixes[earlier].shares, mix.shares))
            found.append(
                Setting("mix", replace(natural.at(mix).recipe, start=nearest if warm_start else None))
            )
        return found


def _papers_optimum(shares: ClassShares, decision: Decision, budget: int | None) -> OptimalProportions | None:
    """Eq 22, or the appendix's solution, for the budget or else for half the rows."""
    counts, size = decision.by_label(shares.dataset.rows.class_counts), budget or shares.dataset.n_rows // 2
    # It warns of its own cost formula, which is not used here.
    with ignoring(EstimateWarning):
        best = optimal_proportions(counts, size, decision.costs, prevalence=shares.prevalence, time_limit=1)
    return best if best.proved and (best.convex or decision.n_classes <= _MOST_SOLVED_CLASSES) else None


def _mixes(
    table: ClassShares, decision: Decision, optimum: OptimalProportions | None, budget: int | None
) -> list[Mix]:
    found: list[Mix] = []
    for shares, names in _wanted_mixes(table, decision, optimum):
        if found and budget:
            reachable = _within_budget(shares, budget, table.dataset.rows.class_counts)
            if np.abs(reachable - shares).max() > _SHORTFALL:
                shares, names = reachable, ()
        near = 1e-9 if names else np.log(_SAME_MIX)
        if same := [i for i, other in enumerate(found) if distance(other.shares, shares) < near]:
            found[same[0]] = replace(found[same[0]], names=found[same[0]].names + names)
        else:
            found.append(Mix(shares, names=names))
    return sorted(found, key=lambda mix: distance(mix.shares, table.natural))


def _wanted_mixes(
    table: ClassShares, decision: Decision, optimum: OptimalProportions | None
) -> list[tuple[Doubles, tuple[str, ...]]]:
    """Shares, with any name. The natural mix comes first, and then the others that have names."""
    natural, costs = table.natural, decision.costs
    named = {"natural": natural, "equal classes": np.ones(decision.n_classes)}
    if optimum is not None:
        named["paper's optimum"] = optimum.proportions
    # At this mix, the most likely class is also the cheapest.
    mistakes = (costs.sum(axis=1) - costs.diagonal()) / (decision.n_classes - 1)
    named["cost-matched"] = table.in_use * np.maximum(mistakes - costs.diagonal(), 1e-9)
    named = {name: _trainable(shares, natural) for name, shares in named.items()}

    if decision.is_binary:
        share = natural[decision.positive]
        rare = [round(float(share * factor), 4) for factor in (3, 10, 30) if share * factor < 0.7 * _SWEEP[0]]
        sweep = [value for value in (*rare, *_SWEEP) if value > share / 3]
        others = [
            np.array([1 - value, value] if decision.positive else [value, 1 - value]) for value in sweep
        ]
    else:
        ends = [named["equal classes"], named["cost-matched"]]
        others = [_trainable(natural ** (1 - t) * end**t, natural) for end in ends for t in _FRACTIONS]
    return [*((shares, (name,)) for name, shares in named.items()), *((shares, ()) for shares in others)]


def _trainable(shares: Doubles, natural: Doubles) -> Doubles:
    """A class with no share could never be learnt, nor corrected for; it keeps a tenth of its natural one."""
    shares = np.maximum(shares / shares.sum(), natural / 10)
    return shares / shares.sum()


def _within_budget(shares: Doubles, budget: int, class_counts: Indices) -> Doubles:
    """The mix that a resample's distinct rows can give to the budget, once a class has run out."""
    at_hand = np.ceil((1 - 1 / np.e) * class_counts).astype(np.int64)
    counts = np.maximum(fill_budget(shares, budget, at_hand), 1)
    return counts / counts.sum()
