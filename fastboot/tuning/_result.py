"""What `tune` returns."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset, Rows
from fastboot._display import Cells, Passage, Shown
from fastboot._inference import INTERVAL_LABEL, IntervalEstimate, ScoredSample, Scores
from fastboot._model import Model
from fastboot._text import Interval, number, span
from fastboot.explanation import Drivers
from fastboot.measures import Predictions, RatePredictions
from fastboot.tuning._candidate_table import Candidate, chosen_of
from fastboot.tuning._evidence import Evidence
from fastboot.tuning._search import Trial
from fastboot.tuning._summary import Summary, summary_passages
from fastboot.validation import LevelTables, level_tables

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Tuned(Shown, IntervalEstimate):
    """The model that `tune` made, with the evidence for it.

    Printed, or shown in a notebook, it says how good the model is, how to use it, whether its probabilities can be
    believed, what drives it and what to be careful of.

    Attributes
    ----------
    model : Model
        What predicts, and can be saved.
    measure : str
        The name of the measure that it was tuned for.
    estimate : float
        That measure on new rows, corrected for having picked the winner and its threshold.
    interval : tuple of float, or None
        Its 95% interval; None if the measure does not vary over the rows.
    parts : dict of str to float
        For a sum of measures, or one with constraints, the held-out value of each measure in it.
    verdict : str
        Whether to resample, and how the simpler candidates did, in plain words.
    resample : bool
        Whether a class mix other than the table's own was chosen.
    candidates : tuple of Candidate
        Each class mix, decision rule and simpler model that was compared.
    tied_proportions : tuple of float, or None
        The range of the positive (or the rarest) class's share among the mixes that tie with the best.
    optimum : dict or None
        ``{label: share}`` of the best mix by the theory of Dupret & Koda (2000).
    optimum_bounds : tuple of float, or None
        With two classes, that theory's bounds on the positive class's share.
    search : tuple
        Each setting that was tried, with its `family`, `hidden`, `activation`, `inputs`, `decay`, `steps`, and its
        held-out cross-entropy or squared error as `loss`.
    n_rows, n_copies, n_compared : int
        The rows given, those taken for duplicates, and those that the candidates were compared on.
    left_out : dict
        ``{column: reason}`` for the columns that screening left out. `keep` overrules it.
    n_resamples : int
        The number of folds or bootstrap resamples that judged them.
    classes : dict
        ``{label: rows}``, in sorted order; empty for regression.
    positive : label or None
        The positive class of two, or the rarest of many.
    prevalence : dict or None
        ``{label: share}`` where the model is to be used, if that was given.
    seed : int
        It reproduces the result, as `rng`.
    instruction_sets, releases : tuple of str
        The kernels and the versions of fastboot that did the work. With more than one of either, as from a cluster
        of unlike nodes, the result is as valid but cannot be repeated bit for bit.
    warnings : tuple of str
        The text of each warning that was given.
    held_out : ndarray of shape (n_rows, n_classes), or (n_rows,) for regression
        Each row's out-of-fold probabilities or prediction, from the fits that did not train on it. It is NaN for a row
        that was never held out, as are the earlier rows with `time`.
    monotone : dict or None
        The columns whose direction was bound, with 1 or -1.
    weighted, by_time : bool
        Whether the rows had unequal weights, and whether they were judged in an order of time, given or found.
    """

    model: Model
    measure: str
    estimate: float
    interval: Interval | None
    parts: dict[str, float]
    verdict: str
    resample: bool
    candidates: tuple[Candidate, ...]
    tied_proportions: Interval | None
    optimum: dict[Any, float] | None
    optimum_bounds: Interval | None
    search: tuple[Trial, ...]
    n_rows: int
    n_copies: int
    n_compared: int
    left_out: dict[str, str]
    n_resamples: int
    classes: dict[Any, int]
    positive: Any
    prevalence: dict[Any, float] | None
    seed: int
    instruction_sets: tuple[str, ...]
    warnings: tuple[str, ...]
    releases: tuple[str, ...]
    held_out: Doubles
    monotone: dict[str, int] | None
    weighted: bool
    by_time: bool
    _findings: tuple[str, ...]
    # The chosen candidate's out-of-fold predictions, and their standard deviation over the fits.
    _predictions: Predictions
    _spread: Doubles
    _evidence: Evidence
    _drivers: Drivers
    _by_level: LevelTables

    @cached_property
    def scores(self) -> Scores:
        """The usual measures of the task on the held-out rows, each with its `estimate` and 95% `interval`.

        Only the one that was tuned for, in any of its forms, is corrected for the choice of the winner.
        """
        return self._evidence.scores()

    @property
    def drivers(self) -> dict[str, float]:
        """How far the model's prediction moves, on average, between two random values of each column.

        The largest comes first. A move is in probability, or in the unit of the target. The values come from up to
        20,000 training rows, and are tried in up to 500, so the figures are rough. They say what the model reads, and
        not whether that helps: `explain` tells that, from new rows. For a scikit-learn estimator they rest on four of
        its fits, and are empty past 200 columns, which would take too long.
        """
        return dict(self._drivers.movements.by_column)

    @property
    def task(self) -> str:
        """Which of "classification", "regression", "count", "amount" and "survival" it is."""
        return self.model.task

    @property
    def chosen(self) -> Candidate:
        """The candidate that became `model`."""
        return chosen_of(self.candidates)

    def to_dict(self) -> dict[str, Any]:
        """Return everything but the model and `held_out`, as the command's JSON has it.

        Returns
        -------
        dict
            The attributes by name, in plain Python types, and `members`: each family in the model with its share.
        """
        content = {name: value for name, value in vars(self).items() if name[0] != "_"}
        del content["model"], content["held_out"]
        return content | {
            "scores": self.scores.to_dict(),
            "drivers": self.drivers,
            "members": [
                {"family": model.family, "share": share, "n_fits": len(model._blend)}
                for share, model in self.model.members
            ],
            "task": self.task,
            "chosen": dataclasses.asdict(self.chosen),
            "candidates": [dataclasses.asdict(candidate) for candidate in self.candidates],
            "search": [dataclasses.asdict(trial) for trial in self.search],
        }

    def to_frame(self) -> pd.DataFrame:
        """Return the full table of candidates.

        Returns
        -------
        pandas.DataFrame
            A row for each `Candidate`, with its attributes as columns.
        """
        import pandas as pd

        return pd.DataFrame([vars(candidate) for candidate in self.candidates])

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self)

    @property
    def _sample(self) -> ScoredSample:
        return _held_out_sample(self._predictions, self._evidence.rows)

    @property
    def _ratio_name(self) -> str:
        """What its coefficients are read as, if the model is linear or additive and its outcome has such ratios."""
        return self.model._rule.outcome.words.ratio if self.model._blend.is_additive else ""

    @property
    def _way_to_ratios(self) -> str:
        how = "print fastboot.deployment.scorecard(tuned.model), or run fastboot-nn export MODEL --table FILE"
        return self._ratio_name and f" For its {self._ratio_name}s, {how}."

    def _candidate_cells(self) -> Cells:
        heading = self.measure if len(self.measure) <= 20 else "score"
        return ["candidate", heading, f"minus the chosen, {INTERVAL_LABEL}", "verdict"], [
            [
                row.name,
                number(row.estimate, like=self.estimate),
                "" if row.chosen else span(row.difference_interval, "+", self.estimate),
                row._standing(self._evidence.measure),
            ]
            for row in self.candidates
        ]

    def _passages(self) -> list[Passage]:
        return summary_passages(self)


def _held_out_sample(predictions: Predictions, rows: Rows) -> ScoredSample:
    """The rows that were held out and have weight. Those that are censored are among them."""
    sample = ScoredSample((predictions,), rows.units, rows.outcome)
    return sample.take(np.flatnonzero(sample.weights))


def held_out_levels(predictions: Predictions, dataset: Dataset) -> LevelTables:
    """Observed over expected by level. It is summed at once, so that a result need not keep the rows' columns."""
    if not isinstance(predictions, RatePredictions):
        return {}
    features = dataset.features.without_source().take(np.flatnonzero(predictions._row_weights[0]))
    return level_tables(_held_out_sample(predictions, dataset.rows), features)
