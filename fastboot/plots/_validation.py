"""What `validate` adds to the plots of held-out answers: net benefit, subgroups and drift."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._checks import listing
from fastboot._docstrings import shared_parameters
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import MeasureLike
from fastboot.plots._axes import BLUE, GREEN, GREY, ORANGE, RED, SIZE, NotApplicable, axes, finish
from fastboot.plots._held_out import judged_rows
from fastboot.plots._text import text
from fastboot.tuning import Tuned
from fastboot.validation import MODERATE_DRIFT, STRONG_DRIFT, Validation, net_benefits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS, _NAME_WIDTH = 15, 30


def _require_validation(checked: Validation) -> Validation:
    if not isinstance(checked, Validation):
        raise InputTypeError(f"checked must be the result of validate, got a {type(checked).__name__}")
    return checked


def _axes_for_lines(ax: Axes | None, n_lines: int) -> Axes:
    return axes(ax, (SIZE[0], 1.8 + 0.25 * n_lines))


@shared_parameters()
def decision_curve(result: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the net benefit of acting at each threshold, beside treating all and treating none.

    Parameters
    ----------
    result : Tuned or Validation
        Of a model with probabilities of two classes. A `Validation` also shows what it was held against.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    predictions, _ = judged_rows(result, "decision_curve")
    if predictions.n_classes != 2 or not predictions.probabilistic:
        raise NotApplicable("decision_curve needs probabilities of two classes")
    if isinstance(result, Validation):
        curves, threshold = result._benefits or {}, result.threshold
    else:
        curves, threshold = net_benefits(predictions)._asdict(), result.model.threshold
    ax, thresholds = axes(ax), curves["threshold"]
    ax.plot(thresholds, curves["model"], color=BLUE, linewidth=2, zorder=3, label="the model")
    if "against" in curves:
        ax.plot(thresholds, curves["against"], color=GREEN, linewidth=1.2, label="the other")
    ax.plot(thresholds, curves["treat_all"], "--", color=GREY, linewidth=1, label="treat all")
    ax.axhline(0, color="black", linewidth=0.8, label="treat none")
    if threshold is not None and threshold <= thresholds[-1]:
        ax.axvline(threshold, color=ORANGE, linewidth=1, label="the model's threshold")
    # No rule gains more than the prevalence, and treating all falls without limit.
    top = float(predictions._shares[0, predictions.positive]) or 0.01
    return finish(
        ax,
        title="Decision curve",
        xlabel=f"Threshold probability of class {text(result.positive)}",
        ylabel="Net benefit (true positives per row)",
        xlim=(0, thresholds[-1]),
        ylim=(-0.25 * top, 1.08 * top),
    )


@shared_parameters()
def subgroup_scores(
    checked: Validation, ax: Axes | None = None, *, measure: MeasureLike | None = None, by: Any = None
) -> Axes:
    """Plot one measure in each subgroup with its 95% interval, beside its value on all rows.

    Parameters
    ----------
    checked : Validation
        From a call with `by`.
    ax
    measure : str, Measure or function, optional
        One of those that were scored; by default the first.
    by : str, optional
        One of the columns of `by`; by default all.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not _require_validation(checked).subgroups:
        raise NotApplicable("subgroup_scores needs subgroups; give validate by=")
    if by is not None and by not in checked.subgroups:
        raise InputError(f"by must be one of {listing(checked.subgroups)}, got {by!r}")
    whole = checked[next(iter(checked)) if measure is None else measure]
    lines = [
        (f"{text(column, 16)}: {text(value, _NAME_WIDTH)}", subgroup[whole.measure])
        for column in (checked.subgroups if by is None else [by])
        for value, subgroup in checked.subgroups[column].items()
    ]
    ax = _axes_for_lines(ax, len(lines))
    estimates = [score.estimate for _, score in lines]
    ax.plot(estimates, range(len(lines)), "o", color=BLUE, label="subgroup")
    low, high = np.transpose([score.interval or (np.nan, np.nan) for _, score in lines])
    ax.hlines(range(len(lines)), low, high, color=BLUE, alpha=0.5, linewidth=2, label="95% interval")
    for place in np.flatnonzero(np.isnan(estimates)).tolist():
        ax.text(0.02, place, "undefined", color=GREY, va="center", transform=ax.get_yaxis_transform())
    if np.isfinite(whole.estimate):
        ax.axvline(whole.estimate, color=ORANGE, zorder=1, label="all rows")
    ax.set_yticks(range(len(lines)), [name for name, _ in lines], fontsize="small")
    return finish(ax, title="Subgroups", xlabel=text(whole.measure), ylim=(len(lines) - 0.4, -0.6))


@shared_parameters()
def column_drift(checked: Validation, ax: Axes | None = None) -> Axes:
    """Plot the population stability index of the score, and of the 15 columns that have drifted most.

    Parameters
    ----------
    checked : Validation
        Of a model that holds a summary of its training rows, as one of format 1 does not.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not (drifts := _require_validation(checked)._drifts):
        raise NotApplicable(
            "column_drift needs a summary of the training rows, which a model of format 1 lacks"
        )
    names = sorted(drifts, key=lambda name: -drifts[name].psi)[:_MOST_COLUMNS]
    lines = [(text(name, _NAME_WIDTH), drifts[name]) for name in names]
    if checked._score_drift is not None:
        lines.insert(0, ("(the score)", checked._score_drift))
    ax, places = _axes_for_lines(ax, len(lines)), range(len(lines))
    ax.barh(
        places, [one.psi for _, one in lines], 0.65, color=[RED if one.is_clear else BLUE for _, one in lines]
    )
    ax.plot([one.noise for _, one in lines], places, "|", color="black", label="reach of chance")
    ax.axvline(MODERATE_DRIFT, color=GREY, linestyle=":", linewidth=1, label="moderate")
    ax.axvline(STRONG_DRIFT, color=GREY, linestyle="--", linewidth=1, label="strong")
    ax.set_yticks(places, [name for name, _ in lines], fontsize="small")
    some = f"\nthe {len(names)} highest of {len(drifts):,} columns" * (len(names) < len(drifts))
    ylim = (len(lines) - 0.4, -0.6)
    return finish(ax, title=f"Drift since training{some}", xlabel="Population stability index", ylim=ylim)
