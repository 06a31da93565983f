"""Make a model of a table, with the evidence to defend it.

Start with `tune`, which gives a `Model`. `validate` judges that on later rows, and `explain` says what drives it.
Once it is in use, `monitor` watches its rows for drift, and `Model.recalibrate` moves it to a new population.
The outcome may be classes, a quantity, a count or an amount with exposure, or a censored time as a `Surv`.
To study one learner, describe it as a `Learner`: `assess` and `compare` estimate its scores, `fit` trains it once, and
`fit_networks` trains it on each of thousands of resamples.

Classes are in sorted order everywhere. Bad input raises `ValueError` or `TypeError`. A result prints as a summary,
shows as a table in a notebook, and has `to_dict` and, where it is a table, `to_frame`.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from fastboot import (
    assessment,
    exceptions,
    explanation,
    measures,
    objectives,
    resampling,
    theory,
    trainers,
    tuning,
    validation,
)
from fastboot._checkpoints import Checkpoint, ShardFinished
from fastboot._model import Fits, Model, fit, fit_networks, load
from fastboot._outcomes import Surv
from fastboot._training import Learner
from fastboot._version import __version__
from fastboot.assessment import assess, compare
from fastboot.explanation import explain
from fastboot.network import Network
from fastboot.theory import optimal_proportions
from fastboot.tuning import tune
from fastboot.validation import monitor, validate

if TYPE_CHECKING:
    from fastboot import deployment, experiments, plots, report, structure, tables
    from fastboot import estimators as estimators

__all__ = [
    "Checkpoint",
    "Fits",
    "Learner",
    "Model",
    "Network",
    "ShardFinished",
    "Surv",
    "__version__",
    "assess",
    "assessment",
    "compare",
    "deployment",
    "exceptions",
    "experiments",
    "explain",
    "explanation",
    "fit",
    "fit_networks",
    "load",
    "measures",
    "monitor",
    "objectives",
    "optimal_proportions",
    "plots",
    "report",
    "resampling",
    "structure",
    "tables",
    "theory",
    "trainers",
    "tune",
    "tuning",
    "validate",
    "validation",
]


def __getattr__(name: str) -> ModuleType:
    """Import the other subpackages on first use: a thousand ranks may read this one from a shared disk."""
    # `estimators` needs scikit-learn, which `import *` must not.
    if name not in (*__all__, "estimators"):
        raise AttributeError(f"module 'fastboot' has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return __all__
