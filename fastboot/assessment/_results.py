"""What `assess` returns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fastboot._checks import listing
from fastboot._data import Doubles
from fastboot._display import Block, Cells
from fastboot._text import Interval, fine_number, fine_span
from fastboot.assessment._facts import Facts, public_fields
from fastboot.assessment._figures import Figure
from fastboot.assessment._intervals import Noise
from fastboot.assessment._stability import Decomposition, Instability
from fastboot.measures import MeasureLike, get_measure

if TYPE_CHECKING:
    import pandas as pd

METHODS = (
    *("apparent", "simple", "optimism", "out_of_bag", ".632", ".632+"),
    *("cv", "validation", "hold_out", "population"),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate:
    """One measure of the learner, as fitted to all rows, on new rows.

    estimate: the recommended figure, which is `methods[method]`.
    interval: (low, high) at 95%; or None, and then `reason` says why.
    standard_error: the one behind the interval.
    chance: what the fit to all rows would score if its answers were unrelated to the labels.
    constant: for a loss such as the Brier score, that of always predicting the prevalence or the mean. It is the
        figure to beat: `chance` is worse, and the more so the bolder the fit.
    methods: every estimate that the schemes support.
    monte_carlo_errors: by method, how much another seed would change it; NaN with a single repeat.
    n_undefined: by method, the resamples on which the measure is undefined. They are left out.
    delta_error: the delta method's standard error of "out_of_bag", for means over ungrouped rows.
    scores: the held-out score of each resample, or each repeat of k folds. Their spread is no interval.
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
    _centres: tuple[Figure, ...]
    _noise: Noise | None
    _merit: float

    @property
    def monte_carlo_error(self) -> float:
        """That of the recommended estimate. More resamples shrink it, but not the interval."""
        return self.monte_carlo_errors[self.method]

    @property
    def _no_skill(self) -> float:
        return self.chance if self.constant is None else self.constant

    def to_dict(self) -> dict[str, Any]:
        return public_fields(self, "scores") | {"monte_carlo_error": self.monte_carlo_error}

    def __repr__(self) -> str:
        why = f": {self.reason}" if self.reason else ""
        interval = fine_span(self.interval)
        return f"{self.measure} {fine_number(self.estimate)} by {self.method} (95% interval {interval}{why})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assessment(Facts, Mapping[str, Estimate]):
    """A mapping from measures to their `Estimate`. Look one up by the text that you gave, or by its name.

    classes: {label: rows}, and positive: a label. Both are None where they do not apply.
    n_copies: the rows that were taken for copies of others.
    learner, schemes: what was assessed and how, as text.
    status: how many fits ended in each way.
    decomposition, instability: from the bootstrap if there was one; None if no row was held out twice.
    warnings: the text of each warning given about the table or the estimates.
    """

    measures: dict[str, Estimate]
    decomposition: Decomposition | None
    instability: Instability | None
    _texts: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, measure: MeasureLike) -> Estimate:
        name = self._texts.get(measure, measure) if isinstance(measure, str) else None
        try:
            return self.measures[name if name in self.measures else get_measure(measure).name]
        except (KeyError, ValueError, TypeError):
            raise KeyError(f"{measure!r} was not assessed; the measures are {listing(self)}") from None

    def __iter__(self) -> Iterator[str]:
        return iter(self.measures)

    def __len__(self) -> int:
        return len(self.measures)

    def to_dict(self) -> dict[str, Any]:
        """Return everything but the arrays. Each measure is under the text that was given for it."""
        given = {name: text for text, name in self._texts.items()}
        return public_fields(self, "instability") | {
            "measures": {given.get(name, name): result.to_dict() for name, result in self.items()},
            "decomposition": self.decomposition and self.decomposition.to_dict(),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return one line per measure: the estimate, the interval's ends and every method."""
        import pandas as pd

        lines = {}
        for name, result in self.items():
            low, high = result.interval or (math.nan, math.nan)
            lines[name] = {"estimate": result.estimate, "low": low, "high": high, "method": result.method}
            lines[name] |= {"monte_carlo_error": result.monte_carlo_error, **result.methods}
        return pd.DataFrame.from_dict(lines, orient="index").rename_axis("measure")

    def _cells(self) -> Cells:
        return ["measure", "estimate", "95% interval", "no skill", "method", "Monte Carlo error"], [
            [
                one.measure,
                fine_number(one.estimate),
                fine_span(one.interval),
                fine_number(one._no_skill),
                one.method,
                fine_number(one.monte_carlo_error, 2),
            ]
            for one in self.values()
        ]

    def _notes(self) -> list[str]:
        notes = [f"No interval for {one.measure}: {one.reason}." for one in self.values() if one.reason]
        if losses := [one.measure for one in self.values() if one.constant is not None]:
            answer = "prevalence" if self.classes else "mean"
            notes.append(f"For {', '.join(losses)}, no skill is always predicting the {answer}.")
        return notes

    def _method_cells(self) -> list[list[str]]:
        """A line for each method: its name, and then its estimate of each measure."""
        return [
            [method, *(fine_number(result.methods.get(method, math.nan)) for result in self.values())]
            for method in METHODS
            if any(method in result.methods for result in self.values())
        ]

    def _blocks(self) -> list[Block]:
        notes = [f"Fits: {self._status_text()}"]
        notes += [f"Held-out {self.decomposition}"] if self.decomposition else []
        notes += [f"Warning: {text}" for text in self.warnings]
        by_method = ["method", *self], self._method_cells()
        return [self._heading(), self._cells(), "\n".join(self._notes()), by_method, "\n".join(notes)]
