"""The importance and the effect of a model's columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL
from fastboot._text import joined, percent
from fastboot.exceptions import InputError
from fastboot.explanation import Effect, Explanation
from fastboot.plots._axes import (
    BLUE,
    CLASS_COLOURS,
    GREY,
    NotApplicable,
    axes,
    draw_estimates,
    finish,
    list_axes,
)
from fastboot.plots._text import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
MOST_COLUMNS = 30
_BAND = "±2 SD among the fits (not a confidence interval)"
# The histogram of the column takes this share of the axes' height.
_HISTOGRAM = 0.15


@shared_parameters()
def column_importance(explained: Explanation, ax: Axes | None = None) -> Axes:
    """Draw the importance of each column, with its 95% interval.

    Parameters
    ----------
    explained : Explanation
        From `explain`, with outcomes. Of many columns, the 30 most important are drawn.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not explained.importance:
        raise NotApplicable("there is no importance to draw, as explain was given no y, the outcomes")
    shown = dict(list(explained.importance.items())[:MOST_COLUMNS])
    ax = list_axes(ax, [text(name, 28) for name in shown])
    ax.axvline(0, color=GREY, linewidth=1)
    draw_estimates(ax, list(shown.values()))
    label = f"Worsening of {text(explained.measure)} when shuffled"
    if any(score.interval for score in shown.values()):
        label += f"\nwith its {INTERVAL_LABEL}"
    if len(shown) < len(explained.importance):
        ax.set_title(f"The first {len(shown)} of {len(explained.importance):,} columns", fontsize="medium")
    return finish(ax, xlabel=label)


def driver_bars(changes: dict[str, float], ax: Axes, *, quantity: str) -> Axes:
    """`changes` are how far each column moves the prediction, and `quantity` says what is predicted."""
    ax = list_axes(ax, [text(name, 28) for name in changes])
    ax.barh(range(len(changes)), list(changes.values()), 0.65, color=BLUE)
    label = f"Mean change in the {text(quantity, 36)}\nbetween two random values of the column"
    return finish(ax, xlabel=label)


@shared_parameters()
def effect_curve(explained: Explanation, ax: Axes | None = None, *, column: Any = None) -> Axes:
    """Draw the partial dependence of the prediction on one column, above a histogram of that column.

    The band shows how far the model's fits disagree, and is no confidence interval.

    Parameters
    ----------
    explained : Explanation
        From `explain`. Of many classes, the six that move most are drawn.
    ax
    column : str, optional
        By default, the one that matters most.

    Returns
    -------
    matplotlib.axes.Axes
    """
    name = explained._order[0] if column is None else str(column)
    if name not in explained._effects:
        raise InputError(f"column must be one of {listing(explained._effects, most=30)}, got {column!r}")
    effect, has_band = explained._effects[name], explained._band is not None
    shown = np.sort(np.argsort(-explained._ranges(name), kind="stable")[: len(CLASS_COLOURS)])
    labels = [text(explained._classes[curve], 18) for curve in shown] if len(shown) > 1 else [None]
    quantity = text(f"Mean {explained._prediction_name}", 60)
    if effect.is_category:
        ax = _draw_levels(ax, effect, shown, labels, has_band)
        left_out = f" (without its {effect.n_left_out:,} rarest levels)" if effect.n_left_out else ""
        ax.set_title(text(name) + left_out, fontsize="medium")
        ax.set(xlabel=quantity, ylabel="Level (share of rows)")
    else:
        _draw_curves(ax := axes(ax, 3.6), effect, shown, labels, has_band)
        unit = " (days)" if effect.values.dtype.kind == "m" else ""
        cycles = f" (each with its own {joined(effect.cycles)})" if effect.cycles else ""
        ax.set(xlabel=text(name) + unit + cycles, ylabel=quantity.replace(" per unit of", "\nper unit of"))
    if has_band:
        ax.fill_between([], [], color=BLUE if len(shown) == 1 else GREY, alpha=0.2, linewidth=0, label=_BAND)
    return finish(ax)


def _draw_levels(ax: Axes | None, effect: Effect, shown: Any, labels: list[Any], has_band: bool) -> Axes:
    names = [
        f"{text(value, 24)} ({percent(share)})"
        for value, share in zip(effect.values, effect.shares, strict=True)
    ]
    curves = effect.curves
    if effect.missing is not None:
        names.append(f"(missing) ({percent(effect.missing_share)})")
        curves = np.concatenate([curves, effect.missing[:, None]], axis=1)
    ax = list_axes(ax, names, line_height=0.33)
    for i, (curve, label) in enumerate(zip(shown, labels, strict=True)):
        lines = np.arange(len(names)) + 0.6 * (i - (len(shown) - 1) / 2) / len(shown)
        middle, low, high = curves[..., curve]
        if has_band:
            ax.hlines(lines, low, high, color=CLASS_COLOURS[i], alpha=0.2, linewidth=7)
        ax.plot(middle, lines, "o", color=CLASS_COLOURS[i], label=label)
    return ax


