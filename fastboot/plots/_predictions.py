"""A model's predictions for rows that it was not trained on: out-of-fold from `tune`, or new from `validate`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Doubles, Indices, Integers
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL
from fastboot._text import LABEL_WIDTH
from fastboot.measures import CensoredPredictions, Predictions, RatePredictions
from fastboot.plots._axes import (
    BLUE,
    CLASS_COLOURS,
    GREEN,
    GREY,
    ORANGE,
    NotApplicable,
    axes,
    finish,
)
from fastboot.plots._curves import OneVsRest, binned_quantiles, fewer_points, shown_rows
from fastboot.plots._results import band_name, given_as, outcome_of, require_applicable
from fastboot.plots._text import text
from fastboot.plots._tuning import require_tuned
from fastboot.tuning import Tuned
from fastboot.validation import Validation, net_benefits, smooth_calibration

if TYPE_CHECKING:
    from matplotlib.axes import Axes
_UNIT_SQUARE: dict[str, Any] = {"xlim": (-0.03, 1.03), "ylim": (-0.03, 1.03)}
MOST_CURVES, _MOST_IN_MATRIX, _MOST_DOTS = len(CLASS_COLOURS), 10, 1000
_PARAMETERS = """
tuned : Tuned or Validation
    The result of `tune`, whose out-of-fold predictions are shown, or of `validate`.
"""


def _scored_rows(result: Tuned | Validation) -> tuple[Predictions, Indices]:
    """The predictions, and the rows that count."""
    return result._predictions, np.flatnonzero(result._predictions._weights[0])


def _units(tuned: Tuned | Validation) -> Integers | None:
    """The groups or periods that the intervals of its scores take as independent, if that is not each row."""
    return tuned._sample.groups if isinstance(tuned, Validation) else tuned._evidence.rows.units


def _commonest(predictions: Predictions, rows: Indices, most: int) -> Indices:
    """The numbers, in order, of the classes with the most scored rows."""
    counts = np.bincount(predictions.y[rows], minlength=predictions.n_classes)
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def shown_classes(tuned: Tuned | Validation, plot: str) -> list[OneVsRest]:
    """The positive one of two classes, or the commonest of many."""
    require_applicable(plot, tuned)
    if given_as(tuned) == "labels" and plot != "confusion_matrix":
        raise NotApplicable(f"{plot} needs probabilities or scores, but only labels were given")
    predictions, rows = _scored_rows(tuned)
    numbers = _commonest(predictions, rows, MOST_CURVES).tolist()
    is_censored = isinstance(predictions, CensoredPredictions)
    if len(numbers) < 2:
        kinds = "with the event by the horizon and without it" if is_censored else "of two classes"
        raise NotApplicable(
            f"{plot} needs held-out rows {kinds}, but they are all of one{' kind' * is_censored}"
        )
    y, decisions, weights = predictions.y[rows], predictions.decisions[0, rows], predictions._weights[0, rows]
    units = None if (units := _units(tuned)) is None else units[rows]
    scores, labels = predictions.scores[0], predictions.classes
    if isinstance(predictions, CensoredPredictions):
        name = f"event by time {predictions.outcome.horizon:g}"
        return [OneVsRest(name, scores[rows, 1], y == 1, decisions == 1, weights, units, is_censored=True)]
    shown = [predictions.positive] if predictions.n_classes == 2 else numbers
    return [OneVsRest(str(labels[k]), scores[rows, k], y == k, decisions == k, weights, units) for k in shown]


def _title(title: str, tuned: Tuned | Validation, n_shown: int) -> str:
    n_classes = len(tuned.classes or ())
    return f"{title}\nthe {n_shown} commonest classes of {n_classes:,}" if 1 < n_shown < n_classes else title


def _legend_name(curve: OneVsRest) -> str:
    # A legend drops an entry that begins with an underscore, so the label never comes first.
    return curve.name if curve.is_censored else f"class {text(curve.name, LABEL_WIDTH)}"


def _decides(result: Tuned | Validation) -> bool:
    """Given scores have no rule. Without costs or a threshold, a risk has only the default, which nobody chose."""
    if isinstance(result._predictions, CensoredPredictions):
        return (result.model if isinstance(result, Tuned) else result).threshold != 0.5
    return given_as(result) != "scores"


def _mark_decisions(ax: Axes, points: list[tuple[float, float]]) -> None:
    """Mark each class's operating point, as rings of different sizes, so that none hides another or its curve."""
    colours = CLASS_COLOURS[: len(points)] if len(points) > 1 else [ORANGE]
    x, y = np.transpose(points)
    sizes = (8 + 3 * np.arange(len(points))) ** 2
    ax.scatter(x, y, sizes, "none", edgecolors=colours, linewidths=1.6, zorder=3, label="the model's rule")


