"""The plots that only `validate` has: subgroups, their rates of decision, and drift."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._checks import listing
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL
from fastboot.exceptions import InputError, InputTypeError
from fastboot.measures import MeasureLike
from fastboot.plots._axes import BLUE, GREY, ORANGE, RED, NotApplicable, draw_estimates, finish, list_axes
from fastboot.plots._text import text
from fastboot.validation import (
    FOUR_FIFTHS,
    MODERATE_DRIFT,
    STRONG_DRIFT,
    Monitoring,
    Validation,
    reference_name,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
_MOST_COLUMNS, _NAME_WIDTH = 15, 30
_HIGHEST_RATIO_SHOWN = 3


def _require_validation(checked: Validation) -> Validation:
    if not isinstance(checked, Validation):
        raise InputTypeError(f"checked must be the result of validate, got a {type(checked).__name__}")
    return checked


def _shown_columns(checked: Validation, by: Any) -> list[Any]:
    if by is not None and by not in checked.subgroups:
        raise InputError(f"by must be one of {listing(checked.subgroups)}, got {by!r}")
    return [*checked.subgroups] if by is None else [by]


def _line_name(column: Any, value: Any) -> str:
    return f"{text(column, 16)}: {text(value, _NAME_WIDTH)}"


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
    whole = checked[next(iter(checked)) if measure is None else measure]
    lines = [
        (_line_name(column, value), subgroup[whole.measure])
        for column in _shown_columns(checked, by)
        for value, subgroup in checked.subgroups[column].items()
    ]
    names, scores = zip(*lines, strict=True)
    ax = list_axes(ax, names)
    draw_estimates(ax, scores, "subgroup")
    for line, score in enumerate(scores):
        if np.isnan(score.estimate):
            ax.text(0.02, line, "undefined", color=GREY, va="center", transform=ax.get_yaxis_transform())
    if np.isfinite(whole.estimate):
        ax.axvline(whole.estimate, color=ORANGE, zorder=1, label="all rows")
    return finish(ax, title="Subgroups", xlabel=text(whole.measure))


@shared_parameters(subgroup_scores)
def impact_ratios(checked: Validation, ax: Axes | None = None, *, by: Any = None) -> Axes:
    """Plot each subgroup's adverse impact ratio with its 95% interval, beside the line of the four-fifths rule.

    The ratio is the subgroup's rate of the favourable decision, such as approval, over that of the reference.

    Parameters
    ----------
    checked, ax, by

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not _require_validation(checked).decision_rates:
        raise NotApplicable("impact_ratios needs subgroups, and a decision that is favourable")
    shown = {column: checked.decision_rates[column] for column in _shown_columns(checked, by)}
    lines = [(column, value, rate) for column, rates in shown.items() for value, rate in rates.items()]
    ax = list_axes(ax, [_line_name(column, value) for column, value, _ in lines])
    ratios = np.array([rate.ratio for *_, rate in lines])
    low, high = np.transpose([rate.ratio_interval or (np.nan, np.nan) for *_, rate in lines])
    is_reference = np.array([value == shown[column].reference for column, value, _ in lines])
    # An interval that has no upper end runs off the axis.
    right = 1.05 * max([1.1, *ratios[np.isfinite(ratios)], *high[high < _HIGHEST_RATIO_SHOWN]])
    ticks, colours = np.arange(len(lines)), np.where(ratios < FOUR_FIFTHS, RED, BLUE)
    ax.hlines(
        ticks, low, np.minimum(high, right), colors=[*colours], alpha=0.5, linewidth=2, label=INTERVAL_LABEL
    )
    ax.scatter(ratios[~is_reference], ticks[~is_reference], c=colours[~is_reference], clip_on=False)
    ax.plot(ratios[is_reference], ticks[is_reference], "o", color=GREY, fillstyle="none", label="reference")
    ax.axvline(1, color=GREY, linestyle=":", linewidth=1)
    ax.axvline(FOUR_FIFTHS, color=ORANGE, linestyle="--", linewidth=1, label="four-fifths")
    ax.set_xlim(max(min([0.75, *low[np.isfinite(low)]]) - 0.05, 0), right)
    title = f"Favourable: {text(next(iter(shown.values()))._decision, 30)}"
    return finish(ax, title=title, xlabel="Adverse impact ratio")


@shared_parameters()
def column_drift(checked: Validation | Monitoring, ax: Axes | None = None) -> Axes:
    """Plot the population stability index (PSI) of the model's score, and of the 15 columns that have drifted most.

    Parameters
    ----------
    checked : Validation or Monitoring
        Of a model that holds a summary of its training rows, as one of format 1 does not.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    if (
        model := (checked if isinstance(checked, Monitoring) else _require_validation(checked))._model
    ) is None:
        raise NotApplicable("column_drift needs a model, but only predictions were given")
    if not (drifts := checked._drifts):
        raise NotApplicable(
            "column_drift needs a summary of the training rows, which a model of format 1 lacks"
        )
    columns = sorted(drifts, key=lambda name: -drifts[name].psi)[:_MOST_COLUMNS]
    lines = [(text(name, _NAME_WIDTH), drifts[name]) for name in columns]
    if checked._score_drift is not None:
        lines.insert(0, ("(the score)", checked._score_drift))
    names, shown = zip(*lines, strict=True)
    ax, ticks = list_axes(ax, names), range(len(lines))
    colours = [RED if drift.is_clear else BLUE for drift in shown]
    ax.barh(ticks, [drift.psi for drift in shown], 0.65, color=colours)
    ax.plot([drift.noise for drift in shown], ticks, "|", color="black", label="upper limit of chance")
    ax.axvline(MODERATE_DRIFT, color=GREY, linestyle=":", linewidth=1, label="moderate")
    ax.axvline(STRONG_DRIFT, color=GREY, linestyle="--", linewidth=1, label="strong")
    title = f"Drift since {reference_name(model)}"
    if len(columns) < len(drifts):
        title += f"\nthe {len(columns)} highest of {len(drifts):,} columns"
    return finish(ax, title=title, xlabel="Population stability index (PSI)")
