"""The mix curve: how the score depends on the share of a class in training."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from fastboot.plots._axes import BLUE, GREEN, ORANGE, PURPLE, RED, NotApplicable, axes, finish
from fastboot.plots._comparison import CHOSEN, paired_ends, require_classes, scale_scores, score_label
from fastboot.plots._text import text
from fastboot.tuning import Candidate, Tuned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIX_SIZE = (6.4, 4.8)
# Hollow, and of different sizes, so that each shows when several mark one mix.
_NAMED = {
    "equal classes": ("s", 10, GREEN),
    "paper's optimum": ("D", 11, PURPLE),
    "cost-matched": ("o", 16, RED),
}
_CHOSEN_AS = {"linear": "chosen: a linear model", "measure": "chosen: trained for the measure"}
_CROWDED_BELOW = 0.03


def has_mix_curve(tuned: Tuned) -> bool:
    return any(candidate.kind == "mix" for candidate in tuned.candidates)


def _share(tuned: Tuned, candidate: Candidate) -> float:
    assert candidate.proportions
    return candidate.proportions[tuned.positive]


def _naturals(tuned: Tuned) -> list[Candidate]:
    """Those at the natural mix that the other mixes are to be held against: beside a blend, the small networks."""
    kind = "small" if any(candidate.kind == "small" for candidate in tuned.candidates) else "natural"
    return [candidate for candidate in tuned.candidates if candidate.kind == kind]


def _sweep(tuned: Tuned) -> tuple[list[Candidate], list[Candidate]]:
    """The natural mix, and the others, under the one rule that all mixes were tried with."""
    mixes = [candidate for candidate in tuned.candidates if candidate.kind == "mix"]
    if any(candidate.kind == "small" for candidate in tuned.candidates):
        mixes = [candidate for candidate in mixes if not candidate.name.startswith("blend at")]
    rules = Counter(candidate.decision for candidate in mixes)
    rule = max(rules, key=lambda name: (rules[name], name == "uncorrected"))
    natural = {candidate.decision: candidate for candidate in _naturals(tuned)}
    # Where least risk and the most likely class are one rule, it is listed once.
    same = natural.get(rule) or natural.get("min_risk")
    return [same] if same else [], [candidate for candidate in mixes if candidate.decision == rule]


def _mark_named(ax: Axes, tuned: Tuned, curve: list[Candidate]) -> None:
    for name, (marker, size, colour) in _NAMED.items():
        for candidate in (one for one in curve if name in one.stands_for):
            at = _share(tuned, candidate), candidate.estimate
            ax.plot(*at, marker, markersize=size, color=colour, fillstyle="none", mew=1.3, label=name)


def _mark_ranges(ax: Axes, tuned: Tuned) -> None:
    if (tied := tuned.tied_proportions) and tied[0] < tied[1]:
        ax.axvspan(*tied, color=BLUE, alpha=0.08, linewidth=0, label="range of the mixes that tie")
    if tuned.optimum_bounds:
        ends, place = np.clip(tuned.optimum_bounds, *ax.get_xlim()), ax.get_xaxis_transform()
        ax.plot(ends, [0.02, 0.02], "|-", color=PURPLE, mew=1.5, transform=place, label="the paper's bounds")


def _scale_shares(ax: Axes, shares: list[float], two_classes: bool) -> None:
    from matplotlib.ticker import NullLocator

    low, high = min(shares), max(shares)
    if low < _CROWDED_BELOW and high > 10 * low:
        ax.set_xscale("logit")
        ticks = (
            [1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9]
            if low < 0.003
            else [0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9]
        )
        ax.set_xticks(ticks)
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set_xlim(low / 1.5, 1 - (1 - high) / 1.5)
    else:
        ax.set_xlim(0, 1 if two_classes else min(1.12 * high, 1))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def mix_curve(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot the held-out score against the positive (or the rarest) class's share of the training rows.

    Bars are the paired 95% intervals: a mix ties with the chosen candidate if its bar crosses that one's line.
    With many classes one share does not fix a mix, so the points are not joined.
    """
    if not has_mix_curve(require_classes(tuned, "mix_curve")):
        raise NotApplicable("mix_curve needs several mixes, but only the natural one was trained on")
    ax, (natural, mixes), two = axes(ax, MIX_SIZE), _sweep(tuned), len(tuned.classes) == 2
    curve = sorted(natural + mixes, key=lambda candidate: _share(tuned, candidate))
    shares, scores = [_share(tuned, one) for one in curve], [one.estimate for one in curve]
    label = "each mix, most likely class" if mixes[0].decision == "uncorrected" else "each mix"
    label += " (small networks)" * (_naturals(tuned)[0].kind == "small")
    ax.plot(shares, scores, "o-" if two else "o", color=BLUE, markersize=4, label=label)
    ax.vlines(shares, *paired_ends(tuned, curve), color=BLUE, alpha=0.35, lw=2, label="paired 95% interval")

    sign = -1 if tuned._direction == "lower" else 1
    best = max(_naturals(tuned), key=lambda one: sign * one.estimate)
    at = _share(tuned, best), best.estimate
    ax.plot(*at, "v", color="black", markersize=10, zorder=4, label="natural mix, best rule")
    ax.axhline(tuned.chosen.estimate, color=ORANGE, linewidth=1)
    otherwise = "chosen: the blend" if tuned.chosen.family == "blend" else "chosen"
    at = _share(tuned, tuned.chosen), tuned.chosen.estimate
    ax.plot(*at, **CHOSEN, label=_CHOSEN_AS.get(tuned.chosen.kind, otherwise))

    _scale_shares(ax, [*shares, _share(tuned, best), at[0]], two)
    scale_scores(ax, "y", tuned, [*curve, best])
    _mark_named(ax, tuned, curve)
    _mark_ranges(ax, tuned)
    scale = " (logit scale)" if ax.get_xscale() == "logit" else ""
    xlabel = f"Share of {text(tuned.positive, 24)} in training{scale}"
    return finish(ax, title="Score at each class mix", xlabel=xlabel, ylabel=score_label(tuned))
