"""How often each subgroup gets the favourable decision, against a reference: the adverse impact ratio."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Indices
from fastboot._checks import listing, plain
from fastboot._display import Cells, Passage, Shown
from fastboot._inference import (
    INTERVAL_LABEL,
    IntervalEstimate,
    ScoredSample,
    public_fields,
    share_difference,
    share_ratio,
    subgroup_shares,
)
from fastboot._outcomes import class_number, favourable_class
from fastboot._text import Interval, joined, printable, shortened
from fastboot.exceptions import InputError
from fastboot.validation._subgroups import MISSING, RARE

if TYPE_CHECKING:
    import pandas as pd

FOUR_FIFTHS = 0.8
# A smaller subgroup's rate is too rough to stand as the highest.
_FEWEST_FOR_HIGHEST = 30
_MOST_NAMED, _NAME_WIDTH = 5, 24


@dataclass(frozen=True, repr=False)
class DecisionRate(IntervalEstimate):
    """The share of one subgroup's rows that get the favourable decision, and how it compares with the reference's.

    Attributes
    ----------
    estimate : float
        That share, by weight: for a lender, the approval rate.
    interval : tuple of float
        Its 95% interval, as (low, high).
    ratio : float
        The rate over the reference's: the adverse impact ratio. It is infinite if only the reference's rate is 0, and
        NaN if both are.
    ratio_interval : tuple of float, or None
        Its 95% interval, whose upper end may be infinite; None for the reference itself, or if both rates are 0.
    difference : float
        The rate less the reference's.
    difference_interval : tuple of float, or None
        Its 95% interval; None for the reference itself.
    true_positive_rate : float
        The rate among the rows whose outcome was the favourable class, such as the loans that were repaid; NaN if there
        are none. Equal opportunity asks that it be alike in all subgroups.
    n_rows : int
        The number of the subgroup's rows.
    n_favourable : int
        The number of those that get the favourable decision.
    """

    estimate: float
    interval: Interval
    ratio: float
    ratio_interval: Interval | None
    difference: float
    difference_interval: Interval | None
    true_positive_rate: float
    n_rows: int
    n_favourable: int

    def __repr__(self) -> str:
        return f"rate {self._rate_text}, ratio {self._ratio_text}"

    @property
    def _rate_text(self) -> str:
        return "{:.1%} ({:.1%} to {:.1%})".format(self.estimate, *self.interval)

    @property
    def _ratio_text(self) -> str:
        ends = " ({} to {})".format(*map(_ratio, self.ratio_interval)) if self.ratio_interval else ""
        return _ratio(self.ratio) + ends


def _ratio(value: float) -> str:
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinity"
    # Rounded up to 0.80, a ratio would seem to meet the rule.
    return "0.79" if 0.795 <= value < FOUR_FIFTHS else f"{value:.2f}"


def _first_few(texts: list[str]) -> str:
    n_more = len(texts) - _MOST_NAMED
    return joined([*texts[:_MOST_NAMED], *[f"{n_more} more"] * (n_more > 0)])


class DecisionRates(Shown, Mapping[Any, DecisionRate]):
    """A mapping from each subgroup of one column to its `DecisionRate`. Print it for a table.

    Attributes
    ----------
    column : str or int
        The column of `by`.
    favourable : label
        The decision whose rates these are. For censored times, 0 is a risk that is not above the threshold.
    reference : label
        The subgroup with which the others are compared.

    See Also
    --------
    fastboot.plots.impact_ratios : Draw the ratios, with the line of the four-fifths rule.
    """

    def __init__(
        self, column: Any, favourable: Any, reference: Any, rates: dict[Any, DecisionRate], decision: str
    ) -> None:
        self.column, self.favourable, self.reference = column, favourable, reference
        # `decision` is the favourable one in words.
        self._rates, self._decision = rates, decision

    def __getitem__(self, subgroup: Any) -> DecisionRate:
        return self._rates[subgroup]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rates)

    def __len__(self) -> int:
        return len(self._rates)

    @property
    def verdict(self) -> str:
        """In plain words, which subgroups fall under four-fifths of the reference's rate, or of the highest."""
        opening = f"By {shortened(self.column, 40)}, with {self._decision} as the favourable decision"
        if len(self) == 1 or not any(rate.estimate for rate in self.values()):
            return f"{opening}, {'there is only one subgroup' if len(self) == 1 else 'no row gets it'}."
        compared = {name: rate.ratio_interval for name, rate in self.items() if rate.ratio_interval}
        under = sorted((name for name in compared if self[name].ratio < FOUR_FIFTHS), key=self._rate_of)
        of_reference = f"four-fifths of the rate of {self._name(self.reference)}"
        findings = []
        if under:
            named = [f"{self._name(name)} at {self[name]._ratio_text}" for name in under]
            findings.append(f"under {of_reference}: {_first_few(named)}")
        # The rule itself compares with the highest rate, which the reference need not have.
        sizeable = [name for name in _real(self) if self[name].n_rows >= _FEWEST_FOR_HIGHEST]
        top = self._rate_of(highest := max([self.reference, *sizeable], key=self._rate_of))
        if others := [name for name in self if name not in under and self._rate_of(name) < FOUR_FIFTHS * top]:
            named = [f"{self._name(name)} at {_ratio(self._rate_of(name) / top)}" for name in others]
            findings.append(
                f"under four-fifths of the highest rate, that of {self._name(highest)}: {_first_few(named)}"
            )
        found = (
            "these are " + "; and these are ".join(findings)
            if findings
            else f"no subgroup is under {of_reference}"
        )
        text = f"{opening}, {found}."
        if unsure := [name for name, (low, high) in compared.items() if low < FOUR_FIFTHS <= high]:
            text += (
                f" The ratio's interval includes {FOUR_FIFTHS} for {_first_few([*map(self._name, unsure)])}."
            )
        return text

    def to_dict(self) -> dict[str, Any]:
        """Return the rates as plain Python values.

        Returns
        -------
        dict
            The attributes by name, the `verdict`, and as "rates" a dict for each subgroup.
        """
        rates = {name: rate.to_dict() for name, rate in self.items()}
        return public_fields(self) | {"verdict": self.verdict, "rates": rates}

    def to_frame(self) -> pd.DataFrame:
        """Return the rates as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each subgroup, with `n_rows`, `n_favourable`, `rate`, `ratio`, `difference` and
            `true_positive_rate`. The ends of an interval follow it, as `rate_low` and `rate_high`.
        """
        import pandas as pd

        none = math.nan, math.nan
        lines = [
            [
                *(rate.n_rows, rate.n_favourable, rate.estimate, *rate.interval),
                *(rate.ratio, *(rate.ratio_interval or none)),
                *(rate.difference, *(rate.difference_interval or none), rate.true_positive_rate),
            ]
            for rate in self.values()
        ]
        figures = [name + end for name in ("rate", "ratio", "difference") for end in ("", "_low", "_high")]
        columns = ["n_rows", "n_favourable", *figures, "true_positive_rate"]
        return pd.DataFrame(lines, pd.Index([*self], name=self.column), columns)

    @staticmethod
    def _name(subgroup: Any) -> str:
        return repr(shortened(subgroup, 40) if isinstance(subgroup, str) else subgroup)

    def _rate_of(self, subgroup: Any) -> float:
        return self[subgroup].estimate

    def _heading(self) -> str:
        return (
            f"The rate of the favourable decision, {self._decision}, against that of the reference, "
            f"{self._name(self.reference)}."
        )

    def _key(self) -> str:
        return (
            f"Figures in brackets are {INTERVAL_LABEL}s, and differences are in percentage points. The true positive "
            "rate (TPR) is the rate among the rows whose outcome was favourable."
        )

    def _cells(self, width: int | None = None) -> Cells:
        lines = []
        for name, rate in self.items():
            compared = ["reference", ""]
            if rate.difference_interval is not None:
                points = (100 * value for value in (rate.difference, *rate.difference_interval))
                compared = [rate._ratio_text, "{:+z.1f} ({:+z.1f} to {:+z.1f})".format(*points)]
            of_actual = "" if math.isnan(rate.true_positive_rate) else f"{rate.true_positive_rate:.1%}"
            lines.append(
                [shortened(name, width) if width else printable(name), rate._rate_text, *compared, of_actual]
            )
        return [printable(self.column), "rate", "impact ratio", "difference", "TPR"], lines

    def _passages(self) -> list[Passage]:
        return [self.verdict, self._cells(_NAME_WIDTH), self._key()]


