"""What `internal_external` returns, and what it concludes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot._checks import listing
from fastboot._display import Cells, Passage, Shown
from fastboot._docstrings import shared_parameters
from fastboot._inference import INTERVAL_LABEL, grouped, public_fields
from fastboot._outcomes import Outcome
from fastboot._text import Serious, figure, shortened, span
from fastboot.assessment import RunDetails
from fastboot.experiments._pooled_score import PooledScores
from fastboot.validation import Validation

if TYPE_CHECKING:
    import pandas as pd

_CALIBRATION = ("calibration_slope", "observed_over_expected")
_IN_WORDS = {
    "auc": "the c-statistic (AUC)",
    "c_index": "the c-statistic",
    "gini": "the Gini",
    "calibration_slope": "the calibration slope",
    "observed_over_expected": "observed over expected",
}
_MOST_BY_SITE, _MOST_PRINTED_SITES, _NAME_WIDTH = 3, 40, 24


@shared_parameters(RunDetails)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class InternalExternal(Shown):
    """The result of `internal_external`: each site's scores by a model of the other sites, and their meta-analysis.

    Attributes
    ----------
    by_site : dict
        ``{site: Validation}``, so ``by_site["Leeds"]["auc"]`` is a `Score`. Each has its calibration curve, drift and
        warnings, and the plots of `validate` take it.
    pooled : mapping
        From each measure, by any spelling of it, to its `PooledScore`. Print it for a table of them all.
    not_judged : dict
        ``{site: reason}`` for the sites that are not in `by_site`, such as one whose follow-up ends before the horizon.
    measure : str
        What the models were tuned for.
    n_rows, n_copies
    left_out : dict
        ``{column: reason}`` for the columns that screening left out of the whole table. A warning names any that it
        treated otherwise without some site.
    task, horizon, classes, positive, seed, instruction_sets, releases, warnings

    See Also
    --------
    fastboot.plots.forest_plot : Draw each site's score with the pooled one.
    """

    by_site: dict[Any, Validation]
    pooled: PooledScores
    not_judged: dict[Any, str]
    measure: str
    n_rows: int
    n_copies: int
    left_out: dict[str, str]
    task: str
    horizon: float | None
    classes: dict[Any, int] | None
    positive: Any
    seed: int
    instruction_sets: tuple[str, ...]
    releases: tuple[str, ...]
    warnings: tuple[str, ...]
    _outcome: Outcome
    _measure_was_given: bool

    @property
    def verdict(self) -> str:
        """In plain words, the main measures at the average site and what to expect of them at a new one."""
        sentences = []
        for name in self._headline:
            score, words = self.pooled[name], _IN_WORDS.get(name, name)
            if score.interval is None:
                sentences.append(f"There is no interval for {words}, as {score.reason}.")
                continue
            new = score.prediction_interval
            expect = f"; at a new site, expect {span(new, like=score.estimate)}" if new else ""
            sentences.append(f"Pooled, {words} is {figure(score, like=score.estimate)}{expect}.")
        return " ".join([*sentences, *self._miscalibrated()])

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values, which is what ``fastboot-nn internal-external --json`` prints.

        Returns
        -------
        dict
            The attributes by name, and the `verdict`. Each site of `by_site` has its "n_rows", "classes", "measures"
            and "warnings", without its curves.
        """
        by_site = {
            site: {
                "n_rows": checked.n_scored,
                "classes": checked.classes,
                "measures": {name: score.to_dict() for name, score in checked.items()},
                "warnings": list(checked.warnings),
            }
            for site, checked in self.by_site.items()
        }
        pooled = {name: score.to_dict() for name, score in self.pooled.items()}
        return {"verdict": self.verdict, **public_fields(self), "by_site": by_site, "pooled": pooled}

    def to_frame(self) -> pd.DataFrame:
        """Return each site's scores as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each `site` and `measure`, with the site's `n_rows`, the `estimate`, the interval's `low` and
            `high`, and the site's `weight` in the pooled score, which is 0 if it was not pooled.
        """
        import pandas as pd

        lines = [
            (
                site,
                name,
                checked.n_scored,
                score.estimate,
                *score._ends,
                self.pooled[name].weights.get(site, 0.0),
            )
            for site, checked in self.by_site.items()
            for name, score in checked.items()
        ]
        return pd.DataFrame(lines, columns=["site", "measure", "n_rows", "estimate", "low", "high", "weight"])

    @property
    def _headline(self) -> list[str]:
        """Discrimination and calibration, as far as the outcome has them, and then any measure that was asked for."""
        usual = [name for name in (self._outcome.skill[0], *_CALIBRATION) if name in self.pooled]
        if len(usual) == 1:
            usual += self._outcome.default_measures["headline"]
        names = [*usual, *[self.measure] * self._measure_was_given]
        return [name for name in dict.fromkeys(names) if name in self.pooled]

    def _miscalibrated(self) -> Iterator[str]:
        if "observed_over_expected" in self.pooled:
            scores = (checked["observed_over_expected"] for checked in self.by_site.values())
            n_off, n_sites = sum(abs(score._side_of(1)) for score in scores), len(self.by_site)
            if n_off > 1 + n_sites / 10:
                yield (
                    f"The level of the predictions is clearly off at {n_off:,} of the {n_sites:,} sites, so a new one "
                    "may need it recalibrated."
                )

    def _site_cells(self, most: int | None = None) -> Cells:
        names, lines = self._headline[:_MOST_BY_SITE], []
        for site, checked in [*self.by_site.items()][:most]:
            counts = [checked.n_scored]
            if checked.classes and checked.positive is not None:
                counts.append(checked.classes[checked.positive])
            figures = (figure(checked[name], like=self.pooled[name].estimate) for name in names)
            lines.append(
                [shortened(site, _NAME_WIDTH) if most else site, *map("{:,}".format, counts), *figures]
            )
        return ["site", "rows", *["events"] * (self.positive is not None), *names], lines

    def _site_notes(self) -> list[str]:
        """Which sites are missing from which pooled score, and why."""
        gaps = grouped(
            ((name, checked[name].reason), site)
            for name in self._headline
            for site, checked in self.by_site.items()
            if checked[name].reason and site not in self.pooled[name].weights
        )
        return [f"Not pooled for {name}: {listing(sites)}, as {why}." for (name, why), sites in gaps.items()]

    @property
    def _pooling_note(self) -> str:
        return (
            f"The {INTERVAL_LABEL} is of the average site, and the prediction interval is of the true value at a new "
            "one. Tau is the standard deviation between sites, and I² the share of their spread that is not chance."
        )

    def _heading(self) -> str:
        outcome, n_sites = self._outcome, len(self.by_site) + len(self.not_judged)
        about = outcome.summary or self.task
        if self.positive is not None and self.horizon is None:
            about = f"the positive class is {self.positive!r}"
        return (
            f"{self.n_rows:,} rows at {n_sites:,} sites; {about}. Each site was judged by a model that was screened "
            f"and tuned for {self.measure} without it."
        )

    def _passages(self) -> list[Passage]:
        n_more = len(self.by_site) - _MOST_PRINTED_SITES
        more = [f"The report, the JSON and to_frame() have {n_more:,} more sites."] * (n_more > 0)
        minor = [f"Warning: {text}" for text in self.warnings if not isinstance(text, Serious)]
        return [
            self._heading(),
            self.verdict,
            self.pooled._cells(self._headline),
            self._pooling_note,
            self._site_cells(_MOST_PRINTED_SITES),
            "\n".join([*more, *self._site_notes()]),
            "\n".join(minor),
        ]
