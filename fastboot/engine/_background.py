"""Made-up rows that are spread as the training rows were, from the summaries that a model keeps."""

from collections.abc import Sequence

import numpy as np

from fastboot._data import ColumnSummary, Doubles, Places


def fixed_order(n: int, *address: int) -> Places:
    """A shuffle of range(n) that no version of NumPy changes."""
    return np.argsort(np.random.PCG64(address).random_raw(n), kind="stable")


def background_rows(summaries: Sequence[ColumnSummary], n_rows: int) -> Doubles:
    """(n_rows, n_columns) coded values. Each column runs evenly through its quantiles, in an order of its own."""
    ranks = (np.arange(n_rows) + 0.5) / n_rows
    columns = [_quantiles(one, ranks)[fixed_order(n_rows, 0, c)] for c, one in enumerate(summaries)]
    return np.column_stack(columns)


def _quantiles(summary: ColumnSummary, ranks: Doubles) -> Doubles:
    """Missing cells rank last."""
    passed = np.cumsum([0, *summary.shares])
    values, present = np.full(len(ranks), np.nan), ranks < passed[-1]
    bins = passed.searchsorted(ranks[present], side="right") - 1
    if summary.span is None:
        values[present] = bins
        return values
    ends = np.array([summary.span[0], *summary.edges, summary.span[1]])
    within = (ranks[present] - passed[bins]) / np.diff(passed)[bins]
    if summary.edges:
        # A tail thins out towards the least or the greatest value.
        within = np.select(
            [bins == 0, bins == len(summary.edges)], [1 - (1 - within) ** 4, within**4], within
        )
    values[present] = ends[bins] + within * np.diff(ends)[bins]
    # A count, or a column of 0 and 1, has nothing between its whole numbers.
    return np.ceil(values) if (ends == np.round(ends)).all() else values
