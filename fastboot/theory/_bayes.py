"""Bayes decisions (Dupret & Koda 2000, section 4.1), and the learner that the theory assumes (4.3).

Probabilities are (..., n_classes), so one row, a table and a batch of networks are all accepted.
`classes` gives the labels of that last axis, for arguments that use them; the default is 0, 1, ...
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._arrays import Doubles
from fastboot._checks import Seed, listing, seed_from, whole_number
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import Costs, Labels, Proportions, class_number, class_shares, cost_matrix
from fastboot.exceptions import InputError, InputTypeError
from fastboot.theory._problem import PARAMETERS, ClassCounts, labelled, read_counts

# Wide enough for float32 probabilities, and for three classes printed to four decimals.
_SUM_TOLERANCE = 1e-3


def _not_negative(name: str, values: Any) -> Doubles:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputTypeError(f"{name} must be an array of numbers, got {values!r}") from None
    bad = array[~(np.isfinite(array) & (array >= 0))]
    if bad.size:
        raise InputError(f"{name} must be finite and not negative, got {bad[0]}")
    return array


def _per_class(name: str, values: ArrayLike) -> Doubles:
    array = _not_negative(name, values)
    if array.ndim == 0 or array.shape[-1] < 2:
        raise InputError(f"{name} must have a last axis of at least two classes, got shape {array.shape}")
    return array


def _distributions(name: str, values: ArrayLike) -> Doubles:
    array = _per_class(name, values)
    sums = array.sum(axis=-1, keepdims=True)
    bad = sums[np.abs(sums - 1) > _SUM_TOLERANCE]
    if bad.size:
        raise InputError(f"{name} must sum to 1 along the last axis, got a sum of {bad[0]:g}")
    return array


def _labels(classes: Labels | None, values: Doubles) -> list[Any]:
    labels = list(range(values.shape[-1]) if classes is None else classes)
    if len(labels) != values.shape[-1]:
        raise InputError(f"classes must hold {values.shape[-1]} labels, got {listing(labels)}")
    return labels


def _priors(name: str, shares: Proportions, labels: list[Any], natural: Doubles | None = None) -> Doubles:
    """Without a `natural` mix, the rest can go to one class left out but not be divided among several."""
    given = labelled(shares)
    if natural is None and isinstance(given, dict) and len(given) < len(labels) - 1:
        raise InputError(f"{name} must give the shares of all but one of {listing(labels)}, got {shares!r}")
    return class_shares(name, given, labels, np.ones(len(labels)) if natural is None else natural)


def _normalised(name: str, joint: Doubles) -> Doubles:
    evidence = joint.sum(axis=-1, keepdims=True)
    if not evidence.all():
        raise InputError(f"{name} has a row that is impossible in every class whose share is above 0")
    return joint / evidence


def posterior(likelihoods: ArrayLike, prevalence: Proportions, *, classes: Labels | None = None) -> Doubles:
    """Compute the probability of each class from its likelihood and its prior, by Bayes' rule.

    Parameters
    ----------
    likelihoods : array of shape (..., n_classes)
        The probability or density of a row within each class, ``p(x | class)``, for one row or many.
    prevalence : dict or array of shape (n_classes,)
        The priors, as ``{label: share}``. A dict may leave out one class, which gets the rest.
    classes : list of labels, optional
        The labels of the last axis, for arguments that are dicts. The default is 0, 1 and so on.

    Returns
    -------
    array of shape (..., n_classes)
        The probabilities ``P(class | x)``.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Eqs 7-8.

    Examples
    --------
    >>> from fastboot.theory import posterior
    >>> posterior([0.1, 0.9], prevalence=[0.9, 0.1]).round(3).tolist()
    [0.5, 0.5]
    """
    values = _per_class("likelihoods", likelihoods)
    return _normalised("likelihoods", values * _priors("prevalence", prevalence, _labels(classes, values)))


@shared_parameters(posterior)
def correct_prior(
    probabilities: ArrayLike,
    proportions: Proportions,
    prevalence: Proportions,
    *,
    classes: Labels | None = None,
) -> Doubles:
    """Turn probabilities that were learnt at one class mix into those at another.

    This is Bayes' rule with the old priors divided out, so it assumes that only the classes' shares change, and not the
    rows within each class.

    Parameters
    ----------
    probabilities : array of shape (..., n_classes)
        The probability of each class, for one row or many. They must sum to 1 along the last axis.
    proportions : dict or array of shape (n_classes,)
        The classes' shares in training, as ``{label: share}``, all above 0. A dict may leave out one class, which gets
        the rest.
    prevalence : dict or array of shape (n_classes,)
        ``{label: share}`` where the model will be used. Classes that a dict leaves out divide the rest in the ratio of
        their `proportions`.
    classes

    Returns
    -------
    array of shape (..., n_classes)
        The probabilities at `prevalence`.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Eq 7.

    Examples
    --------
    A model that was trained on balanced classes is used where the second is 10% of the rows:

    >>> from fastboot.theory import correct_prior
    >>> correct_prior([0.2, 0.8], proportions=[0.5, 0.5], prevalence=[0.9, 0.1]).round(3).tolist()
    [0.692, 0.308]
    """
    values = _distributions("probabilities", probabilities)
    labels = _labels(classes, values)
    trained = _priors("proportions", proportions, labels)
    if not trained.all():
        raise InputError(f"proportions must be above 0 for every class, got {proportions!r}")
    return _normalised("probabilities", values * _priors("prevalence", prevalence, labels, trained) / trained)


@shared_parameters(correct_prior)
def conditional_risk(
    probabilities: ArrayLike, costs: Costs = None, *, classes: Labels | None = None
) -> Doubles:
    """Compute the expected cost of each decision, given the probabilities of the classes.

    Parameters
    ----------
    probabilities
    costs : dict or array of shape (n_classes, n_decisions), optional
        ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
        rows. Mistakes that a dict leaves out cost 1, as all do by default. The decisions are the classes, but a matrix
        may have more columns, such as one for referring a case to an expert.
    classes

    Returns
    -------
    array of shape (..., n_decisions)
        The expected cost of each decision.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Eq 9.

    Examples
    --------
    >>> from fastboot.theory import conditional_risk
    >>> conditional_risk([0.75, 0.25], costs={1: 5}).tolist()
    [1.25, 0.75]
    """
    values = _distributions("probabilities", probabilities)
    labels = _labels(classes, values)
    given = labelled(costs)
    if given is not None and not isinstance(given, dict):
        matrix = _not_negative("costs", given)
        if matrix.ndim == 2 and matrix.shape[1] > len(matrix) == len(labels):
            return values @ matrix
    return values @ cost_matrix(given, labels)


@shared_parameters(conditional_risk)
def minimum_risk(probabilities: ArrayLike, costs: Costs = None, *, classes: Labels | None = None) -> Any:
    """Choose the decision with the least expected cost, which is the Bayes decision.

    Parameters
    ----------
    probabilities, costs, classes

    Returns
    -------
    int or array of shape (...,)
        Each row's decision, as its position from 0 and not as a label. The first wins a tie.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Eq 9.

    Examples
    --------
    >>> from fastboot.theory import minimum_risk
    >>> minimum_risk([[0.9, 0.1], [0.75, 0.25]], costs={1: 5}).tolist()
    [0, 1]
    """
    return conditional_risk(probabilities, costs, classes=classes).argmin(axis=-1)


@shared_parameters(conditional_risk)
def overall_risk(
    probabilities: ArrayLike, rule: ArrayLike, costs: Costs = None, *, classes: Labels | None = None
) -> float:
    """Compute the expected cost per row of a fixed or a randomised decision rule.

    Parameters
    ----------
    probabilities : array of shape (n_rows, n_classes)
        The probability of each class. They must sum to 1 in each row.
    rule : array of shape (n_rows,) or (n_rows, n_decisions)
        Each row's decision, as its position from 0, or each row's probabilities of taking each decision.
    costs, classes

    Returns
    -------
    float
        The mean over the rows of the expected cost.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Eq 10 for a fixed rule, and Eq 11 for a randomised one.

    Examples
    --------
    >>> from fastboot.theory import overall_risk
    >>> overall_risk([[0.9, 0.1], [0.75, 0.25]], rule=[0, 1], costs={1: 5})
    0.625
    """
    risks = conditional_risk(probabilities, costs, classes=classes)
    if risks.ndim != 2 or not len(risks):
        raise InputError(f"probabilities must be (n_rows, n_classes), got shape {np.shape(probabilities)}")
    if np.shape(rule) == risks.shape:
        return float((risks * _distributions("rule", rule)).sum(axis=1).mean())
    decisions = _not_negative("rule", rule)
    if decisions.shape != (len(risks),):
        raise InputError(f"rule must have shape {risks.shape} or ({len(risks)},), got {decisions.shape}")
    bad = decisions[~np.isin(decisions, np.arange(risks.shape[1]))]
    if bad.size:
        raise InputError(f"rule must hold decision numbers from 0 to {risks.shape[1] - 1}, got {bad[0]:g}")
    return float(risks[np.arange(len(risks)), decisions.astype(np.intp)].mean())


def _trained_rows(trained: ClassCounts, classes: Labels, available: NDArray[np.int64]) -> NDArray[np.int64]:
    labels, rows = read_counts(trained, "trained")
    if len(labels) != len(classes):
        raise InputError(f"trained must give a count for each of {listing(classes)}, got {trained!r}")
    if isinstance(labelled(trained), dict):
        for label in labels:
            class_number("trained", label, classes)
    if np.any(rows > available) or not rows.any():
        raise InputError(f"trained must take at least one row and no more than counts holds, got {trained!r}")
    return rows


@shared_parameters(PARAMETERS)
def simulate_minimum_learner(
    counts: ClassCounts, trained: ClassCounts, costs: Costs = None, *, n_resamples: int = 1000, rng: Seed = 0
) -> Doubles:
    """Simulate the total cost of the minimum-assumption learner, on which the theory of class mixes rests.

    That learner knows its training rows, and gives every other row the class of a training row picked at random.

    Parameters
    ----------
    counts
    trained : dict or array of shape (n_classes,)
        How many of each class's rows are trained on, given for every class.
    costs
    n_resamples : int, default 1000
        The number of runs.
    rng : int, numpy.random.Generator or None, default 0
        The seed. None takes a fresh one.

    Returns
    -------
    array of shape (n_resamples,)
        The total cost of each run. Their mean estimates what `total_cost` computes.

    References
    ----------
    Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.
    Section 4.3; the expectation is Eq 13, or Eq 63 for more than two classes.

    Examples
    --------
    The expected cost is 4.8:

    >>> from fastboot.theory import simulate_minimum_learner
    >>> totals = simulate_minimum_learner([56, 8], trained=[32, 8])
    >>> totals.shape, round(float(totals.mean()))
    ((1000,), 5)
    """
    classes, available = read_counts(counts)
    seen = _trained_rows(trained, classes, available)
    matrix = cost_matrix(labelled(costs), classes)
    generator = np.random.default_rng(seed_from(rng))
    totals = np.zeros(whole_number("n_resamples", n_resamples, low=1))
    for unseen, row_costs in zip(available - seen, matrix, strict=True):
        totals += generator.multinomial(unseen, seen / seen.sum(), size=len(totals)) @ row_costs
    return totals
