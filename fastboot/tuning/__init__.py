"""The main job: from a table to a model, with the evidence for each choice."""

from fastboot.tuning._candidate_table import Candidate
from fastboot.tuning._result import Tuned
from fastboot.tuning._split import FINAL_RESAMPLES
from fastboot.tuning._summary import describe_model, summary_passages, which_is_better
from fastboot.tuning._tune import tune

__all__ = ["Candidate", "Tuned", "tune"]
