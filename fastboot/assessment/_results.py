"""What `assess` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot._arrays import Doubles
from fastboot._display import Cells, Passage
from fastboot._docstrings import shared_parameters
from fastboot._inference import (
    INTERVAL_LABEL,
    ByMeasure,
    IntervalEstimate,
    Jackknifed,
    SamplingVariation,
    public_fields,
)
from fastboot._text import Interval, Serious, fine_number, fine_span
from fastboot.assessment._run_details import RunDetails
from fastboot.assessment._stability import Decomposition, Instability

if TYPE_CHECKING:
    import pandas as pd

METHODS = (
    *("apparent", "simple", "optimism", "out_of_bag", ".632", ".632+"),
    *("cv", "validation", "hold_out", "population"),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(IntervalEstimate):
    """What a learner, fitted to all rows, is estimated to score on new rows in one measure.

    Attributes
    ----------
    measure : str
        The measure's name.
    estimate : float
        The recommended estimate, which is ``methods[method]``.
    interval : tuple of float, or None
        The 95% interval, as (low, high), for the true score on new rows of the one fit to all rows.
    reason : str or None
        Why there is no interval, if there is none.
    method : str
        The method that gave `estimate`.
    standard_error : float or None
        The standard error behind the interval.
    chance : float
        What the fit to all rows would score if its predictions were unrelated to the labels.
    constant : float or None
        For "r2", or a loss such as "brier", that of the null model, which predicts the mean or the prevalence. It is
        the figure to beat, and is printed as "no skill" in the place of `chance`, which is worse the bolder the fit.
        For "rmsle" and "mape" the null model predicts the constant that scores best.
    methods : dict of str to float
        Every estimate that the resampling schemes support, by method. They are defined below.
    monte_carlo_errors : dict of str to float
        By method, the standard deviation by which another seed would move the estimate. It is NaN where there is only
        one resample, or one repeat of the folds.
    n_undefined : dict of str to int
        By method, the number of resamples that diverged or on which the measure is undefined. They are left out, with
        a warning.
    delta_error : float or None
        The delta method's standard error of "out_of_bag". Few resamples inflate it. It is None unless the measure is a
        mean over rows, the rows have no groups or weights, and each was held out.
    scores : ndarray of shape (n_resamples,) or (n_repeats,)
        The held-out score of each resample, or each repeat of the folds, in the scheme that gave `estimate`. Their
        spread is not a confidence interval.

    Notes
    -----
    The methods are these:

    "apparent"
        The score of the fit to all rows, on those rows.
    "simple"
        The mean score of the resamples' fits on all rows (Dupret and Koda 2000, Eq 3). It is optimistic.
    "population"
        The mean score of the resamples' fits on the `population` that was given (their Eq 4).
    "optimism"
        "apparent", less the mean amount by which a fit does better on its own drawn rows than on all rows. It stays
        optimistic for a learner that overfits, and a warning says when it lies beyond the interval.
    "out_of_bag"
        Each row is scored by the fits that left it out. It is pessimistic, as those saw only 63% of the rows. For
        means over rows and measures of the confusion matrix, it averages within each row first. For others, such as
        AUC, it is the mean over resamples.
    ".632"
        0.368 times "apparent", plus 0.632 times "out_of_bag".
    ".632+"
        The same, with more weight on "out_of_bag" the more the learner overfits.
    "cv"
        The out-of-fold predictions of each repeat are pooled over its folds and scored. It is the mean over repeats.
    "hold_out", "validation"
        The mean score on the test parts, and on the validation parts.

    ".632+" follows Efron and Tibshirani (1997). For a loss it is::

        e = min(out_of_bag, chance)
        R = (e - apparent) / (chance - apparent)
        0.368 * apparent + 0.632 * out_of_bag + (e - apparent) * 0.368 * 0.632 * R / (1 - 0.368 * R)

    R is 0 unless both "out_of_bag" and `chance` are worse than "apparent". For a measure that is not a mean over rows,
    e replaces "out_of_bag" in the last line too. Such a measure then stops at chance, so on pure noise it averages a
    little better than chance.

    AUC by "cv" counts only pairs of rows in the same fold, since different fits do not rank alike. The folds are
    pooled, as for other measures, if there are groups, if the rows in a fold times the repeats are under 10, or if one
    of many classes is missing from a fold. Pooling biases measures of ranking downwards, most of all in leave-one-out,
    which gives a warning.

    The interval comes from a bootstrap of the held-out rows, or groups, with the fits fixed. Each row also trains the
    fits that test the others, so the variance is inflated, after Nadeau and Bengio (2003). With a `Bootstrap` scheme,
    the interval instead spans those of ".632+" and "out_of_bag". A measure of the networks themselves, such as "size",
    has none.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

    Efron, B. and Tibshirani, R. (1997). Improvements on cross-validation: the .632+ bootstrap method.

    Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error.
    """

    measure: str
    estimate: float
    interval: Interval | None
    reason: str | None
    method: str
    standard_error: float | None
    chance: float
    constant: float | None
    methods: dict[str, float]
    monte_carlo_errors: dict[str, float]
    n_undefined: dict[str, int]
    delta_error: float | None
    scores: Doubles
    _centres: tuple[Jackknifed, ...]
    _variation: SamplingVariation | None
    _merit: float

    @property
    def monte_carlo_error(self) -> float:
        """How much another seed would move `estimate`. More resamples shrink this, but hardly the interval."""
        return self.monte_carlo_errors[self.method]

    @property
    def _no_skill(self) -> float:
        return self.chance if self.constant is None else self.constant

    def to_dict(self) -> dict[str, Any]:
        """Return the estimate as plain Python values.

        Returns
        -------
        dict
            Every attribute but `scores`, by name, and `monte_carlo_error`.
        """
        return public_fields(self, "scores") | {"monte_carlo_error": self.monte_carlo_error}

    def __repr__(self) -> str:
        interval = self._interval_text(fine_span)
        return f"{self.measure} {fine_number(self.estimate)} by {self.method} ({interval})"


@shared_parameters(RunDetails)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assessment(RunDetails, ByMeasure[Estimate]):
    """The result of `assess`: a mapping from each measure to its `Estimate`.

    Look a measure up by the text that you gave for it, or by its name, as in ``result["auc"]``. Print the result for a
    summary.

    Attributes
    ----------
    measures : dict of str to Estimate
        The estimates, by the measures' names.
    decomposition : Decomposition or None
        The held-out error rate or squared error, split into bias and variance. It comes from the first of the
        bootstrap, the hold-outs and the folds that held some row out twice, and is None if none did.
    instability : Instability or None
        How each row's held-out prediction varies among the same fits; None if they held no row out twice.
    n_rows, n_groups, n_copies, left_out, task, horizon, classes, positive, learner, schemes, seed
    instruction_sets, releases, status, warnings
    """

    measures: dict[str, Estimate]
    decomposition: Decomposition | None
    instability: Instability | None
    _spellings: dict[str, str]
    _null_model: str

    def __post_init__(self) -> None:
        vars(self)["_by_name"] = self.measures

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values, which is what ``fastboot-nn assess --json`` prints.

        Returns
        -------
        dict
            The attributes by name, without `instability` and each estimate's `scores`. Under "measures", each estimate
            is found by the text that was given for its measure.
        """
        return public_fields(self, "instability") | {
            "measures": {self._spellings.get(name, name): result.to_dict() for name, result in self.items()},
            "decomposition": self.decomposition and self.decomposition.to_dict(),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return the estimates as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each measure, with `estimate`, the interval's `low` and `high`, `method`, `monte_carlo_error`,
            and a column for each method.
        """
        import pandas as pd

        lines = {}
        for name, result in self.items():
            low, high = result._ends
            lines[name] = {"estimate": result.estimate, "low": low, "high": high, "method": result.method}
            lines[name] |= {"monte_carlo_error": result.monte_carlo_error, **result.methods}
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("measure")

    def _cells(self) -> Cells:
        lines = []
        for name, result in self.items():
            estimate = fine_number(result.estimate), fine_span(result.interval), fine_number(result._no_skill)
            lines.append([name, *estimate, result.method, fine_number(result.monte_carlo_error, 2)])
        return ["measure", "estimate", INTERVAL_LABEL, "no skill", "method", "Monte Carlo error"], lines

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if losses := [name for name, result in self.items() if result.constant is not None]:
            notes.append(
                f"For {', '.join(losses)}, no skill is the null model, which predicts {self._null_model}."
            )
        return notes

    def _method_cells(self) -> list[list[str]]:
        """A line for each method: its name, and then its estimate of each measure."""
        return [
            [method, *(fine_number(result.methods.get(method, math.nan)) for result in self.values())]
            for method in METHODS
            if any(method in result.methods for result in self.values())
        ]

    def _passages(self) -> list[Passage]:
        notes = [f"Fits: {self._status_text()}"]
        notes += [f"Held-out (out-of-fold) {self.decomposition}"] if self.decomposition else []
        notes += [f"Warning: {text}" for text in self.warnings if not isinstance(text, Serious)]
        by_method = ["method", *self], self._method_cells()
        return [self._heading(), self._cells(), "\n".join(self._notes()), by_method, "\n".join(notes)]
