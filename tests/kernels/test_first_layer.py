"""The first layer, as exports and contributions read it, against the kernel that trains and predicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fastboot._backend import Backend, LevelTerm, NetworkTerms, Resamples, Spec, column_terms
from fastboot._codes import stop_flag
from fastboot._data import INPUTS, Features, read_dataset
from fastboot.network import Network
from fastboot.objectives import CrossEntropy
from fastboot.trainers import LBFGS

N_ROWS, N_NETWORKS, N_CLASSES = 300, 4, 5
# The kernel sums some hundred float32 products of about 1, or a few far larger ones.
TOLERANCE = {"rtol": 1e-4, "atol": 1e-4}


def every_kind_of_column(rng):
    def with_gaps(cells):
        return pd.Series(cells).mask(rng.random(N_ROWS) < 0.15)

    return pd.DataFrame(
        {
            "number": rng.normal(size=N_ROWS),
            "skewed": with_gaps(rng.lognormal(size=N_ROWS)),
            "far from zero": 1e9 + rng.normal(size=N_ROWS),
            "few values": rng.integers(5, size=N_ROWS),
            "zero or one": with_gaps(rng.integers(2, size=N_ROWS)),
            "constant in some resamples": 2.5 * (np.arange(N_ROWS) == 0),
            "one level": with_gaps(["a"] * N_ROWS),
            "two levels": rng.choice(["a", "b"], N_ROWS),
            "two levels with gaps": with_gaps(rng.choice(["a", "b"], N_ROWS)),
            "rare levels": ["d", "e", "e", *rng.choice(["a", "b", "c"], N_ROWS - 3)],
            "many levels": with_gaps(rng.choice(list("abcdefghijklmnopq"), N_ROWS)),
            "pooled levels": [f"level {number}" for number in rng.zipf(1.2, N_ROWS)],
        }
    )


@pytest.fixture(scope="module", params=INPUTS)
def case(request):
    """Linear networks, whose outputs are their first layer, and rows with every kind of odd cell."""
    rng = np.random.default_rng(0)
    dataset = read_dataset(every_kind_of_column(rng), rng.integers(N_CLASSES, size=N_ROWS))
    counts = rng.poisson(1, (N_NETWORKS, N_ROWS)).astype(np.int32)
    counts[:2, 0] = 0, 1
    resamples = Resamples(np.arange(N_NETWORKS), counts, np.ones((N_NETWORKS, N_CLASSES)))
    spec = Spec(Network((), inputs=request.param), CrossEntropy(), LBFGS(0), resamples)
    networks = Backend(dataset, 0, stop_flag(), request.param).train({0: spec})[0]
    networks = replace(networks, weights=rng.normal(size=networks.weights.shape).astype(np.float32))

    values = dataset.features.values.copy()
    assert dataset.coding.columns[-1].pooled
    for cells, code in zip(values.T, dataset.coding.columns, strict=True):
        odd_cells = [np.nan, np.nanmin(cells) - 20, np.nanmax(cells) + 20, np.nanmean(cells)]
        if code.levels is not None:
            odd_cells = [np.nan, len(code.levels) if code.pooled else -1]
        cells[rng.choice(N_ROWS, 40, replace=False)] = np.resize(odd_cells, 40)
    return networks, dataset.coding, values, networks.outputs(Features(values, dataset.coding))


def evaluated(term, cells):
    """(n_networks, n_rows, n_units), as the terms' docstrings put it."""
    if isinstance(term, LevelTerm):
        return term.entries[:, np.select([np.isnan(cells), cells < 0], [-1, -2], cells).astype(int)]
    limited = cells.clip(term.low[:, None], term.high[:, None])
    line = ((limited - term.center[:, None]) / term.scale[:, None])[..., None] * term.weights[:, None]
    ramps = ((cells[:, None] - term.ends[:, None, :-1]) / term.widths[:, None]).clip(0, 1)
    present = term.base[:, None] + line + ramps @ term.rises
    return np.where(np.isnan(cells)[:, None], term.missing[:, None], present)


def test_the_formulas_of_exports_sum_to_the_kernels_units(case):
    networks, coding, values, expected = case
    _, biases = networks.layout.layers(networks.weights)[0]
    units = biases[:, None] + sum(map(evaluated, column_terms(networks, coding), values.T))
    np.testing.assert_allclose(units, expected, **TOLERANCE)


def test_the_tables_of_contributions_sum_to_the_kernels_units(case):
    networks, coding, values, expected = case
    no_swaps = np.empty(0, np.int32), np.empty((N_ROWS, 0))
    units = [terms.swaps(values, *no_swaps)[:, 0] for terms in NetworkTerms.of_each(networks, coding)]
    np.testing.assert_allclose(units, expected, **TOLERANCE)
