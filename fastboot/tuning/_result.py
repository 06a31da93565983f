"""What `tune` returns."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fastboot._data import Doubles
from fastboot._display import _plain as wrapped
from fastboot._text import Interval, number, span, text_table
from fastboot.assessment import Scores
from fastboot.engine import Model
from fastboot.measures import Predictions
from fastboot.tuning._evidence import Evidence
from fastboot.tuning._search import Trial

if TYPE_CHECKING:
    import pandas as pd

_HEADLINE = ("auc", "brier", "calibration_slope", "rmse", "r2")
_FITS = {
    "linear": "linear models",
    "additive": "additive models",
    "small": "small networks",
    "deep": "deep networks",
    "trees": "sets of boosted trees",
}


@dataclass(frozen=True)
class Candidate:
    """One way to train and decide, scored on the same held-out rows as the others.

    kind: "natural", "mix", "linear", "measure" (trained for it) or "constant". Beside a blend there are also
        "additive", "trees", and "small" for the natural mix of the small networks that the mixes were tried with.
    family: that of `Model`.
    hidden, decay: the network, or a blend's heaviest; None for trees, an estimator or the constant answer.
    proportions: `{label: share}` that it trained on; None for regression.
    stands_for: which of "equal classes", "paper's optimum" and "cost-matched" that mix is.
    decision: "min_risk", "uncorrected", "tuned", "threshold", "constant" or "none".
    threshold: with two classes, the cut on the positive class's corrected probability.
    estimate: its score, corrected for any tuned threshold but not for having been picked.
    difference, difference_interval: its score minus the chosen one's, paired on the same rows. The 95%
        intervals hold for all candidates at once, and `tied` says that this one's holds 0.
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


@dataclass(frozen=True, eq=False, repr=False)
class Tuned:
    """The model that `tune` delivers, with the evidence for it.

    estimate, interval: the model's score on new rows, corrected for having picked the winner and its
        threshold, and a 95% interval; None if the measure has no spread to resample.
    parts: for a measure function, the held-out value of each measure in it, at the threshold as tuned.
    verdict: the advice in plain words. resample: whether a mix other than the natural one was chosen.
    tied_proportions: the range of the rarest (or the positive) class's share among the mixes that tie.
    optimum, optimum_bounds: the paper's best mix, and with two classes its bounds on that same share.
    search: the settings tried. n_compared: the rows that the candidates were compared on.
    n_copies: the rows that were taken for copies of others.
    held_out: each row's probabilities (n_rows, n_classes), or prediction (n_rows,), from fits that did not train on
        it. It is NaN for a row that was never held out, as are the earlier rows with `time`.
    monotone, weighted, by_time: the columns that were bound, and whether `sample_weight` and `time` were given.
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
    _direction: str
    # The chosen candidate's averaged held-out answers, and their standard deviation over the networks.
    _predictions: Predictions
    _spread: Doubles
    _evidence: Evidence

    @cached_property
    def scores(self) -> Scores:
        """The usual measures of the task on the held-out rows, each with its `estimate` and 95% `interval`.

        The one that was tuned for is `estimate` and `interval` themselves.
        """
        return self._evidence.scores()

    @property
    def task(self) -> str:
        return self.model.task

    @property
    def chosen(self) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.chosen)

    def to_dict(self) -> dict[str, Any]:
        """Return everything but the model and `held_out`, in plain Python types."""
        content = {name: value for name, value in vars(self).items() if name[0] != "_"}
        del content["model"], content["held_out"]
        return content | {
            "scores": self.scores.to_dict(),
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
        """Return a row for each candidate."""
        import pandas as pd

        return pd.DataFrame([vars(candidate) for candidate in self.candidates])

    def __repr__(self) -> str:
        rows = [
            [
                f"{'*' if candidate.chosen else ' '} {candidate.name}",
                number(candidate.estimate, like=self.estimate),
                "chosen" if candidate.chosen else span(candidate.difference_interval, "+", self.estimate),
                "tie" if candidate.tied and not candidate.chosen else "",
            ]
            for candidate in self.candidates
        ]
        heading = self.measure if len(self.measure) <= 20 else "score"
        table = text_table(["  candidate", heading, "minus chosen, 95%", ""], rows)
        score = (
            f"Expected {self.measure} on {'later' if self.by_time else 'new'} rows: {number(self.estimate)}"
        )
        if self.interval:
            score += f" (95% interval {span(self.interval)})"
        if self.parts:
            score += "; " + ", ".join(f"{name} {number(value)}" for name, value in self.parts.items())
        if self.n_copies:
            score += f". Of the {self.n_rows:,} rows, {self.n_copies:,} are copies"
        model = f"Model: {describe_model(self)}; seed {self.seed}."
        return "\n\n".join([table, wrapped(self.verdict), f"{score}.\n{self._also()}\n{model}"])

    def _also(self) -> str:
        """The few scores that most readers look for next."""
        texts = []
        for score in (self.scores[name] for name in _HEADLINE if name in self.scores):
            texts.append(f"{score.measure} {number(score.estimate)}")
            if score.constant is not None:
                answer = "prevalence" if self.classes else "mean"
                texts[-1] += f" ({number(score.constant)} by predicting the {answer})"
            elif score.interval:
                texts[-1] += f" ({span(score.interval)})"
        return wrapped(f"Held out: {'; '.join(texts)}.")


def describe_model(tuned: Tuned) -> str:
    chosen, count = tuned.chosen, len(tuned.model._fitted)
    if tuned.model.family:
        parts = [
            (share, _FITS[str(model.family)], len(model._fitted)) for share, model in tuned.model.members
        ]
        if len(parts) == 1:
            return f"the average of {count} {parts[0][1]}"
        return f"a blend of {count} fits: " + ", ".join(f"{share:.0%} {noun}" for share, noun, _ in parts)
    if chosen.hidden is None:
        return f"the average of {count} fitted estimators"
    shape = (
        f"networks of {' and '.join(map(str, chosen.hidden))} hidden units"
        if chosen.hidden
        else "linear models"
    )
    return f"the average of {count} {shape}, decay {chosen.decay:g}"
