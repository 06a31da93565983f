"""What `monitor` returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._checks import listing
from fastboot._display import Cells, Passage, Shown
from fastboot._inference import public_fields
from fastboot._model import Model
from fastboot._text import Serious, counted, number, percent, shortened
from fastboot.validation._drift import STRONG_DRIFT, Drift
from fastboot.validation._findings import how_drifted, worst_first
from fastboot.validation._subgroups import MISSING, RARE

if TYPE_CHECKING:
    import pandas as pd

OTHER_LEVELS, SCORE = "(others)", "(the score)"
_MOST_NAMED, _MOST_PRINTED, _NAME_WIDTH = 3, 15, 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Period(Shown):
    """The drift of one period's rows, against those of training or of the model's latest recalibration.

    Attributes
    ----------
    n_rows : int
        The number of its rows, without any that have a weight of 0.
    drift : dict of str to float
        Each column's population stability index (PSI), less what chance adds to it, as `Validation` describes. That of
        a few rows is noisy, so go by `drifted`.
    score_drift : float or None
        The same index of the positive class's probability, the highest of many, the risk at the horizon, the rate per
        unit of exposure, or the predicted value.
    drifted : tuple of str
        The columns whose index passes both 0.1 and what chance can give, the highest first. Chance's limit allows for
        the numbers of rows, columns and periods.
    score_drifted : bool
        Whether the score's index does.
    mean_score : float
        The mean of that score over the rows, whatever their exposure.
    positive_share : float or None
        The share of the rows that are decided as the positive class; None unless the model has one threshold.
    missing : dict of str to float
        Each column's share of missing cells.
    new_gaps : tuple of str
        The columns whose share of missing cells has risen beyond chance: to twice what it was, or by 10 points.
    unseen : dict of str to float
        Each column's share of values beyond the range of training, or of levels that training lacked.
    new_levels : dict
        ``new_levels[column][level]`` is the number of rows with a level that the model does not know. Levels beyond
        the commonest 20, and those of one or two rows, are counted as "(others)". Where training pooled rare levels,
        only a level too common to have been one of those is listed.
    """

    n_rows: int
    drift: dict[str, float]
    score_drift: float | None
    drifted: tuple[str, ...]
    score_drifted: bool
    mean_score: float
    positive_share: float | None
    missing: dict[str, float]
    new_gaps: tuple[str, ...]
    unseen: dict[str, float]
    new_levels: dict[str, dict[str, int]]
    _drifts: dict[str, Drift]
    _score_drift: Drift | None

    @classmethod
    def _of(cls, drifts: dict[str, Drift], of_score: Drift | None, **others: Any) -> Period:
        clear = [name for name, drift in drifts.items() if drift.is_clear]
        return cls(
            drift={name: drift.psi for name, drift in drifts.items()},
            score_drift=None if of_score is None else of_score.psi,
            drifted=tuple(sorted(clear, key=lambda name: -drifts[name].psi)),
            score_drifted=of_score is not None and of_score.is_clear,
            missing={name: drift.missing[1] for name, drift in drifts.items()},
            new_gaps=tuple(name for name, drift in drifts.items() if drift.has_new_gaps),
            unseen={name: drift.outside for name, drift in drifts.items()},
            _drifts=drifts,
            _score_drift=of_score,
            **others,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            The attributes by name, with each column's "uncorrected" index and its "chance_limit".
        """
        return public_fields(self) | {
            "uncorrected": {name: drift.raw for name, drift in self._drifts.items()},
            "chance_limit": {name: drift.noise for name, drift in self._drifts.items()},
        }

    @property
    def _lines(self) -> list[tuple[str, Drift]]:
        """The score, and then the columns."""
        return [*([(SCORE, self._score_drift)] if self._score_drift else []), *self._drifts.items()]

    @property
    def _has_few_rows(self) -> bool:
        """So few that chance could give strong drift in most columns."""
        limits = [drift.noise for _, drift in self._lines if drift.noise]
        return bool(limits) and float(np.median(limits)) > STRONG_DRIFT

    @property
    def _status(self) -> str:
        if any(drift.is_strong for _, drift in self._lines):
            return "strong drift"
        if self.drifted or self.score_drifted:
            return "moderate drift"
        if self.new_gaps:
            return "new gaps"
        return "too few rows" if self._has_few_rows else "stable"

    def _column_cells(self, names: Iterable[str]) -> Cells:
        lines = [
            [shortened(name, _NAME_WIDTH), marked(drift), *map(percent, (*drift.missing, drift.outside))]
            for name in names
            for drift in [self._drifts[name]]
        ]
        return ["column", "PSI", "missing then", "missing now", "unseen"], lines

    def _passages(self) -> list[Passage]:
        names = sorted(self.drift, key=lambda name: -self.drift[name])[:_MOST_PRINTED]
        return [f"{counted(self.n_rows, 'row')}: {self._status}", self._column_cells(names), _KEY]


