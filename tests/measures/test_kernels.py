import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import rankdata

from fastboot._kernels import _ranking
from tests.measures.cases import seeds

SCORES = {
    "spread": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-30, 30, n),
    "float32": lambda rng, n: rng.normal(size=n).astype(np.float32),
    "last bits": lambda rng, n: rng.choice([-1, 1], n) * (1 - rng.integers(300, size=n) * 2.0**-53),
    "tiny": lambda rng, n: rng.integers(-3, 3, n) * 5e-324,
    "huge": lambda rng, n: rng.uniform(-1, 1, n) * 1.7e308,
    "special": lambda rng, n: rng.choice([-np.inf, -1, -0.0, 0.0, 5e-324, np.inf], n),
    "rising": lambda rng, n: np.sort(rng.normal(size=n).round(1)),
    "falling": lambda rng, n: -np.sort(rng.normal(size=n).round(1)),
    "rising but for the last": lambda rng, n: np.roll(np.sort(rng.normal(size=n)), -1),
}


@pytest.mark.parametrize("kind", SCORES)
@example(seed=0, n=20000)
@given(seed=seeds, n=st.integers(2, 700))
def test_auc_against_the_rank_sum(kind, seed, n):
    rng = np.random.default_rng(seed)
    scores, y = SCORES[kind](rng, n), np.append([0, 1], rng.integers(2, size=n - 2)).astype(np.uint8)
    ones = int(y.sum())
    expected = (rankdata(scores)[y == 1].sum() - ones * (ones + 1) / 2) / (ones * (n - ones))
    assert_allclose(_ranking.rank_summary("auc", 1, scores[None], y, np.ones((1, n))), expected)


@pytest.mark.parametrize("kind", SCORES)
@given(seed=seeds, n=st.integers(1, 150))
def test_cumulative_weights_against_numpy(kind, seed, n):
    rng = np.random.default_rng(seed)
    scores, y, weights = SCORES[kind](rng, n), rng.integers(2, size=n, dtype=np.uint8), rng.poisson(1, n) / 2
    (hits,), (alarms,), (rows,), (last,) = _ranking.cumulative_weights(scores[None], y, weights[None])
    levels = np.unique(scores[weights > 0])[::-1]
    assert_array_equal(scores[rows[1 : last + 1]], levels)
    for found, label in (hits, 1), (alarms, 0):
        expected = np.append(0, (scores >= levels[:, None]) @ (weights * (y == label)))
        assert_array_equal(found, np.pad(expected, (0, n - last), mode="edge"))


@pytest.mark.parametrize(
    ("first", "second", "n"),
    [((2, 4), (3, 4), 4), ((1, 5), (1, 4), 4), ((1, 4), (1, 5), 4), ((1, 0), (1, 0), 0)],
)
def test_shapes_are_checked(first, second, n):
    values, weights, y = np.ones(first), np.ones(second), np.zeros(n, np.uint8)
    for call in (
        lambda: _ranking.rank_summary("auc", 1, values, y, weights),
        lambda: _ranking.cumulative_weights(values, y, weights),
        lambda: _ranking.confusion_tables(y.astype(np.int32), values.astype(np.int32), weights, 2),
        lambda: _ranking.weighted_means(values, weights),
    ):
        with pytest.raises(ValueError, match=r"rows|broadcast"):
            call()


@pytest.mark.parametrize(("n_scores", "n_weights"), [(0, 1), (1, 0), (0, 0)])
def test_empty_batch(n_scores, n_weights):
    y = np.zeros(3, np.uint8)
    assert _ranking.rank_summary("auc", 1, np.ones((n_scores, 3)), y, np.ones((n_weights, 3))).shape == (0,)


@pytest.mark.parametrize("fits_slope", [False, True])
@pytest.mark.parametrize(("shift", "spread"), [(0, 1), (-25, 3), (30, 2), (0, 30), (0, 1e-3)])
def test_calibration_lines_solve_the_likelihood_equations(shift, spread, fits_slope):
    """However far off the logits are, and with one of them an outlier."""
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=40), rng.exponential(size=(30, 40)) * (rng.random((30, 40)) < 0.9)
    y, logits = rng.random(40) < expit(x), np.append(shift + spread * x[1:], -36).clip(-36, 36)
    found = _ranking.calibration_lines(logits[None], y.view(np.uint8), weights, fits_slope)
    for value, weight in zip(found, weights, strict=True):
        offsets = value * logits if fits_slope else logits
        level = brentq(lambda a: weight @ (y - expit(a + offsets)), -1e6, 1e6, xtol=1e-12)  # noqa: B023
        gap = weight @ ((y - expit(level + offsets)) * logits) if fits_slope else level - value
        # The last step is under 1e-7 of the line, and leaves an error of about its square.
        assert abs(gap) < 1e-7


def test_numbers_that_are_no_class_are_skipped():
    y, decisions = np.array([0, 9, -4, 1, 1], np.int32), np.array([[1, 0, 0, -1, 2]], np.int32)
    assert_array_equal(_ranking.confusion_tables(y, decisions, np.ones((1, 5)), 2), [[[0, 1], [0, 0]]])
