"""The estimators inside another: a pipeline's steps, an ensemble's members, or the one that a search wraps."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from fastboot._checks import is_estimator
from fastboot.exceptions import InputError

_CATEGORY_SETTINGS = ("cat_features", "categorical_features", "categorical_feature")


def _final_step(estimator: Any) -> Any:
    """The estimator whose methods a pipeline or a search offers as its own."""
    if hasattr(estimator, "steps"):
        return _final_step(estimator.steps[-1][1])
    return _final_step(estimator.estimator) if is_search(estimator) else estimator


def _awaits_final(estimator: Any) -> bool:
    """Stacking shows no methods until `fit` has made its default final estimator, which has them all."""
    return getattr(_final_step(estimator), "final_estimator", False) is None


def will_have_probabilities(classifier: Any) -> bool:
    return hasattr(classifier, "predict_proba") or _awaits_final(classifier)


def will_predict(learner: Any) -> bool:
    return is_estimator(learner) or (not isinstance(learner, type) and _awaits_final(learner))


def own_threshold(estimator: Any) -> str | None:
    """The name of the wrapper by which it sets its own threshold, if it does."""
    name = type(_final_step(estimator)).__name__
    return name if name in ("FixedThresholdClassifier", "TunedThresholdClassifierCV") else None


def members(estimator: Any) -> list[Any]:
    """Those that an ensemble or a wrapper fits for its predictions; none for any other estimator."""
    if hasattr(estimator, "named_estimators"):
        found = list(estimator.named_estimators.values())
    else:
        found = [getattr(estimator, name, None) for name in ("estimator", "regressor")]
    return list(filter(will_predict, found))


def parts(estimator: Any) -> list[Any]:
    """Itself, and every estimator and transformer in it at any depth."""
    inside = estimator.get_params().values()
    return [
        estimator,
        *(part for part in inside if hasattr(part, "get_params") and not isinstance(part, type)),
    ]


def named_categories(estimator: Any) -> list[Any]:
    """The columns that its own settings call categorical, by name, position or mask."""
    settings = map(estimator.get_params(deep=False).get, _CATEGORY_SETTINGS)
    lists = (
        setting for setting in settings if isinstance(setting, Iterable) and not isinstance(setting, str)
    )
    return [column for columns in lists for column in columns]


def columns_picked(estimator: Any) -> Iterator[Any]:
    """Each name, position or slice by which any part of it picks a column, even to drop it."""
    for part in parts(estimator):
        yield from named_categories(part)
        for _, _, selection in part.get_params(deep=False).get("transformers") or ():
            if isinstance(selection, str | int | slice):
                yield selection
            # A selector that goes by the columns' types picks none in particular.
            elif not callable(selection):
                yield from selection


def is_search(estimator: Any) -> bool:
    names = "param_grid", "param_distributions", "search_spaces"
    return hasattr(estimator, "estimator") and any(hasattr(estimator, name) for name in names)


def library(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def fresh_copy(template: Any) -> Any:
    from sklearn.base import clone

    if not any(library(part) == "catboost" and not part.is_fitted() for part in parts(template)):
        return clone(template)
    # `clone` refuses a CatBoost model with a list or a dict among its settings, and a wrapper will clone it too.
    copied = copy.deepcopy(template)
    for part in parts(copied):
        if isinstance(named := part.get_params(deep=False).get("cat_features"), list):
            part.set_params(cat_features=tuple(named))
    return copied


def weights_keyword(estimator: Any) -> str:
    """The keyword by which its `fit` takes the rows' weights."""
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{weights_keyword(last)}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if is_search(estimator) or hasattr(estimator, "regressor"):
        # These hand their keywords on as they are, and a default regressor takes weights.
        return next(map(weights_keyword, members(estimator)), "sample_weight")
    if hasattr(estimator, "named_estimators"):
        if {*map(weights_keyword, members(estimator))} == {"sample_weight"}:
            return "sample_weight"
        raise InputError(
            f"sample_weight was given, but {type(estimator).__name__} cannot pass it to a pipeline"
        )
    raise InputError(f"sample_weight was given, but {type(estimator).__name__}.fit does not take it")


def groups_keyword(estimator: Any) -> str | None:
    """The keyword by which its `fit` takes the rows' groups, if it has a use for them."""
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return (keyword := groups_keyword(last)) and f"{name}__{keyword}"
    if is_search(estimator):
        splitter = get_routing_for_object(getattr(estimator, "cv", None))
        return "groups" if splitter.consumes("split", ["groups"]) else None
    return "groups" if has_fit_parameter(estimator, "groups") else None
