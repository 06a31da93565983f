"""What `compare` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

from fastboot._checks import listing
from fastboot._text import Interval, fine_number, fine_span, text_table
from fastboot.assessment._intervals import Uncertainty, uncertainty
from fastboot.assessment._results import Assessment, public_fields
from fastboot.measures import MeasureLike

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, kw_only=True)
class Difference:
    """The measure of `first` minus that of `second`, on the same resamples. The rest is as in `Estimate`."""

    first: str
    second: str
    measure: str
    estimate: float
    interval: Interval | None
    reason: str | None
    standard_error: float | None
    monte_carlo_error: float

    def to_dict(self) -> dict[str, Any]:
        return public_fields(self)

    def __repr__(self) -> str:
        why = f": {self.reason}" if self.reason else ""
        return (
            f"{self.measure} of {self.first} - {self.second}: {fine_number(self.estimate)} "
            f"(95% interval {fine_span(self.interval)}{why})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, Assessment]):
    """A mapping from the learners' names to their `Assessment`, all made on the same resamples."""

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
        """Return `first` minus `second` in `measure`, which is by default the first one assessed."""
        measure = next(iter(self[first])) if measure is None else measure
        one, other = self[first][measure], self[second][measure]
        centres = [a - b for a, b in zip(one._centres, other._centres, strict=True)]
        if one._noise and other._noise:
            sure = uncertainty(centres, one._noise - other._noise, paired=True)
        else:
            sure = Uncertainty(reason=one.reason)
        return Difference(
            first=first,
            second=second,
            measure=one.measure,
            estimate=centres[0].value,
            monte_carlo_error=centres[0].monte_carlo_error,
            **vars(sure),
        )

    @property
    def differences(self) -> list[Difference]:
        """Every pair in every measure. Each interval is at 95% alone, with no allowance for their number."""
        measures = next(iter(self.values()))
        return [self.difference(*pair, measure) for measure in measures for pair in combinations(self, 2)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "learners": {name: result.to_dict() for name, result in self.items()},
            "differences": [difference.to_dict() for difference in self.differences],
        }

    def to_frame(self) -> pd.DataFrame:
        """Return one line per learner and measure."""
        import pandas as pd

        return pd.concat({name: result.to_frame() for name, result in self.items()}, names=["learner"])

    def __repr__(self) -> str:
        first = next(iter(self.values()))
        lines = [(f"{measure}: {name}", self[name][measure]) for measure in first for name in self]
        pairs = [(f"{d.measure}: {d.first} - {d.second}", d) for d in self.differences]
        tables = [
            text_table(
                [title, "estimate", "95% interval", "Monte Carlo error"],
                [
                    [
                        label,
                        fine_number(r.estimate),
                        fine_span(r.interval),
                        fine_number(r.monte_carlo_error, 2),
                    ]
                    for label, r in results
                ],
            )
            for title, results in (("learner", lines), ("difference", pairs))
        ]
        return "\n\n".join(["\n".join(first._heading()), *tables])
