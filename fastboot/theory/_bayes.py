"""Bayes decisions (Dupret & Koda 2000, section 4.1), and the learner that the theory assumes (4.3).

Probabilities are (..., n_classes), so one row, a table and a batch of networks are all accepted.
`classes` gives the labels of that last axis, for arguments that use them; the default is 0, 1, ...
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._checks import Seed, listing, seed_from, whole_number
from fastboot._data import Classes, Costs, Doubles, Proportions, class_number, class_shares, cost_matrix
from fastboot.theory._problem import ClassCounts, labelled, read_counts

# Wide enough for float32 probabilities, and for three classes printed to four decimals.
_SUM_TOLERANCE = 1e-3


def _not_negative(name: str, values: Any) -> Doubles:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be an array of numbers, got {values!r}") from None
    bad = array[~(np.isfinite(array) & (array >= 0))]
    if bad.size:
        raise ValueError(f"{name} must be finite and not negative, got {bad[0]}")
    return array


def _per_class(name: str, values: ArrayLike) -> Doubles:
    array = _not_negative(name, values)
    if array.ndim == 0 or array.shape[-1] < 2:
        raise ValueError(f"{name} must have a last axis of at least two classes, got shape {array.shape}")
    return array


def _distributions(name: str, values: ArrayLike) -> Doubles:
    array = _per_class(name, values)
    sums = array.sum(axis=-1, keepdims=True)
    bad = sums[np.abs(sums - 1) > _SUM_TOLERANCE]
    if bad.size:
        raise ValueError(f"{name} must sum to 1 along the last axis, got a sum of {bad[0]:g}")
    return array


def _labels(classes: Classes | None, values: Doubles) -> list[Any]:
    labels = list(range(values.shape[-1]) if classes is None else classes)
    if len(labels) != values.shape[-1]:
        raise ValueError(f"classes must hold {values.shape[-1]} labels, got {listing(labels)}")
    return labels


def _priors(name: str, shares: Proportions, labels: list[Any], natural: Doubles | None = None) -> Doubles:
    """Without a `natural` mix, the rest can go to one class left out but not be divided among several."""
    given = labelled(shares)
    if natural is None and isinstance(given, dict) and len(given) < len(labels) - 1:
        raise ValueError(f"{name} must give the shares of all but one of {listing(labels)}, got {shares!r}")
    return class_shares(name, given, labels, np.ones(len(labels)) if natural is None else natural)


def _normalised(name: str, joint: Doubles) -> Doubles:
    evidence = joint.sum(axis=-1, keepdims=True)
    if not evidence.all():
        raise ValueError(f"{name} has a row that is impossible in every class whose share is above 0")
    return joint / evidence


def posterior(likelihoods: ArrayLike, prevalence: Proportions, *, classes: Classes | None = None) -> Doubles:
    """Return P(class | x) from p(x | class), both (..., n_classes), by Eqs 7-8."""
    values = _per_class("likelihoods", likelihoods)
    return _normalised("likelihoods", values * _priors("prevalence", prevalence, _labels(classes, values)))


def correct_prior(
    probabilities: ArrayLike,
    proportions: Proportions,
    prevalence: Proportions,
    *,
    classes: Classes | None = None,
) -> Doubles:
    """Turn (..., n_classes) probabilities learnt at the mix `proportions` into those at `prevalence`.

    This is Eq 7 with the old priors divided out, so it assumes that each class itself is unchanged.
    """
    values = _distributions("probabilities", probabilities)
    labels = _labels(classes, values)
    trained = _priors("proportions", proportions, labels)
    if not trained.all():
        raise ValueError(f"proportions must be above 0 for every class, got {proportions!r}")
    return _normalised("probabilities", values * _priors("prevalence", prevalence, labels, trained) / trained)


def conditional_risk(
    probabilities: ArrayLike, costs: Costs = None, *, classes: Classes | None = None
) -> Doubles:
    """Return the expected cost of each decision, (..., n_decisions), by Eq 9.

    The decisions are the classes. A matrix of costs may have more columns, such as one for referring a case.
    """
    values = _distributions("probabilities", probabilities)
    labels = _labels(classes, values)
    given = labelled(costs)
    if given is not None and not isinstance(given, dict):
        matrix = _not_negative("costs", given)
        if matrix.ndim == 2 and matrix.shape[1] > len(matrix) == len(labels):
            return values @ matrix
    return values @ cost_matrix(given, labels)


def minimum_risk(probabilities: ArrayLike, costs: Costs = None, *, classes: Classes | None = None) -> Any:
    """Return the Bayes decisions, (...,), as column numbers of `conditional_risk`; the first wins a tie."""
    return conditional_risk(probabilities, costs, classes=classes).argmin(axis=-1)


def overall_risk(
    probabilities: ArrayLike, rule: ArrayLike, costs: Costs = None, *, classes: Classes | None = None
) -> float:
    """Return the mean risk of a decision rule over rows whose probabilities are (n_rows, n_classes).

    `rule` is (n_rows,) decision numbers (Eq 10), or (n_rows, n_decisions) probabilities of taking
    each decision (Eq 11).
    """
    risks = conditional_risk(probabilities, costs, classes=classes)
    if risks.ndim != 2 or not len(risks):
        raise ValueError(f"probabilities must be (n_rows, n_classes), got shape {np.shape(probabilities)}")
    if np.shape(rule) == risks.shape:
        return float((risks * _distributions("rule", rule)).sum(axis=1).mean())
    decisions = _not_negative("rule", rule)
    if decisions.shape != (len(risks),):
        raise ValueError(f"rule must have shape {risks.shape} or ({len(risks)},), got {decisions.shape}")
    bad = decisions[~np.isin(decisions, np.arange(risks.shape[1]))]
    if bad.size:
        raise ValueError(f"rule must hold decision numbers from 0 to {risks.shape[1] - 1}, got {bad[0]:g}")
    return float(risks[np.arange(len(risks)), decisions.astype(np.intp)].mean())


def _trained_rows(trained: ClassCounts, classes: Classes, available: NDArray[np.int64]) -> NDArray[np.int64]:
    labels, rows = read_counts(trained, "trained")
    if len(labels) != len(classes):
        raise ValueError(f"trained must give a count for each of {listing(classes)}, got {trained!r}")
    if isinstance(labelled(trained), dict):
        for label in labels:
            class_number("trained", label, classes)
    if np.any(rows > available) or not rows.any():
        raise ValueError(f"trained must take at least one row and no more than counts holds, got {trained!r}")
    return rows


def simulate_minimum_learner(
    counts: ClassCounts,
    trained: ClassCounts,
    costs: Costs = None,
    *,
    n_resamples: int = 1000,
    rng: Seed = 0,
) -> Doubles:
    """Return the total cost of each of `n_resamples` runs of the minimum-assumption learner.

    Of the `counts` rows of each class it knows `trained`, and gives every other row the class of a
    training row picked at random (section 4.3). The mean estimates Eq 13, or Eq 63 for many classes.
    """
    classes, available = read_counts(counts)
    seen = _trained_rows(trained, classes, available)
    matrix = cost_matrix(labelled(costs), classes)
    generator = np.random.default_rng(seed_from(rng))
    totals = np.zeros(whole_number("n_resamples", n_resamples, low=1))
    for unseen, row_costs in zip(available - seen, matrix, strict=True):
        totals += generator.multinomial(unseen, seen / seen.sum(), size=len(totals)) @ row_costs
    return totals