def _real(subgroups: Mapping[Any, Any]) -> list[Any]:
    """Missing cells and rare levels are no kind of person to compare with."""
    return [name for name in subgroups if name not in (MISSING, RARE)] or [*subgroups]


def _favourable_class(sample: ScoredSample, given: Any, target: str | None) -> int | None:
    if given is not None:
        return class_number("favourable", given, sample.outcome.require_decision("favourable").classes)
    decision = sample.outcome.decision
    return favourable_class(sample.outcome, target) if decision and decision.is_binary else None


def _given_references(reference: Any, splits: Mapping[Any, Mapping[Any, Indices]]) -> dict[Any, Any]:
    if reference is None:
        return {}
    if not isinstance(reference, Mapping):
        if len(splits) > 1:
            raise InputError(
                f"with several columns in by, reference must be {{column: subgroup}}, got {reference!r}"
            )
        reference = dict.fromkeys(splits, reference)
    found = {}
    for column, given in reference.items():
        if column not in splits:
            raise InputError(f"reference names the column {column!r}, but by has {listing(splits)}")
        names = [*splits[column]]
        try:
            found[column] = names[class_number("reference", given, np.array(names, object))]
        except InputError:
            known = listing(names, most=30)
            raise InputError(
                f"reference names {given!r}, but the subgroups of {column!r} are {known}"
            ) from None
    return found


