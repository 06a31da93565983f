"""The result of `experiments.stability`: the instability plots of Riley & Collins (2023), and the ratios."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL, LEVEL_TEXT
from fastboot._outcomes import Survival
from fastboot.exceptions import InputTypeError
from fastboot.plots._axes import BLUE, GREY, ORANGE, NotApplicable, axes, finish, list_axes, on_log_scale
from fastboot.plots._text import text
from fastboot.validation import cumulative_incidence, quantile_bins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fastboot.experiments import PlottedRows, Stability

_RESULT = """
result : Stability
    From `experiments.stability`.
"""
_MOST_ROWS, _MOST_REPEATS, _MOST_RATIOS = 1000, 200, 40
_BAND_BINS, _ROWS_PER_BAND_BIN = 40, 15
_CALIBRATION_BINS, _ROWS_PER_CALIBRATION_BIN = 10, 50
# The ratio of the greatest prediction to the median, past which a linear axis would crowd most rows into a corner.
_SKEWED = 10


def _rows(plot: str, result: Stability) -> PlottedRows:
    from fastboot.experiments import Stability

    if not isinstance(result, Stability):
        raise InputTypeError(f"{plot} needs the result of stability, got a {type(result).__name__}")
    return result._plotted


def _label(result: Stability, whose: str = "The model's") -> str:
    return f"{whose} {text(result._prediction_name, 46)}"


def _is_skewed(result: Stability) -> bool:
    predictions = result._plotted.stability.predictions
    is_positive = result._outcome.link == "log" and predictions.min() > 0
    return bool(is_positive and predictions.max() > _SKEWED * np.median(predictions))


def _dots(ax: Axes, x: Doubles, y: Doubles) -> None:
    ax.plot(x[:_MOST_ROWS], y[:_MOST_ROWS], ".", color=BLUE, alpha=0.4, markeredgewidth=0, rasterized=True)


@shared_parameters(_RESULT)
def prediction_instability(result: Stability, ax: Axes | None = None) -> Axes:
    """Plot each resample's prediction for a row against the model's own, with the middle 95% of them.

    It shows up to 1,000 rows and 200 resamples. The lines are the 2.5th and 97.5th percentiles over the resamples,
    averaged over rows with like predictions. `Stability.interval` also allows for shrinkage.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    plotted = _rows("prediction_instability", result)
    ax, rows = axes(ax, 4.6), plotted.stability
    cloud = rows.replicates[:_MOST_ROWS, :_MOST_REPEATS]
    own = rows.predictions[:_MOST_ROWS].repeat(cloud.shape[1])
    alpha = min(0.5, 30 / cloud.size**0.5)
    ax.plot(
        own, cloud.ravel(), ".", color=GREY, alpha=alpha, markersize=3, markeredgewidth=0, rasterized=True
    )
    n_bins = int(np.clip(len(rows.predictions) // _ROWS_PER_BAND_BIN, 2, _BAND_BINS))
    bins = quantile_bins(rows.predictions, plotted.weights, n_bins)
    middles = _means(bins, rows.predictions, plotted.weights)
    labels = f"middle {LEVEL_TEXT} of the resamples", None
    for ends, label in zip(
        result._repeats.percentiles(rows.replicates.T.astype(np.float64)), labels, strict=True
    ):
        ax.plot(middles, _means(bins, ends, plotted.weights), "--", color=ORANGE, label=label)
    ax.plot([own.min(), own.max()], [own.min(), own.max()], color=BLUE, linewidth=1, label="no change")
    if _is_skewed(result):
        on_log_scale(ax, "x", "y")
    return finish(
        ax, title="Prediction instability", xlabel=_label(result), ylabel="That of a resample's model"
    )


@shared_parameters(_RESULT)
def mape_instability(result: Stability, ax: Axes | None = None) -> Axes:
    """Plot how far the resamples' predictions for a row lie from the model's, on average, against the model's.

    That is the row's mean absolute prediction error (MAPE), in the unit of the prediction. It shows up to 1,000 rows.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    rows = _rows("mape_instability", result).stability
    _dots(ax := axes(ax), rows.predictions, rows.mape)
    ax.axhline(result.mape, color=ORANGE, linestyle="--", label="mean of all rows")
    if _is_skewed(result):
        on_log_scale(ax, "x", "y")
    else:
        ax.set_ylim(bottom=0)
    return finish(ax, title="MAPE instability", xlabel=_label(result), ylabel="Mean absolute change (MAPE)")


@shared_parameters(_RESULT)
def classification_instability(result: Stability, ax: Axes | None = None) -> Axes:
    """Plot the share of resamples whose model decides a row otherwise, against the model's risk for it.

    Every model is read by the decision rule of the table's own. It shows up to 1,000 rows.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    rows = _rows("classification_instability", result).stability
    if result.classification_instability is None:
        noun = result._outcome.words.noun
        raise NotApplicable(f"classification_instability needs a decision, but the outcome is {noun}")
    _dots(ax := axes(ax), rows.predictions, rows.changed)
    if (threshold := result.model.threshold) is not None:
        ax.axvline(threshold, color=ORANGE, linestyle="--", label=f"threshold, {threshold:.3g}")
    ylabel = "Share of resamples that decide otherwise"
    return finish(
        ax, title="Classification instability", xlabel=_label(result), ylabel=ylabel, ylim=(-0.02, 1)
    )


def _means(bins: Indices, values: Doubles, weights: Doubles) -> Doubles:
    return np.bincount(bins, values * weights) / np.bincount(bins, weights)


def _calibration(plotted: PlottedRows, predictions: Doubles) -> tuple[Doubles, Doubles]:
    """The mean prediction in each of its bins, and what was observed there."""
    rows, weights, outcome = plotted.rows, plotted.weights, plotted.rows.outcome
    n_bins = int(np.clip(rows.n_rows // _ROWS_PER_CALIBRATION_BIN, 3, _CALIBRATION_BINS))
    bins = quantile_bins(predictions, weights, n_bins)
    if isinstance(outcome, Survival):
        times, events, horizon = rows.targets["time"], rows.targets["event"], np.array([outcome.horizon])
        members = (bins == number for number in range(bins.max() + 1))
        observed = np.concatenate(
            [cumulative_incidence(times[k], events[k], weights[k], horizon) for k in members]
        )
    else:
        y_true = rows.targets == plotted.stability.classes if outcome.is_categorical else rows.screened
        observed = _means(bins, y_true, weights)
    return _means(bins, predictions, weights), observed


@shared_parameters(_RESULT)
def calibration_instability(result: Stability, ax: Axes | None = None) -> Axes:
    """Plot the calibration of each resample's model on the table's own rows, in up to 10 bins.

    It shows up to 200 resamples, on up to 20,000 rows. The models were trained on most of those rows, so the spread of
    the curves is what tells, and not how near they lie to the diagonal. Observed risks allow for any censoring.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    from matplotlib.collections import LineCollection

    plotted = _rows("calibration_instability", result)
    ax, rows = axes(ax, 4.6), plotted.stability
    curves = [np.column_stack(_calibration(plotted, each)) for each in rows.replicates.T[:_MOST_REPEATS]]
    ax.add_collection(LineCollection(curves, colors=GREY, alpha=0.15, linewidths=0.7, label="resamples"))
    ax.plot(*_calibration(plotted, rows.predictions), "o-", color=BLUE, markersize=4, label="the model")
    ends = ax.dataLim.intervalx.copy()
    ax.plot(ends, ends, ":", color="black", linewidth=1, label="perfect")
    finish(ax, title="Calibration instability", xlabel=_label(result, "Mean"), ylabel="Observed")
    if legend := ax.get_legend():
        legend.get_lines()[0].set_alpha(0.6)
    return ax


@shared_parameters(_RESULT)
def ratio_estimates(result: Stability, ax: Axes | None = None) -> Axes:
    """Draw the first 40 odds, hazard or rate ratios, or differences, with their intervals, as a forest plot.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    _rows("ratio_estimates", result)
    if not (ratios := result._ratios[:_MOST_RATIOS]):
        raise NotApplicable("ratio_estimates needs a column with two values to contrast")
    ax = list_axes(ax, [text(result._ratio_name(ratio, 15), 56) for ratio in ratios], 0.22)
    estimates, low, high = np.array([(ratio.estimate, ratio.low, ratio.high) for ratio in ratios]).T
    ax.plot(estimates, range(len(ratios)), "o", color=BLUE, markersize=4, label="estimate")
    ax.hlines(range(len(ratios)), low, high, color=BLUE, alpha=0.5, linewidth=2, label=INTERVAL_LABEL)
    is_ratio = result._outcome.link != "identity"
    ax.axvline(int(is_ratio), color=GREY, linestyle=":", linewidth=1)
    if is_ratio:
        on_log_scale(ax, "x")
    n_more = len(result._ratios) - len(ratios)
    title = (
        f"The first {len(ratios)} of {len(result._ratios):,} contrasts"
        if n_more
        else "Each column's contrasts"
    )
    return finish(ax, title=title, xlabel=result.ratio.capitalize())
