"""A model's answers to rows that it was not trained on: those that `tune` held out, or that `validate` was given."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastboot._docstrings import shared_parameters
from fastboot._text import LABEL_WIDTH
from fastboot.exceptions import InputTypeError
from fastboot.measures import Predictions
from fastboot.plots._axes import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, NotApplicable, axes, finish
from fastboot.plots._comparison import require_tuned
from fastboot.plots._curves import OneClass, binned_quantiles, fewer_points, sample_rows
from fastboot.plots._text import text
from fastboot.tuning import Tuned
from fastboot.validation import Cases, Validation, smooth_calibration

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, "#56B4E9")
MOST_CURVES, MOST_CONFUSED = len(_COLOURS), 10


def judged_rows(tuned: Tuned | Validation, needs_classes: str = "") -> tuple[Predictions, NDArray[np.intp]]:
    """The answers, and the rows that count. `needs_classes` is the name of a plot that does."""
    if not isinstance(tuned, Tuned | Validation):
        raise InputTypeError(
            f"this plot needs the result of validate or the result of tune, got a {type(tuned).__name__}"
        )
    if needs_classes and not tuned.classes:
        raise NotApplicable(f"{needs_classes} needs classes, but the task is regression")
    return tuned._predictions, np.flatnonzero(tuned._predictions._weights[0])


def _units(tuned: Tuned | Validation) -> NDArray[np.integer] | None:
    """The groups or periods that the intervals of its scores take as independent, if that is not each row."""
    return tuned._cases.groups if isinstance(tuned, Validation) else tuned._evidence.rows.units


def _commonest(predictions: Predictions, rows: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """The numbers, in order, of the classes with the most judged rows."""
    counts = np.bincount(predictions.y[rows], minlength=predictions.n_classes)
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def shown_classes(tuned: Tuned | Validation, plot: str) -> list[OneClass]:
    """The positive one of two classes, or the commonest of many."""
    predictions, rows = judged_rows(tuned, plot)
    numbers = _commonest(predictions, rows, MOST_CURVES).tolist()
    if len(numbers) < 2:
        raise NotApplicable(f"{plot} needs held-out rows of two classes, but they are all of one")
    y, decisions, weights = predictions.y[rows], predictions.decisions[0, rows], predictions._weights[0, rows]
    units = None if (units := _units(tuned)) is None else units[rows]
    return [
        OneClass(
            str(predictions.classes[k]),
            predictions.scores[0, rows, k],
            y == k,
            decisions == k,
            weights,
            units,
        )
        for k in ([predictions.positive] if predictions.n_classes == 2 else numbers)
    ]


def _title(title: str, tuned: Tuned | Validation, n_shown: int) -> str:
    n_classes = len(tuned.classes or ())
    return f"{title}\nthe {n_shown} commonest classes of {n_classes:,}" if 1 < n_shown < n_classes else title


def _name(one: OneClass) -> str:
    # A legend drops an entry that begins with an underscore, so the label never comes first.
    return f"class {text(one.name, LABEL_WIDTH)}"


def _mark_decisions(ax: Axes, points: list[tuple[float, float]]) -> None:
    """As rings of different sizes, so that none hides another or its curve."""
    colours = _COLOURS[: len(points)] if len(points) > 1 else [ORANGE]
    x, y = np.transpose(points)
    sizes = (8 + 3 * np.arange(len(points))) ** 2
    ax.scatter(x, y, sizes, "none", edgecolors=colours, linewidths=1.6, zorder=3, label="the model's rule")


@shared_parameters()
def roc_curve(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the ROC curve and the model's decision rule; with many classes, the commonest against the rest.

    Parameters
    ----------
    tuned : Tuned or Validation
        The result of `tune`, whose held-out rows are shown, or of `validate`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes, ax = shown_classes(tuned, "roc_curve"), axes(ax)
    for one, colour in zip(classes, _COLOURS, strict=False):
        alarms, recall = (np.append(0, rates) for rates in one.at_each_threshold()[:2])
        area = np.diff(alarms) @ (recall[1:] + recall[:-1]) / 2
        ax.plot(*fewer_points(alarms, recall), color=colour, label=f"{_name(one)}, AUC {area:.3f}")
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1, label="chance")
    _mark_decisions(ax, [one.operating_point()[:2] for one in classes])
    return finish(
        ax,
        title=_title("ROC", tuned, len(classes)),
        xlabel="False positive rate (1 - specificity)",
        ylabel="Sensitivity (recall)",
        xlim=(-0.03, 1.03),
        ylim=(-0.03, 1.03),
    )


@shared_parameters()
def precision_recall_curve(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot precision against recall at the prevalence in use, with the model's decision rule.

    The legend gives the average precision (AP). With many classes, it shows the commonest against the rest.

    Parameters
    ----------
    tuned : Tuned or Validation
        The result of `tune`, whose held-out rows are shown, or of `validate`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes, ax = shown_classes(tuned, "precision_recall_curve"), axes(ax)
    for one, colour in zip(classes, _COLOURS, strict=False):
        _, recall, precision = one.at_each_threshold()
        label = f"{_name(one)}, AP {np.diff(recall, prepend=0) @ precision:.3f}"
        curve = fewer_points(np.append(0, recall), np.append(precision[0], precision))
        ax.plot(*curve, drawstyle="steps-pre", color=colour, label=label)
    if len(classes) == 1:
        ax.axhline(classes[0].prevalence, linestyle=":", color=GREY, linewidth=1, label="chance")
    _mark_decisions(ax, [one.operating_point()[1:] for one in classes])
    return finish(
        ax,
        title=_title("Precision-recall", tuned, len(classes)),
        xlabel="Recall (sensitivity)",
        ylabel="Precision",
        xlim=(-0.03, 1.03),
        ylim=(-0.03, 1.03),
    )


def _add_smooth_curve(tuned: Tuned | Validation, ax: Axes) -> float:
    """Return the highest probability that it reaches."""
    if isinstance(tuned, Validation):
        smooth, band = tuned._smooth, "its 95% band"
    else:
        # Held-out answers depend on each other through their fits, so the band is given no level.
        predictions, rows = judged_rows(tuned)
        smooth, band = smooth_calibration(Cases((predictions,), _units(tuned)).take(rows)), "its rough band"
    if smooth is None:
        return 0.0
    ax.plot(smooth.predicted, smooth.observed, color=ORANGE, zorder=1.5, label="smooth curve")
    ax.fill_between(smooth.predicted, smooth.low, smooth.high, color=ORANGE, alpha=0.2, lw=0, label=band)
    return float(smooth.predicted[-1])


@shared_parameters()
def calibration_curve(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the observed share of a class against its probability, in up to 10 bins.

    Two classes also get a smooth curve with a pointwise band, and Wilson's 95% intervals for the bins. Both
    allow for weights, groups, copies and periods of time, as the scores' intervals do. Many show the commonest.

    Parameters
    ----------
    tuned : Tuned or Validation
        The result of `tune`, whose held-out rows are shown, or of `validate`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes = shown_classes(tuned, "calibration_curve")
    if not tuned._predictions.probabilistic:
        raise NotApplicable(
            "calibration_curve needs probabilities, but this model's scores only rank the rows"
        )
    ax, top = axes(ax), 0.0
    for one, colour in zip(classes, _COLOURS, strict=False):
        predicted, observed, low, high = one.calibration()
        style = "o" if len(classes) == 1 else "o-"
        ax.plot(predicted, observed, style, color=colour, markersize=4, linewidth=1, label=_name(one))
        if len(classes) == 1:
            ax.vlines(predicted, low, high, color=colour, alpha=0.4, linewidth=2, label="95% interval")
        top = max(top, predicted.max(), high.max())
    if len(classes) == 1:
        top = max(top, _add_smooth_curve(tuned, ax))
    ax.plot([0, top], [0, top], ":", color=GREY, linewidth=1, label="perfect")
    title = _title("Calibration", tuned, len(classes))
    return finish(ax, title=title, xlabel="Predicted probability", ylabel="Observed share")


def _scatter(ax: Axes, x: NDArray[np.float64], y: NDArray[np.float64]) -> None:
    some = sample_rows(len(x))
    label = "a row" if len(some) == len(x) else f"{len(some):,} of {len(x):,} rows"
    ax.plot(x[some], y[some], ".", color=BLUE, alpha=0.35, markeredgewidth=0, label=label)


@shared_parameters()
def prediction_stability(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot how much the fits that held a row out differ about it, against their average.

    It shows the positive one of two classes, each row's most likely of many, or the predicted value.

    Parameters
    ----------
    tuned : Tuned
        The result of `tune`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    predictions, rows = judged_rows(require_tuned(tuned))
    scores, spread = predictions.scores[0], tuned._spread
    kind = "Probability" if predictions.probabilistic else "Score"
    if not predictions.n_classes:
        scores, spread, xlabel = scores[rows], spread[rows], "Predicted value"
    else:
        two = predictions.n_classes == 2
        column = predictions.positive if two else scores.argmax(axis=1)[rows]
        scores, spread = scores[rows, column], spread[rows, column]
        xlabel = f"{kind} of {text(tuned.positive) if two else 'the most likely class'}"
    if not np.median(spread):
        raise NotApplicable(
            "prediction_stability needs most rows to be held out twice and answered differently"
        )
    ax = axes(ax)
    _scatter(ax, scores, spread)
    centres, (median, high) = binned_quantiles(scores, spread, [0.5, 0.9])
    ax.plot(centres, median, ".-", color="black", linewidth=1.2, label="median")
    ax.plot(centres, high, ".--", color="black", linewidth=0.8, label="9 rows in 10 lie below")
    if (threshold := tuned.model.threshold) is not None:
        ax.axvline(threshold, color=ORANGE, label="the model's threshold")
    ylabel = "Standard deviation over fits"
    return finish(ax, title="Prediction stability", xlabel=xlabel, ylabel=ylabel, ylim=(0, None))


@shared_parameters()
def predicted_against_actual(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """For regression, plot the predictions against the actual values.

    Parameters
    ----------
    tuned : Tuned or Validation
        The result of `tune`, whose held-out rows are shown, or of `validate`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    predictions, rows = judged_rows(tuned)
    if predictions.n_classes:
        raise NotApplicable("predicted_against_actual needs a regression, but the model has classes")
    ax, actual, predicted = axes(ax), predictions.y[rows], predictions.scores[0, rows]
    _scatter(ax, actual, predicted)
    ends = [actual.min(), actual.max()]
    ax.plot(ends, ends, ":", color="black", linewidth=1, label="perfect")
    return finish(ax, title="Predicted against actual", xlabel="Actual value", ylabel="Predicted value")


