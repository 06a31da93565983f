"""The main job: from a table to a model, with the evidence for each choice."""

from fastboot.tuning._result import Candidate, Tuned
from fastboot.tuning._summary import describe_model, summary_passages, which_is_better
from fastboot.tuning._tune import FINAL_RESAMPLES, tune

__all__ = ["Candidate", "Tuned", "tune"]
