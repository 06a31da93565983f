"""The mix curve: how the score depends on the share of a class in training."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL
from fastboot.plots._axes import BLUE, GREY, ORANGE, PURPLE, NotApplicable, axes, finish
from fastboot.plots._results import require_applicable
from fastboot.plots._text import text
from fastboot.plots._tuning import paired_ends, require_tuned, scale_scores, score_label
from fastboot.tuning import Candidate, Tuned

if TYPE_CHECKING:
    from matplotlib.axes import Axes
# A smaller share asks for a logit axis. Shares that differ by less than `_ALIKE` of their size are drawn as one.
_CROWDED_BELOW, _ALIKE = 0.03, 0.03
_TICKS, _RARE_TICKS = [0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9], [1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9]


def _share(tuned: Tuned, candidate: Candidate) -> float:
    assert candidate.proportions
    return candidate.proportions[tuned.positive]


def _naturals(tuned: Tuned) -> list[Candidate]:
    """The candidates at the natural mix that the other mixes are compared with: beside a blend, the small networks."""
    kind = "small" if any(candidate.kind == "small" for candidate in tuned.candidates) else "natural"
    return [candidate for candidate in tuned.candidates if candidate.kind == kind]


def _sweep(tuned: Tuned) -> tuple[list[Candidate], list[Candidate]]:
    """The natural mix, and the others, under the one rule that all mixes were tried with."""
    mixes = [candidate for candidate in tuned.candidates if candidate.kind == "mix"]
    if _naturals(tuned)[0].kind == "small":
        mixes = [candidate for candidate in mixes if not candidate.name.startswith("blend at")]
    rules = Counter(candidate.decision for candidate in mixes)
    rule = max(rules, key=lambda name: (rules[name], name == "uncorrected"))
    natural = {candidate.decision: candidate for candidate in _naturals(tuned)}
    # Where least risk and the most likely class are one rule, it is listed once.
    same = natural.get(rule) or natural.get("min_risk")
    return [same] if same else [], [candidate for candidate in mixes if candidate.decision == rule]


def _by_share(tuned: Tuned, candidates: list[Candidate]) -> dict[float, list[Candidate]]:
    """Mixes so alike that one's point would hide another's are put at the share of the first."""
    groups: dict[float, list[Candidate]] = {}
    for candidate in candidates:
        share = _share(tuned, candidate)
        near = (other for other in groups if abs(other - share) < _ALIKE * min(share, 1 - share))
        groups.setdefault(next(near, share), []).append(candidate)
    return groups


def _names(candidates: list[Candidate]) -> str:
    """What the mixes at one share stand for, a line for each."""
    natural = ["natural" for candidate in candidates if candidate.kind != "mix"]
    named = [name for candidate in candidates for name in candidate.stands_for]
    return "\n".join(dict.fromkeys(natural + named))


def _name_mixes(ax: Axes, groups: dict[float, list[Candidate]]) -> None:
    """Mixes may lie close, so their names are spread evenly above the axes, each with a line to its own."""
    names = {share: _names(candidates) for share, candidates in groups.items() if _names(candidates)}
    line = {"color": GREY, "linewidth": 0.6}
    for i, share in enumerate(sorted(names)):
        ax.axvline(share, linestyle=":", zorder=0, color=GREY, linewidth=0.8)
        ax.annotate(
            names[share],
            (share, 1),
            ((i + 0.5) / max(len(names), 2), 1.07),
            xycoords=ax.get_xaxis_transform(),
            textcoords=ax.transAxes,
            arrowprops={"arrowstyle": "-", "relpos": (0.5, 0), "shrinkA": 0, "shrinkB": 0, **line},
            ha="center",
            va="bottom",
            fontsize="small",
        )


def _mark_bounds(ax: Axes, tuned: Tuned) -> None:
    if tuned.optimum_bounds:
        ends, along_x = np.clip(tuned.optimum_bounds, *ax.get_xlim()), ax.get_xaxis_transform()
        ax.plot(
            ends, [0.02, 0.02], "|-", color=PURPLE, mew=1.5, transform=along_x, label="the paper's bounds"
        )


def _scale_shares(ax: Axes, shares: list[float], two_classes: bool) -> None:
    from matplotlib.ticker import NullLocator

    low, high = min(shares), max(shares)
    if low < _CROWDED_BELOW and high > 10 * low:
        ax.set_xscale("logit")
        ax.set_xticks(_RARE_TICKS if low < 0.003 else _TICKS)
        ax.xaxis.set_minor_locator(NullLocator())
        ax.set_xlim(low / 1.5, 1 - (1 - high) / 1.5)
    else:
        ax.set_xlim(0, 1 if two_classes else min(1.12 * high, 1))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


@shared_parameters()
def mix_curve(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot the out-of-fold score against the positive (or the rarest) class's share of the training rows.

    Bars are paired 95% intervals: a mix ties with the chosen model if its bar crosses that model's line. With many
    classes one share does not fix a mix, so the points are not joined.

    Parameters
    ----------
    tuned : Tuned
        The result of `tune`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_applicable("mix_curve", require_tuned(tuned), "classes")
    if not any(candidate.kind == "mix" for candidate in tuned.candidates):
        raise NotApplicable("mix_curve needs several mixes, but only the natural one was trained on")
    ax, (natural, mixes), two = axes(ax, 4.8), _sweep(tuned), len(tuned.classes) == 2
    # With many classes, mixes that are alike in one share may differ in the others.
    drawn = [alike[0] for alike in _by_share(tuned, natural + mixes).values()] if two else natural + mixes
    curve = sorted(drawn, key=lambda candidate: _share(tuned, candidate))
    shares, scores = [_share(tuned, mix) for mix in curve], [mix.estimate for mix in curve]
    label = "each mix (small networks)" if _naturals(tuned)[0].kind == "small" else "each mix"
    ax.plot(shares, scores, "o-" if two else "o", color=BLUE, markersize=4, label=label)
    low, high = paired_ends(tuned, curve)
    ax.vlines(shares, low, high, color=BLUE, alpha=0.35, lw=2, label=f"paired {INTERVAL_LABEL}")

    # Lines and not markers, as these may lie where a point of the curve does.
    ax.axhline(tuned.chosen.estimate, color=ORANGE, zorder=1, label="the chosen model")
    best = max(_naturals(tuned), key=lambda mix: float(tuned._evidence.measure.merit_of(mix.estimate)))
    if not best.chosen:
        ax.axhline(best.estimate, color="black", ls="--", lw=1, zorder=1, label="natural mix, best rule")

    _scale_shares(ax, [*shares, _share(tuned, best)], two)
    scale_scores(ax, "y", tuned, [*curve, best])
    _name_mixes(ax, _by_share(tuned, [best, *natural, *mixes]))
    _mark_bounds(ax, tuned)
    scale = " (logit scale)" if ax.get_xscale() == "logit" else ""
    xlabel = f"Share of {text(tuned.positive, 24)} in training{scale}"
    return finish(ax, xlabel=xlabel, ylabel=score_label(tuned))
