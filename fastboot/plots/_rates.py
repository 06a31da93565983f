"""The plots of counts and amounts: the Lorenz curve, lift, double lift, and observed over expected by level."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Array
from fastboot._checks import listing
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Rate
from fastboot._text import percent
from fastboot.exceptions import InputError
from fastboot.measures import get_measure
from fastboot.plots._axes import BLUE, GREEN, GREY, ORANGE, RED, NotApplicable, axes, finish, list_axes
from fastboot.plots._results import RESULT, band_name, outcome_of, require_applicable
from fastboot.plots._text import text
from fastboot.tuning import Tuned
from fastboot.validation import Validation, double_lift_table, lift_table, lorenz_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
_NEEDS = "counts or amounts"
# A level with next to no exposure has an interval that would squeeze all the others.
_WIDEST_RATIO = 3.0


def exposure_word(result: Tuned | Validation) -> str:
    """Without an exposure, each row is one unit of it."""
    outcome = outcome_of(result)
    return "exposure" if isinstance(outcome, Rate) and outcome.has_exposure else "rows"


def _rate_name(result: Tuned | Validation) -> str:
    per = "unit of exposure" if exposure_word(result) == "exposure" else "row"
    return f"{result.task.capitalize()} per {per}"


@shared_parameters(RESULT)
def lorenz_curve(result: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the ordered Lorenz curve of counts or amounts, with its Gini index.

    Rows are ordered by their predicted rate. The curve is the share of the observed total against the share of
    exposure, and the index is twice its area below the diagonal. A `Validation` also shows its comparator, `against`.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_applicable("lorenz_curve", result, _NEEDS)
    if (table := lorenz_table(sample := result._sample)) is None:
        raise NotApplicable("lorenz_curve needs a total above 0, but every row's is 0")
    ax, curves = axes(ax, 4.4), [("model", "the model", BLUE), ("against", "the comparator", GREEN)]
    for predictions, (name, label, colour) in zip(sample.by_model, curves, strict=False):
        gini = get_measure("gini")(predictions)[0]
        ax.plot(table["exposure"], table[name], color=colour, label=f"{label}, Gini {gini:z.3f}")
    ax.fill_between(table["exposure"], table["model"], table["exposure"], color=BLUE, alpha=0.1, linewidth=0)
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1, label="one rate for all")
    ax.set(
        xlim=(0, 1), ylim=(0, 1), xlabel=f"Share of {exposure_word(result)}, from the lowest predicted rate"
    )
    return finish(ax, title="Ordered Lorenz curve", ylabel=f"Share of the observed {result.task}")


def _draw_observed(ax: Axes, result: Tuned | Validation, table: dict[str, Array], unit: float = 1) -> None:
    ax.plot(table["bin"], table["observed"] / unit, "o", color="black", ms=5, zorder=3, label="observed")
    ends = table["low"] / unit, table["high"] / unit
    ax.vlines(table["bin"], *ends, color="black", alpha=0.3, lw=2, label=band_name(result, "interval"))


def _bin_name(result: Tuned | Validation, table: dict[str, Array]) -> str:
    """Tied rows stay together, and then the bins are no tenths."""
    shares = table["exposure"] / table["exposure"].sum()
    return f"{'Decile' if np.allclose(shares, 0.1, atol=0.03) else 'Bin'} of {exposure_word(result)}"


@shared_parameters(RESULT)
def lift_chart(result: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the observed and the predicted rate in each decile of exposure, from the lowest predicted rate.

    Parameters
    ----------
    result, ax

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    fastboot.validation.Validation.lift : The numbers, and how their intervals are found.
    """
    require_applicable("lift_chart", result, _NEEDS)
    ax, table = axes(ax), lift_table(result._sample)
    _draw_observed(ax, result, table)
    ax.plot(table["bin"], table["model"], ".-", color=BLUE, label="predicted")
    overall = np.average(table["observed"], weights=table["exposure"])
    ax.axhline(overall, linestyle=":", color=GREY, linewidth=1, label="overall")
    ax.set(xticks=table["bin"], ylim=(0, None), xlabel=f"{_bin_name(result, table)}, by predicted rate")
    return finish(ax, title="Lift", ylabel=_rate_name(result))


@shared_parameters()
def double_lift_chart(checked: Validation, ax: Axes | None = None) -> Axes:
    """Plot the observed rate, the model's and a current tariff's, in deciles of exposure by the ratio of those two.

    Each is divided by its own overall rate, so that a tariff's loading does not count. The observed rates follow the
    better of the two.

    Parameters
    ----------
    checked : Validation
        Of counts or amounts, with the tariff or another model as `against`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_applicable("double_lift_chart", checked, _NEEDS)
    if (table := double_lift_table(checked._sample)) is None:
        raise NotApplicable(
            "double_lift_chart needs a comparator, such as a current tariff; give validate against="
        )

    def overall(name: str) -> float:
        return float(np.average(table[name], weights=table["exposure"])) or 1.0

    _draw_observed(ax := axes(ax, 4.4), checked, table, overall("observed"))
    ax.plot(table["bin"], table["model"] / overall("model"), ".-", color=BLUE, label="the model")
    ax.plot(table["bin"], table["against"] / overall("against"), ".--", color=GREEN, label="the comparator")
    ax.set(xticks=table["bin"], xlabel=f"{_bin_name(checked, table)}, by model over comparator")
    return finish(ax, title="Double lift", ylabel="Rate, relative to its own overall rate")


@shared_parameters(RESULT)
def observed_over_expected(result: Tuned | Validation, ax: Axes | None = None, *, column: Any = None) -> Axes:
    """Plot the observed over the expected total in each level of a column, or each band of its numbers.

    Parameters
    ----------
    result, ax
    column : str, optional
        By default, the one whose levels are furthest off.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    fastboot.validation.Validation.observed_over_expected : The numbers of all columns.
    """
    require_applicable("observed_over_expected", result, _NEEDS)
    if not (tables := result._by_level):
        raise NotApplicable("observed_over_expected needs a column that varies among the rows")
    name = next(iter(tables)) if column is None else str(column)
    if name not in tables:
        raise InputError(f"column must be one of {listing(tables, most=30)}, got {column!r}")
    table = tables[name]
    shares, ratios = table["exposure"] / table["exposure"].sum(), table["ratio"]
    names = [
        f"{text(level, 30)} ({percent(share)})" for level, share in zip(table["level"], shares, strict=True)
    ]
    ax, lines = list_axes(ax, names), np.arange(len(names))
    overall = table["observed"].sum() / (table["expected"].sum() or np.nan)
    colours = np.where((table["low"] > overall) | (table["high"] < overall), RED, BLUE).tolist()
    ax.hlines(lines, table["low"], table["high"], colors=colours, alpha=0.5, linewidth=2)
    ax.scatter(ratios, lines, 24, colours, zorder=3)
    ax.axvline(1, color=GREY, linewidth=1, label="as expected")
    ax.axvline(overall, color=ORANGE, linestyle="--", linewidth=1, label="all rows")
    left, right = ax.get_xlim()
    ax.set_xlim(max(left, -0.02 * right), min(right, max(_WIDEST_RATIO, 1.1 * np.nan_to_num(ratios).max())))
    ax.set_title(text(name), fontsize="medium")
    xlabel = f"Observed / expected, {band_name(result, 'interval')}"
    return finish(ax, xlabel=xlabel, ylabel=f"Level (% of {exposure_word(result)})")
