"""The plots of a model's life after training: drift by period, and what a recalibration changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot.exceptions import InputTypeError
from fastboot.plots._axes import BLUE, GREY, ORANGE, RED, NotApplicable, axes, finish, list_axes
from fastboot.plots._text import text
from fastboot.validation import MODERATE_DRIFT, STRONG_DRIFT, Monitoring, RecalibrationRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS, _MOST_TICKS, _MOST_FIGURES, _NAME_WIDTH = 15, 12, 12, 24
_PALE = "#E8EEF2"
_PARAMETERS = """
watched : Monitoring
    The result of `monitor`.
"""


def _require_monitoring(watched: Monitoring) -> Monitoring:
    if not isinstance(watched, Monitoring):
        raise InputTypeError(f"watched must be the result of monitor, got a {type(watched).__name__}")
    return watched


def _label_periods(ax: Axes, watched: Monitoring) -> float:
    """The latest always has its name. Return how far below the axes the legend must go, in points."""
    names = [text(name, 14) for name in watched.periods]
    ticks = range(len(names))[:: -(1 + (len(names) - 1) // _MOST_TICKS)]
    ax.set_xticks(
        ticks, [names[at] for at in ticks], fontsize="small", rotation=45, ha="right", rotation_mode="anchor"
    )
    return 16 + 4 * max(map(len, names))


@shared_parameters(_PARAMETERS)
def drift_by_period(watched: Monitoring, ax: Axes | None = None) -> Axes:
    """Plot the population stability index (PSI) in each period, of the score and the 15 columns that drifted most.

    A cell is coloured only if its index passes what chance can give. Up to 12 periods also show the figures.

    Parameters
    ----------
    watched, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    from matplotlib.colors import ListedColormap

    periods = _require_monitoring(watched).periods.values()
    columns = [name for name in watched._worst_columns if name != watched.by or len(periods) == 1][
        :_MOST_COLUMNS
    ]
    lines = [(text(name, _NAME_WIDTH), [period._drifts[name] for period in periods]) for name in columns]
    if of_score := [period._score_drift for period in periods if period._score_drift]:
        lines.insert(0, ("(the score)", of_score))
    ax = list_axes(ax, [name for name, _ in lines])
    colours = {
        "too few rows": "white",
        "stable": _PALE,
        f"over {MODERATE_DRIFT}": ORANGE,
        f"over {STRONG_DRIFT}": RED,
    }
    grades = [
        [
            (drift.is_clear or drift.noise <= STRONG_DRIFT) + drift.is_clear + drift.is_strong
            for drift in drifts
        ]
        for _, drifts in lines
    ]
    edges = (np.arange(n + 1) - 0.5 for n in (len(periods), len(lines)))
    ax.pcolormesh(
        *edges, grades, cmap=ListedColormap([*colours.values()]), vmin=-0.5, vmax=3.5, ec="#C8D0D6", lw=0.3
    )
    for line, (_, drifts) in enumerate(lines if len(periods) <= _MOST_FIGURES else ()):
        for at, drift in enumerate(drifts):
            figure = f"{drift.psi:.2f}".removeprefix("0") if drift.psi < 1 else f"{drift.psi:.1f}"
            ax.text(
                at,
                line,
                figure,
                ha="center",
                va="center",
                fontsize="x-small",
                color="black" if drift.is_clear else GREY,
            )
    for label, colour in colours.items():
        ax.plot([], [], "s", color=colour, markeredgecolor=GREY, markeredgewidth=0.5, label=label)
    return finish(ax, _label_periods(ax, watched), title=f"PSI by period, since {watched.reference}")


@shared_parameters(_PARAMETERS)
def score_by_period(watched: Monitoring, ax: Axes | None = None) -> Axes:
    """Plot the mean score in each period beside that of training, and mark where its distribution has drifted.

    Parameters
    ----------
    watched, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    periods, ax = [*_require_monitoring(watched).periods.values()], axes(ax, 3.6)
    ax.plot([period.mean_score for period in periods], "o-", color=BLUE, markersize=4, label="mean score")
    if drifted := [at for at, period in enumerate(periods) if period.score_drifted]:
        ax.plot(drifted, [periods[at].mean_score for at in drifted], "D", color=RED, label="drifted")
    if (then := watched._reference_score) is not None:
        ax.axhline(then, color=GREY, linestyle="--", linewidth=1, label=f"in {watched.reference}")
    if watched._model._rule.outcome.link != "identity":
        # Cut short, the axis would make noise look like a trend.
        ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
    return finish(
        ax, _label_periods(ax, watched), title="The score by period", ylabel=text(watched._score_name)
    )


@shared_parameters()
def recalibration_curve(record: RecalibrationRecord, ax: Axes | None = None) -> Axes:
    """Plot what was observed against the mean prediction in up to 10 bins, before and after a recalibration.

    Parameters
    ----------
    record : RecalibrationRecord
        One of a model's `recalibrations`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(record, RecalibrationRecord):
        raise InputTypeError(f"record must be one of a model's recalibrations, got a {type(record).__name__}")
    if not record.calibration:
        raise NotApplicable("recalibration_curve needs more rows")
    (observed, before, after), ax = np.transpose(record.calibration), axes(ax, 4.4)
    ax.plot(before, observed, "s-", color=ORANGE, markersize=4, linewidth=1, label="before")
    ax.plot(after, observed, "o-", color=BLUE, markersize=4, linewidth=1, label="after")
    ends = [np.min(record.calibration), np.max(record.calibration)]
    ax.plot(ends, ends, ":", color=GREY, linewidth=1, label="perfect")
    xlabel = f"Mean {text(record.prediction, 50)}"
    return finish(ax, title="Calibration before and after", xlabel=xlabel, ylabel="Observed")