@shared_parameters(_PARAMETERS)
def roc_curve(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the ROC curve and the model's decision rule; with many classes, the commonest against the rest.

    For censored times it is the time-dependent curve at the horizon, by inverse probability of censoring weights.

    Parameters
    ----------
    tuned, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes, ax = shown_classes(tuned, "roc_curve"), axes(ax)
    for curve, colour in zip(classes, CLASS_COLOURS, strict=False):
        fpr, tpr = (np.append(0, rates) for rates in curve.at_each_threshold()[:2])
        area = np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2
        ax.plot(*fewer_points(fpr, tpr), color=colour, label=f"{_legend_name(curve)}, AUC {area:.3f}")
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1, label="chance")
    if _decides(tuned):
        _mark_decisions(ax, [curve.operating_point()[:2] for curve in classes])
    ax.set(**_UNIT_SQUARE)
    title = _title("Time-dependent ROC" if classes[0].is_censored else "ROC", tuned, len(classes))
    return finish(ax, title=title, xlabel="1 - specificity (false positive rate)", ylabel="Sensitivity")


@shared_parameters(_PARAMETERS)
def precision_recall_curve(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot precision against recall at the prevalence in use, with the model's decision rule.

    The legend gives the average precision (AP). With many classes, it shows the commonest against the rest.

    Parameters
    ----------
    tuned, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes, ax = shown_classes(tuned, "precision_recall_curve"), axes(ax)
    for curve, colour in zip(classes, CLASS_COLOURS, strict=False):
        _, recall, precision = curve.at_each_threshold()
        label = f"{_legend_name(curve)}, AP {np.diff(recall, prepend=0) @ precision:.3f}"
        points = fewer_points(np.append(0, recall), np.append(precision[0], precision))
        ax.plot(*points, drawstyle="steps-pre", color=colour, label=label)
    if len(classes) == 1:
        ax.axhline(classes[0].prevalence, linestyle=":", color=GREY, linewidth=1, label="chance")
    if _decides(tuned):
        _mark_decisions(ax, [curve.operating_point()[1:] for curve in classes])
    ax.set(**_UNIT_SQUARE)
    title = _title("Precision-recall", tuned, len(classes))
    return finish(ax, title=title, xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")


def _add_smooth_curve(tuned: Tuned | Validation, ax: Axes) -> float:
    """Return the highest probability that it reaches."""
    smooth = tuned._smooth if isinstance(tuned, Validation) else smooth_calibration(tuned._sample)
    band = f"its {band_name(tuned, 'band')}"
    if smooth is None:
        return 0.0
    ax.plot(smooth.predicted, smooth.observed, color=ORANGE, zorder=1.5, label="smooth curve")
    ax.fill_between(smooth.predicted, smooth.low, smooth.high, color=ORANGE, alpha=0.2, lw=0, label=band)
    return float(smooth.predicted[-1])


@shared_parameters(_PARAMETERS)
def calibration_curve(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the observed proportion of a class against its probability, in up to 10 bins.

    Two classes also get a smooth curve with a pointwise band, and Wilson's 95% intervals for the bins. Both
    allow for weights, groups, duplicates and periods of time, as the scores' intervals do. Many show the commonest.
    For censored times it is the risk by the horizon, and the points and intervals allow for censoring.

    Parameters
    ----------
    tuned, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes = shown_classes(tuned, "calibration_curve")
    if not tuned._predictions.probabilistic:
        raise NotApplicable(
            "calibration_curve needs probabilities, but this model's scores only rank the rows"
        )
    ax, top = axes(ax, 4.4), 0.0
    for curve, colour in zip(classes, CLASS_COLOURS, strict=False):
        predicted, observed, low, high = curve.calibration()
        style = "o" if len(classes) == 1 else "o-"
        ax.plot(
            predicted, observed, style, color=colour, markersize=4, linewidth=1, label=_legend_name(curve)
        )
        if len(classes) == 1:
            ax.vlines(predicted, low, high, color=colour, alpha=0.4, linewidth=2, label=INTERVAL_LABEL)
        top = max(top, predicted.max(), high.max())
    if len(classes) == 1:
        top = max(top, _add_smooth_curve(tuned, ax))
    ax.plot([0, top], [0, top], ":", color=GREY, linewidth=1, label="perfect")
    if classes[0].is_censored:
        risk = outcome_of(tuned).prediction_name
        ylabel = "Observed risk, allowing for censoring"
        return finish(ax, title="Calibration at the horizon", xlabel=f"Predicted {risk}", ylabel=ylabel)
    title = _title("Calibration", tuned, len(classes))
    return finish(ax, title=title, xlabel="Predicted probability", ylabel="Observed proportion")


def _predicted_name(result: Tuned | Validation) -> str:
    if isinstance(result._predictions, CensoredPredictions):
        return f"Predicted {outcome_of(result).prediction_name}"
    return (
        f"Expected {result.task}" if isinstance(result._predictions, RatePredictions) else "Predicted value"
    )


def _scatter(ax: Axes, x: Doubles, y: Doubles) -> None:
    shown = shown_rows(len(x), _MOST_DOTS)
    label = "a row" if len(shown) == len(x) else f"{len(shown):,} of {len(x):,} rows"
    ax.plot(x[shown], y[shown], ".", color=BLUE, alpha=0.35, markeredgewidth=0, label=label)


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
    predictions, outcome = require_tuned(tuned)._predictions, outcome_of(tuned)
    rows = np.flatnonzero(predictions._row_weights[0])
    scores, spread, xlabel = predictions.scores[0, rows], tuned._spread[rows], _predicted_name(tuned)
    if decision := outcome.decision:
        shown = np.arange(len(rows)), decision.positive if decision.is_binary else scores.argmax(axis=1)
        scores, spread = scores[shown], spread[shown]
    if decision := outcome.class_decision:
        kind = "Probability" if predictions.probabilistic else "Score"
        xlabel = f"{kind} of {text(tuned.positive) if decision.is_binary else 'the most likely class'}"
    if not np.median(spread):
        raise NotApplicable(
            "prediction_stability needs most rows to be held out twice and predicted differently"
        )
    ax = axes(ax)
    _scatter(ax, scores, spread)
    centres, (median, high) = binned_quantiles(scores, spread, [0.5, 0.9])
    ax.plot(centres, median, ".-", color="black", linewidth=1.2, label="median")
    ax.plot(centres, high, ".--", color="black", linewidth=0.8, label="90th percentile")
    if (threshold := tuned.model.threshold) is not None and _decides(tuned):
        ax.axvline(threshold, color=ORANGE, label="the model's threshold")
    ylabel = "Standard deviation over fits"
    return finish(ax, title="Prediction stability", xlabel=xlabel, ylabel=ylabel, ylim=(0, None))


@shared_parameters(_PARAMETERS)
def predicted_against_actual(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """For a quantity, a count or an amount, plot the predictions against the actual values.

    Parameters
    ----------
    tuned, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_applicable("predicted_against_actual", tuned, "a regression")
    predictions, rows = _scored_rows(tuned)
    ax, actual, predicted = axes(ax), predictions.y[rows], predictions.scores[0, rows]
    _scatter(ax, actual, predicted)
    ends, xlabel = [actual.min(), actual.max()], "Actual value"
    if isinstance(predictions, RatePredictions):
        # Single totals reach far beyond any expected one, and the diagonal would flatten the points.
        ends, xlabel = [0, predicted.max()], f"Observed {tuned.task}"
    ax.plot(ends, ends, ":", color="black", linewidth=1, label="perfect")
    return finish(ax, title="Predicted against actual", xlabel=xlabel, ylabel=_predicted_name(tuned))


def _confusion(tuned: Tuned | Validation) -> tuple[Indices, list[str]]:
    """Counts of the commonest classes' rows, with a last column for other decisions if need be; and its names."""
    predictions, rows = _scored_rows(tuned)
    is_cut = predictions.n_classes > _MOST_IN_MATRIX
    numbers = _commonest(predictions, rows, _MOST_IN_MATRIX) if is_cut else np.arange(predictions.n_classes)
    n = len(numbers)
    positions = np.full(predictions.n_classes, n)
    positions[numbers] = np.arange(n)
    cells = positions[predictions.y[rows]] * (n + 1) + positions[predictions.decisions[0, rows]]
    counts = np.bincount(cells, minlength=(n + 1) ** 2).reshape(n + 1, n + 1)
    names = [text(label, LABEL_WIDTH) for label in predictions.classes[numbers]]
    return (counts[:n], [*names, "(others)"]) if is_cut else (counts[:n, :n], names)


@shared_parameters(_PARAMETERS)
def confusion_matrix(tuned: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the rows by actual and predicted class, shaded by their share of the actual class.

    Cells count rows, whatever the prevalence in use. Of more than 10 classes, it shows the commonest.

    Parameters
    ----------
    tuned, ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_applicable("confusion_matrix", tuned)
    if given_as(tuned) == "scores":
        raise NotApplicable(
            "confusion_matrix needs decisions, but the scores that were given only rank the rows"
        )
    counts, names = _confusion(tuned)
    ax = axes(ax, 3.0 if len(names) == 2 else 4.6)
    shares, roomy = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), len(names) <= 5
    ax.pcolormesh(*(np.arange(n + 1) - 0.5 for n in counts.shape[::-1]), shares, cmap="Blues", vmin=0, vmax=1)
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "medium" if roomy else "x-small"}
    for (row, column), count in np.ndenumerate(counts):
        share, brief = shares[row, column], str(count) if count < 10_000 else f"{count / 1000:.0f}k"
        if count or roomy:
            cell = f"{count:,}\n{share:.1%}" if roomy else brief
            ax.text(column, row, cell, color="white" if share > 0.6 else "black", in_layout=False, **style)
    rotation, alignment = (35, "right") if sum(map(len, names)) > 36 else (0, "center")
    ax.set_xticks(range(len(names)), names, rotation=rotation, ha=alignment)
    ax.set_yticks(range(len(counts)), names[: len(counts)])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    title = _title("Confusion matrix", tuned, len(counts))
    return finish(ax, title=title, xlabel="Predicted", ylabel="Actual", ylim=(len(counts) - 0.5, -0.5))


@shared_parameters()
def decision_curve(result: Tuned | Validation, ax: Axes | None = None) -> Axes:
    """Plot the net benefit of acting at each threshold, beside treating all and treating none.

    Parameters
    ----------
    result : Tuned or Validation
        With probabilities of two classes, or risks by a horizon. A `Validation` also shows its comparator, `against`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_applicable("decision_curve", result)
    predictions = result._predictions
    if predictions.n_classes != 2 or not predictions.probabilistic or given_as(result):
        raise NotApplicable("decision_curve needs probabilities of two classes")
    if isinstance(result, Validation):
        curves, threshold = result._benefits or {}, result.threshold
    else:
        curves, threshold = net_benefits(predictions)._asdict(), result.model.threshold
    ax, thresholds = axes(ax, 4.4), curves["threshold"]
    ax.plot(thresholds, curves["model"], color=BLUE, linewidth=2, zorder=3, label="the model")
    if "against" in curves:
        ax.plot(thresholds, curves["against"], color=GREEN, linewidth=1.2, label="the comparator")
    ax.plot(thresholds, curves["treat_all"], "--", color=GREY, linewidth=1, label="treat all")
    ax.axhline(0, color="black", linewidth=0.8, label="treat none")
    if threshold is not None and threshold <= thresholds[-1] and _decides(result):
        ax.axvline(threshold, color=ORANGE, linewidth=1, label="the model's threshold")
    # No rule gains more than the prevalence, and treating all falls without limit.
    top = float(predictions._shares[0, predictions.positive]) or 0.01
    ax.set(xlim=(0, thresholds[-1]), ylim=(-0.25 * top, 1.08 * top))
    xlabel = f"Threshold probability of class {text(result.positive)}"
    if isinstance(predictions, CensoredPredictions):
        xlabel = f"Threshold {predictions.outcome.prediction_name}"
    return finish(ax, title="Decision curve", xlabel=xlabel, ylabel="Net benefit (true positives per row)")
