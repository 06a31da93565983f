"""The forest plot of `internal_external`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL, LEVEL_TEXT
from fastboot._text import figure, number, span
from fastboot.exceptions import InputTypeError
from fastboot.measures import BuiltinMeasure, MeasureLike
from fastboot.plots._axes import BLUE, GREY, ORANGE, RED, finish, list_axes, on_log_scale
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastboot.experiments import InternalExternal

_MOST_NAMED, _NAME_WIDTH = 40, 18
# In square points: the area of the marker of the site with most weight, and the least of any.
_LARGEST_MARKER, _SMALLEST_MARKER = 70, 6
_CALIBRATION = ("calibration_slope", "calibration_intercept", "observed_over_expected")


@shared_parameters()
def forest_plot(
    result: InternalExternal, ax: Axes | None = None, *, measure: MeasureLike | None = None
) -> Axes:
    """Plot each site's score with its 95% interval, the pooled score, and the prediction interval for a new site.

    A square's area follows the site's weight. Over 40 sites are drawn in the order of their scores, without names.
    An arrow stands for a small site whose score is off the axis.

    Parameters
    ----------
    result : InternalExternal
        From `internal_external`.
    ax
    measure : str, Measure or function, optional
        One of those that were pooled. The default is the c-statistic or, without classes or events, the Gini or R².

    Returns
    -------
    matplotlib.axes.Axes
    """
    from fastboot.experiments import InternalExternal

    if not isinstance(result, InternalExternal):
        raise InputTypeError(
            f"forest_plot needs the result of internal_external, got a {type(result).__name__}"
        )
    pooled = result.pooled[result._headline[0] if measure is None else measure]
    scores = {site: checked[pooled.measure] for site, checked in result.by_site.items()}
    names = [text(site, _NAME_WIDTH) for site in scores]
    figures = [figure(score, like=pooled.estimate) for score in scores.values()]
    lines = np.arange(len(scores), dtype=np.float64)
    if is_crowded := len(scores) > _MOST_NAMED:
        scores = {site: score for site, score in scores.items() if not math.isnan(score.estimate)}
        scores = dict(sorted(scores.items(), key=lambda item: item[1].estimate))
        names, figures = [""] * (_MOST_NAMED // 2), [""] * (_MOST_NAMED // 2)
        names[len(names) // 2], lines = f"{len(scores):,} sites", np.linspace(0, len(names) - 1, len(scores))
    ax = list_axes(ax, [*names, "", "Pooled", "A new site"], 0.22)
    ax.tick_params(axis="y", length=0)
    new = pooled.prediction_interval
    figures += ["", figure(pooled, like=pooled.estimate), span(new, like=pooled.estimate) or "unknown"]
    beside = ax.secondary_yaxis("right")
    beside.set_ticks(range(len(figures)), figures, fontsize="x-small")
    beside.tick_params(length=0)
    beside.spines["right"].set_visible(False)

    estimates, low, high = np.reshape(
        [(score.estimate, *score._ends) for score in scores.values()], (-1, 3)
    ).T
    weights = np.array([pooled.weights.get(site, 0) for site in scores])
    areas = _LARGEST_MARKER / (10 if is_crowded else 1) * weights / (weights.max(initial=0) or 1)
    least, most = _limits(estimates, low, high, weights, [*pooled._ends, *(new or ())], pooled.measure)
    ax.hlines(
        lines, np.maximum(low, least), high, color=BLUE, alpha=0.5, linewidth=0.5 if is_crowded else 1.5
    )
    areas = np.maximum(areas, 1 if is_crowded else _SMALLEST_MARKER)
    ax.scatter(estimates, lines, areas, BLUE, marker="s", label="site")
    for is_beyond, edge, arrow in ((estimates < least, least, "<"), (estimates > most, most, ">")):
        ax.plot([edge] * is_beyond.sum(), lines[is_beyond], arrow, color=BLUE, markersize=3, clip_on=False)
    if pooled.interval is not None:
        at, (left, right) = len(names) + 1, pooled.interval
        corners = [left, pooled.estimate, right, pooled.estimate], [at, at - 0.35, at, at + 0.35]
        ax.fill(*corners, color=ORANGE, label=f"pooled, with {INTERVAL_LABEL}")
        ax.axvline(pooled.estimate, color=ORANGE, linewidth=1, zorder=0)
    if new is not None:
        label = f"{LEVEL_TEXT} prediction interval"
        ax.hlines(len(names) + 2, *np.clip(new, least, most), color=RED, linewidth=3, label=label)
    if pooled.measure in _CALIBRATION:
        ideal = BuiltinMeasure(pooled.measure).target or 0
        ax.axvline(ideal, color=GREY, linestyle=":", linewidth=1, label="calibrated")
    if least < most < math.inf:
        ax.set_xlim(least, most)
    if pooled.measure == "observed_over_expected":
        on_log_scale(ax, "x")
    title = f"tau {number(pooled.tau)} on the {pooled.scale} scale, I² {pooled.i_squared:.0%}"
    ax.set_title(title if pooled.interval else "Not pooled", fontsize="medium")
    return finish(ax, xlabel=text(pooled.measure))


def _limits(
    estimates: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    ends: list[float],
    name: str,
) -> tuple[float, float]:
    """The axis of the plot. A tiny site's interval, or the pooled ones of very few sites, may run off it."""
    is_log = name == "observed_over_expected"
    with np.errstate(divide="ignore"):
        estimates, low, high, pooled = (
            np.log(x) if is_log else np.array(x) for x in (estimates, low, high, ends)
        )
    counts = weights >= weights.max(initial=0) / 5
    core = np.concatenate([estimates[counts], low[counts], high[counts]])
    if not len(core := core[np.isfinite(core)]) or not (width := np.ptp(core)):
        return -math.inf, math.inf
    every = np.concatenate([estimates, low, high, pooled, [0] * is_log])
    every = every[~np.isnan(every)].clip(core.min() - width / 2, core.max() + width / 2)
    limits = np.array([every.min() - width / 20, every.max() + width / 20])
    least, most = np.exp(limits) if is_log else limits
    return float(least), float(most)
