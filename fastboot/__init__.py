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
from typing import TYPE_CHECKING, Any

from fastboot._version import __version__

if TYPE_CHECKING:
    from fastboot import (
        assessment,
        deployment,
        exceptions,
        experiments,
        explanation,
        measures,
        objectives,
        plots,
        report,
        resampling,
        structure,
        tables,
        theory,
        trainers,
        tuning,
        validation,
    )
    from fastboot import estimators as estimators
    from fastboot._checkpoints import Checkpoint, ShardFinished
    from fastboot._model import Fits, Model, fit, fit_networks, load
    from fastboot._outcomes import Surv
    from fastboot._training import Learner
    from fastboot.assessment import assess, compare
    from fastboot.explanation import explain
    from fastboot.network import Network
    from fastboot.theory import optimal_proportions
    from fastboot.tuning import tune
    from fastboot.validation import monitor, validate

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
# The module of each name that is not itself a module.
_HOMES = {
    **dict.fromkeys(("Checkpoint", "ShardFinished"), "_checkpoints"),
    **dict.fromkeys(("Fits", "Model", "fit", "fit_networks", "load"), "_model"),
    "Surv": "_outcomes",
    "Learner": "_training",
    **dict.fromkeys(("assess", "compare"), "assessment"),
    "explain": "explanation",
    "Network": "network",
    "optimal_proportions": "theory",
    "tune": "tuning",
    **dict.fromkeys(("monitor", "validate"), "validation"),
}


def __getattr__(name: str) -> Any:
    """Import each name on first use: a job needs a part of the package, and a command's help needs none."""
    if name in _HOMES:
        globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]
    # `estimators` needs scikit-learn, which `import *` must not.
    if name not in (*__all__, "estimators", "network"):
        raise AttributeError(f"module 'fastboot' has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return __all__
