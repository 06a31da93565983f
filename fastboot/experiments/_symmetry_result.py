"""What `symmetry` returns."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot._display import Passage, Shown
from fastboot._text import counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class SymmetryRow:
    """One mix: `symmetric` of the `draws` are symmetric patterns.

    Errors are the patterns wrong out of all (Eq 4), over the networks that fitted their own sample;
    `unconverged` counts the others. `predicted_errors` is Eq 13 for a learner that only memorises.
    """

    draws: int
    symmetric: int
    mean_errors: float
    sd_errors: float
    mean_distinct: float
    unconverged: int
    predicted_errors: float
    predicted_distinct: float


@dataclass(frozen=True, repr=False)
class SymmetryRun(Shown):
    """All mixes at one number of draws. `best` and `predicted_best` are numbers of symmetric draws."""

    draws: int
    natural: float
    best: int | None
    predicted_best: int
    rows: tuple[SymmetryRow, ...]

    def _passages(self) -> list[Passage]:
        names = {self.natural: "natural", self.draws / 2: "equal"}
        lines = []
        for row in self.rows:
            star = " *" if row.symmetric == self.best else ""
            label = f"{row.symmetric} {names.get(row.symmetric, '')}{star}"
            errors = (f"{value:.2f}" for value in (row.mean_errors, row.sd_errors, row.predicted_errors))
            lines.append([label, *errors, f"{row.mean_distinct:.1f}", str(row.unconverged)])
        header = [f"symmetric of {self.draws}", "mean errors", "sd", "theory", "distinct", "unconverged"]
        finding = f"* Fewest errors at {self.best} of {self.draws}"
        if self.best is None:
            finding = "No network fitted its sample"
        return [(header, lines), f"{finding}; the theory says {self.predicted_best}."]


@dataclass(frozen=True, repr=False)
class SymmetryResult(Shown):
    """The result of `symmetry`: the networks' errors at each class mix, beside those that the theory predicts.

    Attributes
    ----------
    bits : int
        The length of a pattern.
    hidden : tuple of int
        The number of units in each hidden layer.
    trainer : str
        The name of the trainer's class.
    n_resamples : int
        The number of networks that were trained at each mix.
    runs : tuple
        One run for each number of draws, with the attributes that are listed below.
    seed : int
        The seed that was used. Given as `rng`, it reproduces the result.
    instruction_sets : tuple of str
        The processor instruction sets that trained the fits, such as "avx2". The last bits of a result depend on them.
    releases : tuple of str
        The releases of fastboot that did the work. There are several if a checkpoint was begun by another release.

    Notes
    -----
    A run has these attributes:

    `draws`
        The number of patterns that were drawn for each network.
    `natural`
        The number of symmetric draws at the population's own mix.
    `best`
        The number of symmetric draws that gave the fewest errors; None if no network fitted its sample.
    `predicted_best`
        The number for which the theory predicts the fewest.
    `rows`
        A tuple with a row for each mix.

    A row has these:

    `draws`, `symmetric`
        The number of patterns that were drawn, and how many of those draws were symmetric.
    `mean_errors`, `sd_errors`
        The mean and the standard deviation of the number of patterns wrong out of all (Dupret and Koda 2000, Eq 4),
        over the networks that fitted their own sample.
    `unconverged`
        The number of networks that did not fit their own sample.
    `predicted_errors`
        The errors that the theory predicts of a learner that only memorises (their Eq 13).
    `mean_distinct`, `predicted_distinct`
        The mean number of distinct patterns in a sample, and its expected value.
    """

    bits: int
    hidden: tuple[int, ...]
    trainer: str
    n_resamples: int
    seed: int
    instruction_sets: tuple[str, ...]
    runs: tuple[SymmetryRun, ...]
    releases: tuple[str, ...]

    @property
    def rows(self) -> tuple[SymmetryRow, ...]:
        """The rows of the first run: a tuple with one for each mix, from the fewest symmetric draws to the most."""
        return self.runs[0].rows

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            The attributes by name, with each run and each row as a dict. The first run's keys are also at the top
            level.
        """
        content = dataclasses.asdict(self)
        return content | content["runs"][0]

    def to_frame(self) -> pd.DataFrame:
        """Return the errors at each mix as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each mix of each run, with `draws`, `symmetric`, `mean_errors`, `sd_errors`, `mean_distinct`,
            `unconverged`, `predicted_errors` and `predicted_distinct`.
        """
        import pandas as pd

        return pd.DataFrame([vars(row) for run in self.runs for row in run.rows])

    def _passages(self) -> list[Passage]:
        shape = "-".join(map(str, (self.bits, *self.hidden, 1)))
        title = (
            f"Symmetry of {self.bits} bits: {counted(self.n_resamples, f'{shape} network')} a mix, "
            f"trained by {self.trainer}.\nErrors are patterns wrong out of all {2**self.bits}."
        )
        return [title, *(passage for run in self.runs for passage in run._passages())]
