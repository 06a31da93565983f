"""The main job: from a table to a model, with the evidence for each choice."""

from fastboot.tuning._result import Candidate, Tuned
from fastboot.tuning._tune import tune

__all__ = ["Candidate", "Tuned", "tune"]