def _confusion(tuned: Tuned | Validation) -> tuple[NDArray[np.intp], list[str]]:
    """Counts of the commonest classes' rows, with a last column for other decisions if need be; and its names."""
    predictions, rows = judged_rows(tuned, "confusion_matrix")
    some = predictions.n_classes > MOST_CONFUSED
    numbers = _commonest(predictions, rows, MOST_CONFUSED) if some else np.arange(predictions.n_classes)
    n = len(numbers)
    places = np.full(predictions.n_classes, n)
    places[numbers] = np.arange(n)
    cells = places[predictions.y[rows]] * (n + 1) + places[predictions.decisions[0, rows]]
    counts = np.bincount(cells, minlength=(n + 1) ** 2).reshape(n + 1, n + 1)
    names = [text(label, LABEL_WIDTH) for label in predictions.classes[numbers]]
    return counts[:n, : n + some], names + ["(others)"] * some


@shared_parameters()
def confusion_matrix(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the rows by actual and decided class, shaded by their share of the actual class.

    Cells count rows, whatever the prevalence in use. Of more than 10 classes, it shows the commonest.

    Parameters
    ----------
    tuned : Tuned or Validation
        The result of `tune`, whose held-out rows are shown, or of `validate`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    (counts, names), ax = _confusion(tuned), axes(ax)
    shares, roomy = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), len(names) <= 5
    ax.pcolormesh(*(np.arange(n + 1) - 0.5 for n in counts.shape[::-1]), shares, cmap="Blues", vmin=0, vmax=1)
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "medium" if roomy else "x-small"}
    for (row, column), count in np.ndenumerate(counts):
        share, brief = shares[row, column], str(count) if count < 10_000 else f"{count / 1000:.0f}k"
        if count or roomy:
            cell = f"{count:,}\n{share:.1%}" if roomy else brief
            ax.text(column, row, cell, color="white" if share > 0.6 else "black", in_layout=False, **style)
    slanted = sum(map(len, names)) > 36
    ax.set_xticks(range(len(names)), names, rotation=35 * slanted, ha="right" if slanted else "center")
    ax.set_yticks(range(len(counts)), names[: len(counts)])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    title = _title("Decisions", tuned, len(counts))
    return finish(ax, title=title, xlabel="Decided", ylabel="Actual", ylim=(len(counts) - 0.5, -0.5))
