"""Choose a result's page, and give it the warnings and the source of the rows."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot._display import Shown
from fastboot._files import PathLike, atomic_write, path_text
from fastboot._text import Serious, counted, sentence, serious_first
from fastboot.exceptions import InputError, InputTypeError
from fastboot.report._render import render

if TYPE_CHECKING:
    from fastboot.tables import Table

# Each kind of result, with the job that returns it. The job's name is that of its template.
# They go by name, so that one job's page does not import the others.
_JOBS = {
    "Tuned": "tune",
    "Assessment": "assess",
    "Comparison": "compare",
    "Validation": "validate",
    "Monitoring": "monitor",
    "RecalibrationRecord": "recalibrate",
    "Explanation": "explain",
    "BinnedScorecard": "scorecard",
    "Stability": "stability",
    "InternalExternal": "internal_external",
    "LearningCurve": "learning_curve",
    "PermutationTest": "permutation_test",
    "SymmetryResult": "symmetry",
    "OptimalProportions": "optimal_proportions",
}
# More would push the rest of a page's first screen off it.
_FIRST_WARNINGS = 3


def write_report(
    result: Shown,
    path: PathLike,
    *,
    table: Table | None = None,
    command: str | None = None,
    warnings: Iterable[str] = (),
) -> None:
    """Write a result as one HTML page, which can be mailed, printed or read on a phone.

    The page has no scripts and requests nothing. It opens with the findings in plain words, and a caption says how to
    read each plot.

    Parameters
    ----------
    result : object
        What `tune`, `assess`, `compare`, `validate`, `explain`, `stability`, `learning_curve`, `permutation_test`,
        `internal_external`, `symmetry` or `optimal_proportions` returned. It may also be the result of `monitor`, one
        of a model's `recalibrations`, or a card in bins from `scorecard`.
    path : str or path
        The file to write. An earlier one is replaced only by a whole new one.
    table : Table, optional
        What `read_table` returned, so that the page can say what was read and give its warnings.
    command : str, optional
        The command or code that reproduces the result, to show at the end.
    warnings : iterable of str, optional
        Further ones to list, beside those that the result and the table hold.

    Notes
    -----
    The page names the columns, their levels and the classes. Its scatter plots show up to 1,000 single rows, for
    regression with their targets. Share it as you would those.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> result = fb.assess(loans.X, loans.y, fb.Learner(fb.Network(hidden=())), "auc")
    >>> fb.report.write_report(result, "report.html", table=loans)
    """
    atomic_write(path_text("path", path), page_bytes(result, table, command, warnings))


def page_bytes(
    result: Any, table: Table | None, command: str | None, warnings: Iterable[str], folder: Path | None = None
) -> bytes:
    """`folder` is where a command writes the page, and any model."""
    from fastboot.tables import Table

    job = _JOBS.get(type(result).__name__) if isinstance(result, Shown) else None
    if job is None:
        *others, last = _JOBS.values()
        raise InputTypeError(
            f"result must come from {', '.join(others)} or {last}, got a {type(result).__name__}"
        )
    if not isinstance(table, Table | None):
        raise InputTypeError(f"table must be what read_table returns, got a {type(table).__name__}")
    if not isinstance(command, str | None):
        raise InputTypeError(f"command must be text, got {command!r}")
    n_rows = result._first.n_rows if job == "compare" else getattr(result, "n_rows", None)
    if table is not None and n_rows not in (None, table.n_rows):
        raise InputError(f"table has {table.n_rows:,} rows, but the result is of {n_rows:,}")
    given = [warnings] if isinstance(warnings, str) else map(str, warnings)
    every = [*getattr(table, "warnings", ()), *getattr(result, "warnings", ()), *given]
    context = {"source": table, "origin": _origin(table, n_rows), "warnings": _by_prominence(every)}
    page = render(f"{job}.html", result=result, command=command, folder=folder, **context)
    return page.encode(errors="replace")


def _origin(table: Table | None, n_rows: int | None) -> str:
    from fastboot.tables import example_table

    parts = [] if n_rows is None else [counted(n_rows, "row")]
    if table is not None and table.source == example_table(1).source:
        parts.append("the simulated example, which describes no real people or loans")
    elif table is not None:
        parts.append(table.source)
    return " of ".join(parts)


def _by_prominence(warnings: Iterable[str]) -> dict[str, list[str]]:
    """Serious warnings head the page, the first few others follow its verdict, and the rest come later."""
    distinct = serious_first(warnings)
    serious = [sentence(text) for text in distinct if isinstance(text, Serious)]
    minor = [sentence(text) for text in distinct[len(serious) :]]
    return {"serious": serious, "first": minor[:_FIRST_WARNINGS], "further": minor[_FIRST_WARNINGS:]}
