"""What `tune` returns."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fastboot._arrays import Doubles
from fastboot._display import Cells, Passage, Shown
from fastboot._model import Model
from fastboot._text import Interval, number, span
from fastboot.assessment import Scores
from fastboot.explanation import Drivers
from fastboot.measures import Measure, Predictions
from fastboot.tuning._evidence import Evidence
from fastboot.tuning._search import Trial
from fastboot.tuning._summary import Summary, standing, summary_passages

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Candidate:
    """One way to train and decide that `tune` tried, scored on the same held-out rows as the others.

    Attributes
    ----------
    name : str
        What it is, in words.
    kind : str
        "natural" for the table's own class mix, "mix" for another, "measure" for a network trained for the measure,
        "linear" or "constant". Beside a blend there are also "additive", "trees", and "small" for the small networks
        that the mixes were tried with, at the natural mix.
    hidden, decay : tuple of int and float, or None
        Those of its network, or of a blend's heaviest. They are None for trees, an estimator or the constant answer.
    proportions : dict or None
        ``{label: share}`` that it trained on; None for regression.
    stands_for : tuple of str
        Which of "equal classes", "paper's optimum" (that of Dupret & Koda) and "cost-matched" that mix is.
    decision : str
        Its decision rule: "min_risk", "uncorrected", "tuned", "threshold", "constant" or "none".
    threshold : float or None
        With two classes, the cut on the positive class's corrected probability.
    estimate : float
        Its score, corrected for any tuned threshold but not for having been picked.
    difference : float
        Its score minus the chosen one's, paired on the same rows.
    difference_interval : tuple of float, or None
        The 95% interval of that difference. The intervals hold for all candidates at once.
    tied : bool
        Whether that interval holds 0.
    chosen : bool
        Whether it is the one delivered.
    family : str or None
        "linear", "additive", "small", "deep", "trees" or "blend"; None if one plain model was asked for.
    """

    name: str
    kind: str
    hidden: tuple[int, ...] | None
    decay: float | None
    proportions: dict[Any, float] | None
    stands_for: tuple[str, ...]
    decision: str
    threshold: float | None
    estimate: float
    difference: float
    difference_interval: Interval | None
    tied: bool
    chosen: bool
    family: str | None = None

    def _beats_chosen(self, measure: Measure) -> bool:
        return bool(measure.merit_of(self.estimate) > measure.merit_of(self.estimate - self.difference))


@dataclass(frozen=True, eq=False, repr=False)
class Tuned(Shown):
    """The model that `tune` delivers, with the evidence for it.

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
        The rows given, those taken for copies of others, and those that the candidates were compared on.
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
        Each row's probabilities or prediction, from the fits that did not train on it. It is NaN for a row that was
        never held out, as are the earlier rows with `time`.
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
    # The chosen candidate's averaged held-out answers, and their standard deviation over the networks.
    _predictions: Predictions
    _spread: Doubles
    _evidence: Evidence
    _drivers: Drivers

    @cached_property
    def scores(self) -> Scores:
        """The usual measures of the task on the held-out rows, each with its `estimate` and 95% `interval`.

        Only the one that was tuned for, in any of its forms, is corrected for the choice of the winner.
        """
        return self._evidence.scores()

    @property
    def drivers(self) -> dict[str, float]:
        """How far the model's answer moves, on average, between two random values of each column.

        The largest comes first. A move is in probability, or in the unit of the target. The values come from up to
        20,000 training rows, and are tried in up to 500, so the figures are rough. They say what the model reads, and
        not whether that helps: `explain` tells that, from new rows. For a scikit-learn estimator they rest on four of
        its fits, and are empty past 200 columns, which would take too long.
        """
        return dict(self._drivers.movements.by_column)

    @property
    def task(self) -> str:
        """Whether it is "classification" or "regression"."""
        return self.model.task

    @property
    def chosen(self) -> Candidate:
        """The candidate that was delivered as `model`."""
        return next(candidate for candidate in self.candidates if candidate.chosen)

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
                {"family": model.family, "share": share, "n_fits": len(model._fitted)}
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
        return Summary.of(self)

    def _candidate_cells(self) -> Cells:
        heading = self.measure if len(self.measure) <= 20 else "score"
        return ["candidate", heading, "minus the chosen, 95% interval", "outcome"], [
            [
                one.name,
                number(one.estimate, like=self.estimate),
                "" if one.chosen else span(one.difference_interval, "+", self.estimate),
                standing(self, one),
            ]
            for one in self.candidates
        ]

    def _passages(self) -> list[Passage]:
        return summary_passages(self)
