import numpy as np
from scipy.stats import t

from fastboot._confidence import t_quantile


def test_students_quantile_is_scipys_whatever_stands_beside_it():
    n_units = np.r_[2:300, 300.5, 10**4, 10**9]
    np.testing.assert_allclose(t_quantile(n_units), t.ppf(0.975, n_units - 1), rtol=0, atol=1e-9)
    assert t_quantile(n_units).tolist() == [t_quantile(n) for n in n_units]
