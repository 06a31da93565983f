"""Train thousands of small neural networks at once on resamples of a table."""

from fastboot import (
    exceptions,
    experiments,
    measures,
    objectives,
    plots,
    report,
    resampling,
    structure,
    theory,
    trainers,
)
from fastboot._version import __version__
from fastboot.assessment import assess, compare
from fastboot.engine import Fits, Learner, Model, fit, fit_networks, load
from fastboot.engine._checkpoint import Checkpoint, ShardFinished
from fastboot.network import Network
from fastboot.theory import optimal_proportions
from fastboot.tuning import tune

__all__ = [
    "Checkpoint",
    "Fits",
    "Learner",
    "Model",
    "Network",
    "ShardFinished",
    "__version__",
    "assess",
    "compare",
    "exceptions",
    "experiments",
    "fit",
    "fit_networks",
    "load",
    "measures",
    "objectives",
    "optimal_proportions",
    "plots",
    "report",
    "resampling",
    "structure",
    "theory",
    "trainers",
    "tune",
]