def _positions(ax: Axes, values: Array) -> Doubles:
    from matplotlib import dates

    if values.dtype.kind != "M":
        return values / np.timedelta64(1, "D") if values.dtype.kind == "m" else values
    ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=8))
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return np.asarray(dates.date2num(values))


def _draw_curves(ax: Axes, effect: Effect, shown: Array, labels: list[Any], has_band: bool) -> None:
    from matplotlib.ticker import MaxNLocator

    if effect.values.dtype.kind == "f":
        is_whole = bool((effect.values % 1 == 0).all())
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=is_whole, steps=[1, 2, 5, 10]))
    values = _positions(ax, effect.values)
    for colour, curve, label in zip(CLASS_COLOURS, shown, labels, strict=False):
        middle, low, high = effect.curves[..., curve]
        # The dates between two points fall elsewhere in their cycles, so no line may join them.
        if has_band and effect.cycles:
            ax.vlines(values, low, high, color=colour, alpha=0.2, linewidth=7)
        elif has_band:
            ax.fill_between(values, low, high, color=colour, alpha=0.2, linewidth=0)
        ax.plot(values, middle, "o" if effect.cycles else "o-", color=colour, markersize=3, label=label)
        if effect.missing is not None:
            ax.axhline(effect.missing[0, curve], color=colour, linestyle="--", linewidth=1)
    if effect.missing is not None:
        label = f"if missing ({percent(effect.missing_share)} of rows)"
        ax.plot([], [], color=BLUE if len(shown) == 1 else GREY, linestyle="--", linewidth=1, label=label)
    if len(effect.special_codes):
        _draw_special_codes(ax, effect, shown, has_band)
    if len(effect.places):
        _draw_histogram(ax, _positions(ax, effect.places), effect.shares)


def _draw_histogram(ax: Axes, positions: Doubles, shares: Doubles) -> None:
    bottom, top = ax.get_ylim()
    ticks = [tick for tick in ax.get_yticks() if bottom <= tick <= top]
    gap = max(np.diff(positions).min(), np.ptp(positions) / 100) if len(positions) > 1 else 1
    width = min(0.9 * gap, np.ptp(positions) / 25 or 1)
    # Beside a heap of zeros, a few rows must still be seen.
    heights = 0.9 * _HISTOGRAM * np.maximum(shares / shares.max(), 0.12 * (shares > 0))
    # One polygon, with no height between the bars: an artist for each would take most of the figure's time.
    x = (positions[:, None] + width * np.array([-0.5, -0.5, 0.5, 0.5])).ravel()
    y = (heights[:, None] * [0, 1, 1, 0]).ravel()
    ax.fill_between(x, y, transform=ax.get_xaxis_transform(), color=GREY, alpha=0.35, linewidth=0)
    ax.text(-0.015, _HISTOGRAM / 3, "rows", color=GREY, fontsize="small", ha="right", transform=ax.transAxes)
    # No ticks beside the bars, which have another scale.
    ax.set_yticks(ticks)
    ax.set_ylim(bottom - (top - bottom) * _HISTOGRAM / (1 - _HISTOGRAM), top)


def _draw_special_codes(ax: Axes, effect: Effect, shown: Array, has_band: bool) -> None:
    """Codes such as -999 are not amounts, so they stand to the right of the curve, beyond a line and the last tick."""
    low, high = (effect.values[0], effect.values[-1]) if len(effect.values) else (0, 0)
    step = (high - low or 1) / 4
    positions = high + step * np.arange(1, len(effect.special_codes) + 1)
    ticks = [tick for tick in ax.get_xticks() if low - step / 5 <= tick <= high] if len(effect.values) else []
    for colour, curve in zip(CLASS_COLOURS, shown, strict=False):
        middle, bottom, top = effect.special_curves[..., curve]
        if has_band:
            ax.vlines(positions, bottom, top, color=colour, alpha=0.2, linewidth=7)
        ax.plot(positions, middle, "D", color=colour, markersize=5)
    ax.axvline(high + step / 2, color=GREY, linewidth=1)
    title = f"special codes ({percent(effect.special_shares.sum())} of rows)"
    ax.text(1, 1.01, title, color=GREY, fontsize="small", ha="right", va="bottom", transform=ax.transAxes)
    names = [f"{code:.10g}" for code in effect.special_codes]
    ax.set_xticks([*ticks, *positions], [*(f"{tick:,.10g}" for tick in ticks), *names])
    ax.set_xlim(right=positions[-1] + step / 2)
