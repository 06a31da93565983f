"""What `compare` returns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

from fastboot._checks import listing
from fastboot._display import Cells, Passage, Shown
from fastboot._inference import INTERVAL_LABEL, IntervalEstimate, Uncertainty, grouped
from fastboot._text import Interval, figure, fine_number, fine_span, shortened
from fastboot.assessment._results import Assessment, Estimate
from fastboot.measures import MeasureLike

if TYPE_CHECKING:
    import pandas as pd

# What fits on a screen.
_MOST_LINES, _MOST_NAMED, _MOST_PAIRED, _MOST_MEASURES, _NAME_WIDTH = 15, 35, 3, 3, 28


@dataclass(frozen=True, repr=False, kw_only=True)
class Difference(IntervalEstimate):
    """One learner's estimate minus another's, paired on the same resamples.

    Attributes
    ----------
    first : str
        The name of one learner.
    second : str
        The name of the learner whose estimate is subtracted.
    measure : str
        The measure's name.
    estimate : float
        The first's estimate minus the second's. For a loss, it is negative if the first is better.
    interval : tuple of float, or None
        The 95% interval, as (low, high).
    reason : str or None
        Why there is no interval, if there is none.
    standard_error : float or None
        The standard error behind the interval.
    monte_carlo_error : float
        The standard deviation by which another seed would move `estimate`. It is NaN where there is only one resample,
        or one repeat of the folds.

    Notes
    -----
    The interval comes from a bootstrap of the held-out rows, the same for both learners and with the fits fixed.
    Each row also trains the fits that test the others. To allow for that, the variance of the mean over repeats is
    raised by 100%, where a single learner's is raised by 31%. The interval is symmetric about the estimate, except
    that with the bootstrap it spans those of the ".632+" and the out-of-bag differences.

    Each interval is at 95% by itself, so among many pairs some will exclude 0 by chance.
    """

    first: str
    second: str
    measure: str
    estimate: float
    interval: Interval | None
    reason: str | None
    standard_error: float | None
    monte_carlo_error: float

    @classmethod
    def _of(
        cls,
        minuend: Estimate,
        subtrahend: Estimate,
        first: str = "",
        second: str = "",
        averaged: bool = False,
    ) -> Difference:
        """`averaged` aims at the mean over many fits, and not at what one fit of each would give."""
        centres = [a - b for a, b in zip(minuend._centres, subtrahend._centres, strict=True)]
        uncertainty = Uncertainty(reason=minuend.reason)
        if minuend._variation and subtrahend._variation:
            variation = minuend._variation - subtrahend._variation
            uncertainty = (variation.averaged() if averaged else variation).uncertainty(centres, paired=True)
        return cls(
            first=first,
            second=second,
            measure=minuend.measure,
            estimate=centres[0].value,
            monte_carlo_error=centres[0].monte_carlo_error,
            **uncertainty._asdict(),
        )

    def __repr__(self) -> str:
        interval = self._interval_text(fine_span)
        return f"{self.measure} of {self.first} - {self.second}: {fine_number(self.estimate)} ({interval})"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown, Mapping[str, Assessment]):
    """The result of `compare`: a mapping from each learner's name to its `Assessment`.

    All were made on the same resamples. ``versus["tree"]["auc"]`` is one learner's `Estimate` of one measure. Printed,
    the learners are ranked by the first measure, each with its distance from the best.

    Attributes
    ----------
    learners : dict of str to Assessment
        The assessments, in the order in which the learners were given.
    """

    learners: dict[str, Assessment]

    def __getitem__(self, name: str) -> Assessment:
        if name not in self.learners:
            raise KeyError(f"{name!r} was not compared; the learners are {listing(self)}")
        return self.learners[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.learners)

    def __len__(self) -> int:
        return len(self.learners)

    def difference(self, first: str, second: str, measure: MeasureLike | None = None) -> Difference:
        """Return one learner's estimate minus another's, with a paired 95% interval.

        Parameters
        ----------
        first : str
            The name of one learner.
        second : str
            The name of the learner whose estimate is subtracted.
        measure : str, callable or Measure, optional
            One of those that were assessed; by default the first.

        Returns
        -------
        Difference
            With its `estimate` and `interval`.

        Raises
        ------
        KeyError
            If a learner or the measure was not part of the comparison.
        """
        measure = next(iter(self[first])) if measure is None else measure
        return Difference._of(self[first][measure], self[second][measure], first, second)

    @property
    def differences(self) -> list[Difference]:
        """The `Difference` of every pair of learners in every measure, as a list.

        Each interval is at 95% by itself, with no allowance for their number.
        """
        return [self.difference(*pair, measure) for measure in self._first for pair in combinations(self, 2)]

    def ranking(self, measure: MeasureLike | None = None) -> list[str]:
        """Return the learners' names from the best estimate to the worst.

        Parameters
        ----------
        measure : str, callable or Measure, optional
            One of those that were assessed; by default the first.

        Returns
        -------
        list of str
            Ties keep their order, and a learner whose estimate is undefined comes last.
        """
        measure = next(iter(self._first)) if measure is None else measure
        return sorted(self, key=lambda name: -self[name][measure]._merit)

    @property
    def verdict(self) -> str:
        """In plain words, which learner leads in the first measure, and which others may be as good.

        Another may be as good if the interval of its difference from the leader includes 0, or if there is none.
        """
        behind = self._behind()
        best, measure = behind[0].second, behind[0].measure
        if math.isnan(self[best][measure].estimate):
            return f"{measure} is undefined for every learner."
        tied = [gap.first for gap in behind if not math.isnan(gap.estimate) and not gap._side_of(0)]
        if not tied:
            return f"{best!r} has the best {measure}, and is clearly ahead."
        rivals = listing(tied) if len(tied) <= _MOST_PAIRED else f"{len(tied):,} others"
        text = f"{best!r} has the best {measure}, but {rivals} may be as good."
        if len(tied) > 1:
            text += f" As the best of {len(self):,}, its estimate is somewhat optimistic."
        return text

    @property
    def warnings(self) -> tuple[str, ...]:
        """The text of each warning, as a tuple. One that concerns only some learners begins with their names."""
        names = grouped((text, name) for name, result in self.items() for text in result.warnings)
        return tuple(text if len(of) == len(self) else f"{listing(of)}: {text}" for text, of in names.items())

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            "ranking" by the first measure, "verdict", "learners" with each assessment as a dict, and "differences"
            with every pair in every measure.
        """
        return {
            "ranking": self.ranking(),
            "verdict": self.verdict,
            "learners": {name: result.to_dict() for name, result in self.items()},
            "differences": [difference.to_dict() for difference in self.differences],
        }

    def to_frame(self) -> pd.DataFrame:
        """Return every learner's estimates as one table.

        Returns
        -------
        pandas.DataFrame
            Indexed by `learner` and `measure`, with `estimate`, the interval's `low` and `high`, `method`,
            `monte_carlo_error`, and a column for each method.
        """
        import pandas as pd

        return pd.concat({name: result.to_frame() for name, result in self.items()}, names=["learner"])

    @property
    def _first(self) -> Assessment:
        return next(iter(self.values()))

    def _behind(self) -> list[Difference]:
        """Each of the others minus the best, in their order."""
        best, *others = self.ranking()
        return [self.difference(name, best) for name in others]

    def _cells(self, most_measures: int | None = None) -> Cells:
        first, *others = list(self._first)[:most_measures]
        differences = self._behind()
        sizes = sorted(max(map(abs, gap.interval)) for gap in differences if gap.interval)
        typical_size = sizes[len(sizes) // 2] if sizes else None
        behind = ["", *(figure(gap, like=typical_size) for gap in differences)]
        lines = []
        for rank, (name, gap) in enumerate(zip(self.ranking(), behind, strict=True), 1):
            result, label = self[name], name if most_measures is None else shortened(name, _NAME_WIDTH)
            main = fine_number(result[first].estimate), fine_span(result[first].interval), gap
            lines.append(
                [f"{rank}. {label}", *main, *(fine_number(result[other].estimate) for other in others)]
            )
        return ["learner", first, INTERVAL_LABEL, f"minus the best ({INTERVAL_LABEL})", *others], lines

    def _difference_cells(self) -> Cells:
        lines = []
        for gap in self.differences:
            figures = (
                fine_number(gap.estimate),
                fine_span(gap.interval),
                fine_number(gap.monte_carlo_error, 2),
            )
            lines.append([f"{gap.measure}: {gap.first} - {gap.second}", *figures])
        return ["difference", "estimate", INTERVAL_LABEL, "Monte Carlo error"], lines

    def _passages(self) -> list[Passage]:
        header, lines = self._cells(_MOST_MEASURES)
        parts: list[Passage] = [self._first._heading(with_learner=False), (header, lines[:_MOST_LINES])]
        if rest := lines[_MOST_LINES:]:
            named = ", ".join(f"{line[0].partition(' ')[2]} ({line[1]})" for line in rest[:_MOST_NAMED])
            if len(rest) > _MOST_NAMED:
                named += f", and {len(rest) - _MOST_NAMED:,} more"
            parts.append(f"Then: {named}. to_frame() and the report have them all.")
        if len(self) <= _MOST_PAIRED:
            parts.append(self._difference_cells())
        return [*parts, self.verdict]
