"""What the plots of predictions read alike from the results of `tune` and of `validate`."""

from __future__ import annotations

from fastboot._inference import LEVEL_TEXT
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputTypeError
from fastboot.plots._axes import NotApplicable
from fastboot.tuning import Tuned
from fastboot.validation import Validation

RESULT = """
result : Tuned or Validation
    The result of `tune`, whose out-of-fold predictions are shown, or of `validate`.
"""


def outcome_of(result: Tuned | Validation) -> Outcome:
    return (result.model if isinstance(result, Tuned) else result)._rule.outcome


def require_applicable(plot: str, result: Tuned | Validation, needs: str = "classes") -> None:
    """The outcome names the plots that apply to it."""
    if not isinstance(result, Tuned | Validation):
        raise InputTypeError(
            f"{plot} needs the result of validate or the result of tune, got a {type(result).__name__}"
        )
    if plot not in (outcome := outcome_of(result)).plots:
        raise NotApplicable(f"{plot} needs {needs}, but the outcome is {outcome.words.noun}")


def given_as(result: Tuned | Validation) -> str | None:
    """Either "labels" or "scores", if `validate` had those in the place of a model or of probabilities."""
    return result._given_as if isinstance(result, Validation) else None


def band_name(result: Tuned | Validation, name: str) -> str:
    """Out-of-fold predictions depend on each other through their fits, so their intervals are given no level."""
    return f"{LEVEL_TEXT} {name}" if isinstance(result, Validation) else f"rough {name}"