_KEY = "PSI is the population stability index. * marks drift beyond chance, and ** strong drift."


def marked(drift: Drift | None) -> str:
    """The marks come first, so that the figures of a table line up."""
    if drift is None or np.isnan(drift.psi):
        return ""
    return f"{'*' * (drift.is_clear + drift.is_strong)} {drift.psi:.3f}".lstrip()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Monitoring(Period):
    """The result of `monitor`. It is itself a `Period`, of all the rows together.

    Print it for a summary. Drift in one period is diluted among all rows, so look at `periods` too.

    Attributes
    ----------
    drift : dict of str to float
        Each column's population stability index (PSI) over all the rows, as `Validation.drift`.
    n_rows, score_drift, drifted, score_drifted, mean_score, positive_share : as in `Period`
        Of all the rows.
    missing, new_gaps, unseen, new_levels : as in `Period`
        Of all the rows.
    periods : dict
        Each period's name and its `Period`, in the order of time. Dates give names such as "2024-01-31", "2024-W05",
        "2024-01", "2024-Q1" and "2024". Last come any "(rare levels)", for text that only one or two rows hold, and
        "(missing)". Without `by` there is one, named "all".
    by : str or None
        The column that gave the periods.
    period : str or None
        Their length, such as "month", if that column holds dates.
    reference : str
        "training" or "recalibration": the rows that these are compared with.
    warnings : tuple of str
        The text of each warning about the columns' ranges and gaps.

    See Also
    --------
    fastboot.plots.drift_by_period : Draw each column's drift in each period.
    fastboot.plots.score_by_period : Draw the mean score in each period.
    fastboot.plots.column_drift : Draw each column's drift over all rows.
    """

    periods: dict[Any, Period]
    by: str | None
    period: str | None
    reference: str
    warnings: tuple[str, ...]
    _model: Model

    @property
    def verdict(self) -> str:
        """In plain words: what has drifted and when, and which levels and gaps are new."""
        return " ".join(filter(None, self._findings))

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values, which is what ``fastboot-nn monitor --json`` prints.

        Returns
        -------
        dict
            As `Period.to_dict`, with "verdict", and with the same for each of "periods".
        """
        periods = {name: period.to_dict() for name, period in self.periods.items()}
        return {"verdict": self.verdict} | super().to_dict() | {"periods": periods}

    def to_frame(self) -> pd.DataFrame:
        """Return the population stability indices as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each period. The first column is "(the score)", and the others are the model's.
        """
        import pandas as pd

        cells = [[drift.psi for _, drift in period._lines] for period in self.periods.values()]
        index = pd.Index(list(self.periods), name=self.period or self.by)
        return pd.DataFrame(cells, index, [name for name, _ in self._lines])

    @property
    def _latest(self) -> Any:
        """The name of the last period that has a place in time."""
        return next(
            (name for name in reversed(self.periods) if name not in (MISSING, RARE)), [*self.periods][-1]
        )

    @property
    def _score_name(self) -> str:
        rule = self._model._rule
        return rule.outcome.headline_name if rule.probabilistic else "model's ranking score"

    @property
    def _reference_score(self) -> float | None:
        summary = self._model._provenance.score_summary
        return float(np.dot(summary.shares, summary.means)) if summary and summary.means else None

    @property
    def _worst_columns(self) -> list[str]:
        """Those that clearly drifted in any period come first."""

        def worst(name: str) -> tuple[bool, float]:
            clear = [each.drift[name] for each in (self, *self.periods.values()) if name in each.drifted]
            return bool(clear), max(clear, default=self.drift[name])

        return sorted(self.drift, key=worst, reverse=True)

    @property
    def _findings(self) -> tuple[str, str, str]:
        """Of the periods, of all rows, and of levels and gaps."""
        whole = how_drifted(self._drifts, self._score_drift, self.reference)
        if len(self.periods) > 1:
            whole = f"Over all periods together, {whole[0].lower()}{whole[1:]}"
        return " ".join(self._of_periods()), whole, " ".join(self._of_cells()) or "No levels or gaps are new."

    def _of_periods(self) -> Iterator[str]:
        if len(self.periods) == 1:
            return
        latest = self.periods[self._latest]
        text = f"In the latest period, {shortened(self._latest, _NAME_WIDTH)}, "
        if moved := worst_first({name: drift for name, drift in latest._lines if drift.is_clear}):
            yield f"{text}there is {latest._status}, by the PSI of {moved.replace(SCORE, 'the score')}."
        elif latest._has_few_rows:
            yield f"{text}there are too few rows to tell whether anything has drifted."
        else:
            yield f"{text}nothing has clearly drifted."
        if moved_in := [name for name, each in self.periods.items() if each.drifted or each.score_drifted]:
            first = shortened(moved_in[0], _NAME_WIDTH)
            yield f"There is drift in {len(moved_in)} of the {len(self.periods)} periods, first in {first}."
        else:
            yield f"None of the {len(self.periods)} periods shows clear drift."
        if n_few := sum(each._status == "too few rows" for each in self.periods.values()):
            yield f"In {counted(n_few, 'period')} a PSI of {STRONG_DRIFT} could be chance; longer ones would tell more."

    def _of_cells(self) -> Iterator[str]:
        if self.new_levels:
            yield f"There are levels that the model does not know in {listing(self.new_levels, most=5)}."
        if gaps := self._gaps:
            yield f"Cells are missing more often than in {self.reference} in {listing(gaps, most=5)}."

    @property
    def _gaps(self) -> dict[str, list[Any]]:
        """Each column that has new gaps, with the periods that show them."""
        found = {
            column: [name for name, each in self.periods.items() if column in each.new_gaps]
            for column in self.drift
        }
        return {column: names for column, names in found.items() if names or column in self.new_gaps}

    def _period_cells(self) -> Cells:
        header = [self.period or shortened(self.by or "period"), "rows", "mean score"]
        header += ["decided positive"] * (self.positive_share is not None)
        lines = []
        for name, each in self.periods.items():
            worst = [shortened(column) for column in each.drifted[:_MOST_NAMED]]
            worst += [f"{len(each.drifted) - _MOST_NAMED} more"] * (len(each.drifted) > _MOST_NAMED)
            line = [
                shortened(name, _NAME_WIDTH),
                f"{each.n_rows:,}",
                number(each.mean_score, like=self.mean_score),
            ]
            line += [] if each.positive_share is None else [f"{each.positive_share:.1%}"]
            lines.append([*line, marked(each._score_drift), each._status, ", ".join(worst)])
        return [*header, "score PSI", "status", "drifted columns"], lines

    def _level_cells(self) -> Cells:
        lines = []
        for column, counts in self.new_levels.items():
            for level, count in counts.items():
                first = next(
                    name for name, each in self.periods.items() if level in each.new_levels.get(column, ())
                )
                names = (shortened(name, _NAME_WIDTH) for name in (column, level, first))
                lines.append([*names, f"{count:,}", percent(count / self.n_rows)])
        return ["column", "new level", "first in", "rows", "share"], lines

    def _gap_cells(self) -> Cells:
        lines = []
        for column, names in self._gaps.items():
            then, now = self._drifts[column].missing
            most = max((self.periods[name].missing[column] for name in names), default=now)
            when = shortened(names[0], _NAME_WIDTH) if names else "all together"
            latest = self.periods[self._latest].missing[column]
            lines.append([shortened(column, _NAME_WIDTH), when, *map(percent, (then, most, latest))])
        return ["new gaps in", "first in", "missing then", "at most", "in the latest"], lines

    def _passages(self) -> list[Passage]:
        heading = counted(self.n_rows, "row")
        if self.by is not None:
            heading += (
                f" in {counted(len(self.periods), self.period or 'period')} by {shortened(self.by, 40)}"
            )
        heading += f", against those of {self.reference}; the score is the {self._score_name}"
        names = self._worst_columns[:_MOST_PRINTED]
        header, lines = self._column_cells(names)
        if len(self.periods) > 1:
            latest = self.periods[self._latest]._drifts
            header[1:2] = "PSI, all rows", f"in {shortened(self._latest)}"
            lines = [
                [*line[:2], marked(latest[name]), *line[2:]] for name, line in zip(names, lines, strict=True)
            ]
        rest = f" These are the {len(names)} that moved most of {len(self.drift):,} columns." * (
            len(names) < len(self.drift)
        )
        tables = [cells for cells in (self._level_cells(), self._gap_cells()) if cells[1]]
        minor = "\n".join(f"Warning: {text}" for text in self.warnings if not isinstance(text, Serious))
        findings = "\n".join(filter(None, self._findings))
        return [heading, findings, self._period_cells(), (header, lines), _KEY + rest, *tables, minor]
