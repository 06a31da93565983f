"""Net benefit (Vickers & Elkin 2006): true positives per row, less false ones weighed by their relative harm.

Each function returns (B or 1,) values, or (...) for tables. Many classes are averaged, each against the rest.
"""

import numpy as np

from fastboot._arrays import Doubles
from fastboot.measures._arrays import ratio
from fastboot.measures._predictions import Predictions


def _regrets(costs: Doubles, number: int) -> tuple[Doubles, Doubles]:
    """From (..., K, K) costs: (...) the loss in missing class `number`, and (..., K) the gain in deciding it."""
    right = np.diagonal(costs, axis1=-2, axis2=-1)
    wrong = (costs[..., number, :].sum(axis=-1) - right[..., number]) / (costs.shape[-1] - 1)
    miss = wrong - right[..., number]
    gains = right - costs[..., number]
    gains[..., number] = miss
    return np.where(miss > 0, miss, 0), gains


def _in_true_positives(gain: Doubles, miss: Doubles) -> Doubles:
    """Undefined where a miss costs nothing."""
    return ratio(gain, np.where(miss > 0, miss, np.nan))


def of_tables(tables: Doubles, positive: int, costs: Doubles) -> Doubles:
    """Of the decisions as they were made, with the harm of a false alarm taken from the costs."""
    values = []
    for number in [positive] if len(costs) == 2 else range(len(costs)):
        miss, gains = _regrets(costs, number)
        terms = [gain * tables[..., true, number] for true, gain in enumerate(gains)]
        values.append(_in_true_positives(sum(terms[1:], terms[0]), miss))
    return ratio(sum(values) / len(values), tables.sum(axis=(-2, -1)))


def of_row_costs(predictions: Predictions, chance: bool = False) -> Doubles:
    """As `of_tables`, in units of the mean loss in missing a row."""

    def of_class(number: int) -> Doubles:
        assert predictions.row_costs is not None
        miss, gains = _regrets(predictions.row_costs, number)
        if chance:
            gain = np.einsum("bk,nk->bn", predictions._shares, gains)
        else:
            gain = gains[np.arange(len(gains)), predictions.y]
        return _in_true_positives(
            predictions._mean(gain * (predictions.decisions == number)), predictions._mean(miss)
        )

    return predictions._macro_average(of_class)


def at_threshold(predictions: Predictions, threshold: float, chance: bool = False) -> Doubles:
    """Of acting on each row whose probability is at least `threshold`, whose odds are the harm of a false alarm."""

    def of_class(number: int) -> Doubles:
        share = predictions._shares[:, number, None] if chance else predictions.y == number
        gain = share - (1 - share) * threshold / (1 - threshold)
        return predictions._mean(gain * (predictions._score_of(number) >= threshold))

    return predictions._macro_average(of_class)
