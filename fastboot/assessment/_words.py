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
    Forward,
    HoldOut,
    KFold,
    LeaveOneOut,
    Plan,
    TargetBudget,
)

_MOST_ITEMS = 12
_OF_A_LEARNER = {
    "trainer": "trained by {}",
    "objective": "trained for {}",
    "proportions": "at the class mix {}",
    "decision": "with the decision rule {}",
    "size": "on a budget of {} rows",
}


def _changed(thing: Any) -> dict[str, Any]:
    """The arguments, of our settings or of a scikit-learn estimator or splitter, that are not the default."""
    if dataclasses.is_dataclass(thing):
        fields = [one for one in dataclasses.fields(thing) if one.name[0] != "_"]
        defaults = {
            one.name: one.default_factory() if callable(one.default_factory) else one.default
            for one in fields
        }
    elif hasattr(thing, "get_params") or hasattr(thing, "get_n_splits"):
        defaults = {name: one.default for name, one in inspect.signature(type(thing)).parameters.items()}
    else:
        return {}
    given = {name: getattr(thing, name) for name in defaults if hasattr(thing, name)}
    # LightGBM takes settings that its signature does not name.
    given |= thing.get_params(deep=False) if hasattr(thing, "get_params") else {}
    return {name: value for name, value in given.items() if repr(value) != repr(defaults.get(name))}


def _in_words(thing: Any) -> str:
    thing = thing.tolist() if isinstance(thing, np.ndarray | np.generic) else thing
    if thing is None or isinstance(thing, bool):
        return "none" if thing is None else "yes" if thing else "no"
    if isinstance(thing, str | int | float | Measure):
        return f"{thing:g}" if isinstance(thing, float) else str(thing)
    if isinstance(thing, Mapping):
        return _in_words([f"{key}: {_in_words(value)}" for key, value in thing.items()])
    if isinstance(thing, list | tuple | set | frozenset | range):
        return ", ".join(map(_in_words, thing)) if len(thing) <= _MOST_ITEMS else f"{len(thing):,} values"
    if callable(thing) and hasattr(thing, "__name__"):
        return "a function of yours" if thing.__name__ == "<lambda>" else thing.__name__
    if isinstance(steps := getattr(thing, "steps", None), list):
        return "a pipeline of " + ", then ".join(_in_words(step) for _, step in steps)
    if isinstance(parts := getattr(thing, "transformers", None), list):
        return "by column, " + " and ".join(_in_words(step) for _, step, _ in parts)
    settings = "; ".join(f"{name} {_in_words(value)}" for name, value in _changed(thing).items())
    return type(thing).__name__ + f" ({settings})" * bool(settings)


def _network_in_words(network: Network) -> str:
    units = hidden_units(network.hidden, f"{network.activation} hidden")
    parts = [f"a network of {units}" if network.hidden else "a linear model"]
    parts.append(f"decay {network.decay:g}")
    parts += {"robust": ["on robust inputs"], "curves": ["with a curve for each column"]}.get(
        network.inputs, []
    )
    parts += ["with some connections masked"] * bool(len(network.masks))
    parts += [
        f"never {'falling' if direction > 0 else 'rising'} with {name}"
        for name, direction in (network.monotone or {}).items()
    ]
    return ", ".join(parts)


def _as_code(thing: Any) -> str:
    return " ".join(repr(thing).split())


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
    stratified = "stratified " * (getattr(scheme, "stratify", False) is True)
    match scheme:
        case KFold(n_splits=n_splits, n_repeats=n_repeats):
            return f"{stratified}{n_splits}-fold cross-validation" + f", {n_repeats} times" * (n_repeats > 1)
        case Bootstrap():
            return counted(plan.n_resamples, f"{stratified}bootstrap resample")
        case LeaveOneOut():
            return "leave-one-out cross-validation"
        case HoldOut(test=test, validation=validation):
            also = f" and {100 * validation:g}% for validation" * (validation > 0)
            return f"{counted(plan.n_resamples, f'{stratified}hold-out')} of {100 * test:g}%{also}"
        case ClassProportions(proportions=proportions):
            return f"{counted(plan.n_resamples, 'resample')} drawn to the class mix {_in_words(proportions)}"
        case ClassBudget(size=size) | TargetBudget(size=size):
            return f"{counted(plan.n_resamples, 'resample')} on a budget of {size:,} rows"
        case Forward():
            return repr(scheme)
    if hasattr(scheme, "split"):
        return f"{counted(plan.n_resamples, 'resample')} by {_in_words(scheme)}"
    return counted(plan.n_resamples, "listed resample")
