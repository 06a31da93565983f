"""The main job: from a table to a model, with the evidence for each choice."""

from fastboot.tuning._candidate_table import Candidate
from fastboot.tuning._classes.shares import ClassShares
from fastboot.tuning._cross_validation import CrossValidation
from fastboot.tuning._repeat import repeat_development
from fastboot.tuning._request import TuneRequest, unconstrained
from fastboot.tuning._result import Tuned
from fastboot.tuning._screen import screen
from fastboot.tuning._selection import replicate_plan
from fastboot.tuning._split import split
from fastboot.tuning._summary import describe_model, summary_passages, which_is_better
from fastboot.tuning._tune import develop, tune

__all__ = ["Candidate", "Tuned", "tune"]
