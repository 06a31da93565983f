"""The main job: from a table to a model, with the evidence for each choice."""

from fastboot.tuning._result import Candidate, Tuned, describe_model
from fastboot.tuning._tune import FINAL_RESAMPLES, tune

__all__ = ["Candidate", "Tuned", "tune"]
