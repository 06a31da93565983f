"""A characteristic analysis: the share of the rows in each bin of the score, and of each column that has drifted."""

from collections.abc import Iterator

import numpy as np

from fastboot._data import DATE, ColumnCode, ColumnSummary
from fastboot._display import Cells
from fastboot._text import shortened
from fastboot.validation import Drift, Monitoring, bin_names, reference_summaries

_MOST_COLUMNS, _MOST_BINS = 6, 15


def bin_tables(result: Monitoring) -> Iterator[Cells]:
    """Each is headed by its column's name. Dates have none, as their bins are all in the past."""
    model, latest = result._model, result.periods[result._latest]
    if (summary := model._provenance.score_summary) and result._score_drift and latest._score_drift:
        names = _names(ColumnCode("", None, False), summary)
        yield _cells(result, "the score", names, result._score_drift, latest._score_drift)
    codes = {
        code.name: _names(code, summary)
        for code, summary in zip(model._coding.given, reference_summaries(model), strict=False)
        if code.time != DATE
    }
    drifted = {name for period in (result, *result.periods.values()) for name in period.drifted}
    for name in [name for name in result._worst_columns if name in drifted and name in codes][:_MOST_COLUMNS]:
        yield _cells(result, name, codes[name], result._drifts[name], latest._drifts[name])


def _names(code: ColumnCode, summary: ColumnSummary) -> list[str]:
    """In the order of `Drift.shares`."""
    if code.levels is not None:
        return [*code.levels, *["(rare or new levels)"] * code.pooled, "(new levels)", "(missing)"]
    bins = (
        bin_names(np.array(summary.edges), code.time)
        if summary.edges
        else ["as before"][: len(summary.shares)]
    )
    return [
        *bins,
        "(other values)",
        "(missing)",
        *(f"the code {value:g}" for value in code.spelling.special_codes),
    ]


def _cells(result: Monitoring, title: str, names: list[str], whole: Drift, latest: Drift) -> Cells:
    """Of many bins, those that changed most."""
    header, shares = [shortened(title, 40), f"in {result.reference}", "now"], np.array(whole.shares)
    if len(result.periods) > 1:
        header[2:] = "all periods", f"in {shortened(result._latest)}"
        shares = np.column_stack([shares, np.array(latest.shares)[:, 1]])
    used = np.flatnonzero(shares.any(axis=1))
    shown = np.sort(used[np.argsort(-np.ptp(shares[used], axis=1), kind="stable")[:_MOST_BINS]])
    lines = [(names[at], shares[at]) for at in shown]
    if rest := np.setdiff1d(used, shown).tolist():
        lines.append((f"({len(rest):,} others)", shares[rest].sum(axis=0)))
    return [*header, "change, in points"], [
        [shortened(name, 40), *(f"{share:.1%}" for share in row), f"{100 * (row[-1] - row[0]):+z.1f}"]
        for name, row in lines
    ]