def decision_rates(
    sample: ScoredSample,
    splits: Mapping[Any, Mapping[Any, Indices]],
    favourable: Any,
    reference: Any,
    target: str | None,
    has_decisions: bool,
) -> dict[Any, DecisionRates]:
    """For each column of `splits`, which has the rows of each of its subgroups. `target` is the name of `y`."""
    number = _favourable_class(sample, favourable, target)
    if number is None or not (splits and has_decisions):
        if favourable is None and reference is None:
            return {}
        needs = "by" if not splits else "decisions, and scores only rank" if not has_decisions else None
        needs = needs or (
            "favourable, with more than two classes" if sample.outcome.decision else "classes or events"
        )
        raise InputError(
            f"favourable and reference are for rates of decision by subgroup, which need {needs}"
        )
    references, predictions = _given_references(reference, splits), sample.predictions
    label, is_favoured = plain(predictions.classes[number]), predictions.decisions[0] == number
    # For censored times, these weights allow for the rows whose outcome is not known.
    actual = predictions._weights[0] * (predictions.y == number)
    in_words = repr(shortened(label, 40) if isinstance(label, str) else label)
    if sample.outcome.link == "hazard":
        in_words = "a risk above the threshold" if number else "a risk within the threshold"

    def of_column(column: Any, split: Mapping[Any, Indices]) -> DecisionRates:
        shares = dict(zip(split, subgroup_shares(sample, is_favoured, [*split.values()]), strict=True))
        # Not the highest rate, whose having been chosen would bias every ratio.
        base = references.get(column, max(_real(split), key=lambda name: sample.weights[split[name]].sum()))
        rates = {}
        for name, rows in split.items():
            share, total = shares[name], actual[rows].sum()
            ratio, ratio_interval = share_ratio(share, shares[base])
            difference, difference_interval = share_difference(share, shares[base])
            rates[name] = DecisionRate(
                share.estimate,
                (share.low, share.high),
                ratio,
                None if name == base else ratio_interval,
                difference,
                None if name == base else difference_interval,
                float(actual[rows] @ is_favoured[rows] / total) if total else math.nan,
                len(rows),
                int(np.count_nonzero(is_favoured[rows])),
            )
        return DecisionRates(column, label, base, rates, in_words)

    return {column: of_column(column, split) for column, split in splits.items()}
