from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fastboot._files import PathLike, atomic_write, path_text
from fastboot.assessment import Assessment, Comparison
from fastboot.exceptions import InputTypeError
from fastboot.experiments import LearningCurve, PermutationTest, SymmetryResult
from fastboot.explanation import Explanation
from fastboot.report._assessment import assessment_page
from fastboot.report._context import Context
from fastboot.report._explanation import explanation_page
from fastboot.report._paper import proportions_page, symmetry_page
from fastboot.report._studies import comparison_page, curve_page, permutation_page
from fastboot.report._tuned import tuned_page
from fastboot.report._validation import validation_page
from fastboot.theory import OptimalProportions
from fastboot.tuning import Tuned
from fastboot.validation import Validation

if TYPE_CHECKING:
    from fastboot.tables import Table

Reportable = (
    Tuned
    | Assessment
    | Comparison
    | LearningCurve
    | PermutationTest
    | Validation
    | Explanation
    | SymmetryResult
    | OptimalProportions
)


def write_report(
    result: Reportable,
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
        What `tune`, `assess`, `compare`, `validate`, `explain`, `learning_curve`, `permutation_test`, `symmetry` or
        `optimal_proportions` returned.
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
    result: Reportable,
    table: Table | None,
    command: str | None,
    warnings: Iterable[str],
    folder: Path | None = None,
) -> bytes:
    context = Context.of(result, table, command, warnings, folder)
    match result:
        case Tuned():
            page = tuned_page(result, context)
        case Assessment():
            page = assessment_page(result, context)
        case Comparison():
            page = comparison_page(result, context)
        case LearningCurve():
            page = curve_page(result, context)
        case PermutationTest():
            page = permutation_page(result, context)
        case Validation():
            page = validation_page(result, context)
        case Explanation():
            page = explanation_page(result, context)
        case SymmetryResult():
            page = symmetry_page(result, context)
        case OptimalProportions():
            page = proportions_page(result, context)
        case _:
            raise InputTypeError(
                "result must come from tune, assess, compare, validate, explain, learning_curve, permutation_test, "
                f"symmetry or optimal_proportions, got a {type(result).__name__}"
            )
    return page.html().encode(errors="replace")
