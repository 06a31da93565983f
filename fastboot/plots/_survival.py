"""Kaplan-Meier curves by risk group, beside those that the model predicts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Array
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Survival
from fastboot.plots._axes import BLUE, GREEN, GREY, ORANGE, RED, axes, finish
from fastboot.plots._results import RESULT, outcome_of, require_applicable
from fastboot.tuning import Tuned
from fastboot.validation import Validation, risk_group_table, round_times

if TYPE_CHECKING:
    from matplotlib.axes import Axes
# By the number of groups, the name and the colour of each.
_GROUPS = {
    1: [("all rows", BLUE)],
    2: [("lower risk", BLUE), ("higher risk", RED)],
    3: [("low risk", BLUE), ("middle", GREEN), ("high risk", RED)],
    4: [("lowest risk", BLUE), ("second", GREEN), ("third", ORANGE), ("highest risk", RED)],
}
# In points: from the axis down to the heading of the numbers at risk, and from one of their lines to the next.
_TABLE_TOP, _LINE_HEIGHT = 44, 12


def has_competing_events(result: Tuned | Validation) -> bool:
    return bool((result._predictions._targets["event"] > 1).any())


def _write_line(ax: Axes, line: int, name: str, cells: dict[float, int], colour: str) -> None:
    """A line of the numbers at risk. The layout leaves room for its name, and so for all of it."""
    drop = -_TABLE_TOP - _LINE_HEIGHT * line
    style: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small", "color": colour}
    style |= {"xycoords": ax.get_xaxis_transform(), "annotation_clip": False}
    ax.annotate(name, (0, 0), (-24, drop), ha="right", **style)
    for time, count in cells.items():
        ax.annotate(f"{count:,}", (time, 0), (0, drop), ha="center", in_layout=False, **style)


@shared_parameters(RESULT)
def kaplan_meier(result: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot Kaplan-Meier curves by risk group, with the model's mean curves and the numbers at risk.

    There are two to four groups of equal size, by the predicted risk at the horizon. Where events compete, the curves
    are the Aalen-Johansen cumulative incidence of the event. Risks that were given in the place of a model are marked
    at the horizon alone.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    fastboot.validation.Validation.kaplan_meier : The numbers.
    """
    require_applicable("kaplan_meier", result, "censored times")
    outcome, competes = outcome_of(result), has_competing_events(result)
    assert isinstance(outcome, Survival)
    has_curves = isinstance(result, Tuned) or result._model is not None
    table = risk_group_table(result._sample, has_curves)
    groups, end = _GROUPS[table["group"].max()], table["time"].max()
    ax, ticks, style = axes(ax, 5.0), round_times(end), "--" if has_curves else "D"

    def heights(risks: Array) -> Array:
        return risks if competes else 1 - risks

    _write_line(ax, 0, "At risk", {}, "black")
    for number, (name, colour) in enumerate(groups, 1):
        group = {column: values[table["group"] == number] for column, values in table.items()}
        ax.plot(
            group["time"], heights(group["observed"]), drawstyle="steps-post", color=colour, linewidth=1.5
        )
        ax.plot(group["time"], heights(group["predicted"]), style, color=colour, linewidth=1, markersize=5)
        at_risk = group["at_risk"][np.abs(group["time"][:, None] - ticks).argmin(axis=0)]
        _write_line(ax, number, name, dict(zip(ticks.tolist(), at_risk.tolist(), strict=True)), colour)
    ax.plot([], [], color="black", linewidth=1.5, label="observed")
    ax.plot([], [], style, color="black", linewidth=1, markersize=5, label="mean predicted")
    ax.axvline(outcome.horizon, color=GREY, linestyle=":", linewidth=1, label="horizon")
    ax.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks])
    ax.set(xlim=(0, 1.04 * end), xlabel="Time", ylim=(0, None) if competes else (None, 1.005))
    title = f"{'Aalen-Johansen' if competes else 'Kaplan-Meier'} curves by risk group"
    ylabel = "Cumulative incidence of the event" if competes else "Share free of the event"
    return finish(ax, _TABLE_TOP + _LINE_HEIGHT * len(groups) + 4, title=title, ylabel=ylabel)
