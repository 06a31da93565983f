"""Learners and schemes as text: as code for a result's JSON, and in words for readers who do not know Python."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastboot._text import counted, hidden_units
from fastboot._training import Learner, LearnerLike
from fastboot.measures import Measure
from fastboot.network import Network
from fastboot.resampling import (
    Bootstrap,
    ClassBudget,
    ClassProportions,
    HoldOut,
    KFold,
    LeaveOneOut,
    Plan,
    RollingOrigin,
    TargetBudget,
)

_MOST_ITEMS = 12
_INPUTS = {"robust": "on robust inputs", "curves": "with a curve for each column"}
_OF_A_LEARNER = {
    "trainer": "trained by {}",
    "objective": "trained for {}",
    "proportions": "at the class mix {}",
    "decision": "with the decision rule {}",
    "size": "on a budget of {} rows",
}


def _changed(setting: Any) -> dict[str, Any]:
    """The arguments, of our settings or of a scikit-learn estimator or splitter, that are not the default."""
    if dataclasses.is_dataclass(setting):
        defaults = {
            field.name: field.default_factory() if callable(field.default_factory) else field.default
            for field in dataclasses.fields(setting)
            if field.name[0] != "_"
        }
    elif hasattr(setting, "get_params") or hasattr(setting, "get_n_splits"):
        parameters = inspect.signature(type(setting)).parameters.values()
        defaults = {parameter.name: parameter.default for parameter in parameters}
    else:
        return {}
    given = {name: getattr(setting, name) for name in defaults if hasattr(setting, name)}
    # LightGBM takes settings that its signature does not name.
    given |= setting.get_params(deep=False) if hasattr(setting, "get_params") else {}
    return {name: value for name, value in given.items() if repr(value) != repr(defaults.get(name))}


def _in_words(setting: Any) -> str:
    setting = setting.tolist() if isinstance(setting, np.ndarray | np.generic) else setting
    if setting is None or isinstance(setting, bool):
        return {None: "none", True: "yes", False: "no"}[setting]
    if isinstance(setting, str | int | float | Measure):
        return f"{setting:g}" if isinstance(setting, float) else str(setting)
    if isinstance(setting, Mapping):
        return _in_words([f"{key}: {_in_words(value)}" for key, value in setting.items()])
    if isinstance(setting, list | tuple | set | frozenset | range):
        return (
            ", ".join(map(_in_words, setting)) if len(setting) <= _MOST_ITEMS else f"{len(setting):,} values"
        )
    if callable(setting) and hasattr(setting, "__name__"):
        return "a function of yours" if setting.__name__ == "<lambda>" else setting.__name__
    if isinstance(steps := getattr(setting, "steps", None), list):
        return "a pipeline of " + ", then ".join(_in_words(step) for _, step in steps)
    if isinstance(parts := getattr(setting, "transformers", None), list):
        return "by column, " + " and ".join(_in_words(step) for _, step, _ in parts)
    settings = "; ".join(f"{name} {_in_words(value)}" for name, value in _changed(setting).items())
    return f"{type(setting).__name__} ({settings})" if settings else type(setting).__name__


def _network_in_words(network: Network) -> str:
    units = hidden_units(network.hidden, f"{network.activation} hidden")
    parts = [f"a network of {units}" if network.hidden else "a linear model", f"decay {network.decay:g}"]
    if network.inputs in _INPUTS:
        parts.append(_INPUTS[network.inputs])
    if len(network.masks):
        parts.append("with some connections masked")
    for name, direction in (network.monotone or {}).items():
        parts.append(f"never {'falling' if direction > 0 else 'rising'} with {name}")
    return ", ".join(parts)


def _as_code(setting: Any) -> str:
    return " ".join(repr(setting).split())


def learner_as_code(learner: LearnerLike) -> str:
    """The learner's network, and those of its other settings that are not the default."""
    if not isinstance(learner := Learner() if learner is None else learner, Learner):
        return _as_code(learner)
    settings = {"network": learner.network} | _changed(learner)
    return f"Learner({', '.join(f'{name}={value!r}' for name, value in settings.items())})"


def scheme_as_code(scheme: Any, plan: Plan) -> str:
    return _as_code(scheme) if hasattr(scheme, "split") else f"{plan.n_resamples} listed resamples"


def learner_in_words(learner: LearnerLike) -> str:
    if not isinstance(learner := Learner() if learner is None else learner, Learner):
        return _in_words(learner)
    changed = _changed(learner)
    others = [
        lead.format(_in_words(changed[name])) for name, lead in _OF_A_LEARNER.items() if name in changed
    ]
    return "; ".join([_network_in_words(learner.network), *others])


def scheme_in_words(scheme: Any, plan: Plan) -> str:
    stratified = "stratified " if getattr(scheme, "stratify", False) is True else ""
    match scheme:
        case KFold(n_splits=n_splits, n_repeats=n_repeats):
            repeats = f", {n_repeats} times" if n_repeats > 1 else ""
            return f"{stratified}{n_splits}-fold cross-validation{repeats}"
        case Bootstrap():
            return counted(plan.n_resamples, f"{stratified}bootstrap resample")
        case LeaveOneOut():
            return "leave-one-out cross-validation"
        case HoldOut(test=test, validation=validation):
            also = f" and {100 * validation:g}% for validation" if validation > 0 else ""
            return f"{counted(plan.n_resamples, f'{stratified}hold-out')} of {100 * test:g}%{also}"
        case ClassProportions(proportions=proportions):
            return f"{counted(plan.n_resamples, 'resample')} drawn to the class mix {_in_words(proportions)}"
        case ClassBudget(size=size) | TargetBudget(size=size):
            return f"{counted(plan.n_resamples, 'resample')} on a budget of {size:,} rows"
        case RollingOrigin():
            return repr(scheme)
    if hasattr(scheme, "split"):
        return f"{counted(plan.n_resamples, 'resample')} by {_in_words(scheme)}"
    return counted(plan.n_resamples, "listed resample")
