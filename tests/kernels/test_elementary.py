import numpy as np
import pytest

from tests.twin import ACTIVATIONS


def applied(variant, name, x):
    values = np.array(x, dtype=np.float32)
    variant.elementary(name, values)
    return values


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_are_accurate_to_a_millionth(variant, name):
    x = np.concatenate([np.linspace(-20, 20, 400_001), [1e-30, -1e30, 1e30]]).astype(np.float32)
    assert np.abs(applied(variant, name, x) - ACTIVATIONS[name][0](x.astype(float))).max() < 1e-6


@pytest.mark.parametrize(
    ("name", "exact", "x"),
    [
        ("exp", np.exp, np.linspace(-40, 0, 100_001)),
        ("log1p", np.log1p, np.geomspace(1e-18, 1, 100_001)),
        ("tanh", np.tanh, np.geomspace(1e-18, 10, 100_001)),
    ],
)
def test_small_values_keep_their_digits(variant, name, exact, x):
    x = x.astype(np.float32)
    np.testing.assert_allclose(applied(variant, name, x), exact(x.astype(float)), rtol=1e-6)


def test_log_against_numpy(variant):
    x = np.geomspace(1e-30, 1e30, 100_001).astype(np.float32)
    np.testing.assert_allclose(applied(variant, "log", x), np.log(x.astype(float)), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", [*ACTIVATIONS, "exp"])
def test_nan_is_never_clamped_to_a_number(variant, name):
    assert np.isnan(applied(variant, name, [np.nan])).all()


def test_loading_the_kernels_leaves_subnormal_numbers_alone(variant):
    assert np.float32(1e-38) / np.float32(10) > 0
