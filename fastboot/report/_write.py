from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fastboot._files import PathLike, atomic_write, path_text
from fastboot.assessment import Assessment, Comparison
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
    """Write a result as one HTML file.

    It is that of `tune`, `assess`, `compare`, `validate`, `explain`, `learning_curve`, `permutation_test`,
    `symmetry` or `optimal_proportions`.
    The page has no scripts and requests nothing. An earlier file is replaced only by a whole new one.

    table: what `read_table` returned, so that the page can say what was read and give its warnings.
    command: the command or code that reproduces the result.
    warnings: further ones to list, beside those that the result and the table hold.
    """
    atomic_write(path_text("path", path), page_bytes(result, table, command, warnings))


def page_bytes(
    result: Reportable, table: Table | None, command: str | None, warnings: Iterable[str]
) -> bytes:
    context = Context.of(result, table, command, warnings)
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
            raise TypeError(
                "result must come from tune, assess, compare, validate, explain, learning_curve, permutation_test, "
                f"symmetry or optimal_proportions, got a {type(result).__name__}"
            )
    return page.html().encode(errors="replace")
