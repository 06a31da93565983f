"""A checkpoint that is asked for more does only what is new."""

import json

import numpy as np
import pytest

import fastboot as fb
from fastboot._training.training import Training
from fastboot.experiments import learning_curve, permutation_test
from fastboot.resampling import Bootstrap, KFold
from tests.cluster.jobs import table

pytestmark = pytest.mark.filterwarnings(
    "error::fastboot.exceptions.FastbootWarning", "ignore::fastboot.exceptions.EstimateWarning"
)


@pytest.fixture
def n_fits(monkeypatch):
    """Gives the networks trained since it was last called."""
    counts, fit = [], Training.fit

    def counting_fit(self, span, flag):
        counts.append(len(span.numbers) * len(span.parts))
        return fit(self, span, flag)

    def since():
        total, counts[:] = sum(counts), []
        return total

    monkeypatch.setattr(Training, "fit", counting_fit)
    return since


def compared(decays, repeats=1, **keywords):
    learners = {str(decay): fb.Learner(fb.Network(2, decay=decay)) for decay in decays}
    return json.dumps(fb.compare(*table(), learners, resampling=KFold(4, repeats), **keywords).to_dict())


def test_more_resamples_cost_only_themselves_and_fewer_nothing(tmp_path, n_fits):
    def losses(n, **keywords):
        return fb.fit_networks(*table(), resampling=Bootstrap(n), **keywords).loss

    expected = losses(30)
    for n, n_new in ((10, 40), (25, 15), (5, 0), (30, 5), (30, 0)):
        np.testing.assert_array_equal(losses(n, checkpoint=tmp_path), expected[:n])
        assert n_fits() == n_new


def test_one_more_learner_costs_only_its_own_fits_wherever_it_stands(tmp_path, n_fits):
    compared([1, 2], checkpoint=tmp_path)
    for decays, repeats, n_new in (([3, 1, 2], 1, 5), ([2, 3], 1, 0), ([1, 2, 3, 4], 2, 3 * 4 + 9)):
        expected = compared(decays, repeats)
        n_fits()
        assert compared(decays, repeats, checkpoint=tmp_path) == expected
        assert n_fits() == n_new
    with pytest.raises(ValueError, match="may add resamples or learners"):
        compared([1, 5], checkpoint=tmp_path)


def test_the_shards_of_a_grown_job_share_what_is_new(tmp_path, n_fits):
    compared([1, 2], checkpoint=tmp_path)
    n_fits()
    for i in range(3):
        with pytest.raises(fb.ShardFinished):
            compared([1, 2, 3], checkpoint=fb.Checkpoint(tmp_path, shard=(i, 3)))
    assert n_fits() == 5
    joined = compared([1, 2, 3], checkpoint=tmp_path)
    assert (n_fits(), joined) == (0, compared([1, 2, 3]))


def test_a_permutation_test_grows_but_serves_no_other_measure(tmp_path, n_fits):
    few = permutation_test(*table(), n_permutations=4, checkpoint=tmp_path)
    n_fits()
    more = permutation_test(*table(), n_permutations=7, checkpoint=tmp_path)
    assert (n_fits(), more.null_scores[:4].tolist()) == (3 * 5, few.null_scores.tolist())
    for change in ({"measure": "brier"}, {"resampling": KFold(5, 2, True)}):
        with pytest.raises(ValueError, match="other settings"):
            permutation_test(*table(), n_permutations=7, checkpoint=tmp_path, **change)


def test_a_learning_curve_takes_one_more_size_or_another_measure(tmp_path, n_fits):
    learning_curve(*table(), sizes=[1], resampling=KFold(3), checkpoint=tmp_path)
    n_fits()
    learning_curve(*table(), measure="brier", sizes=[0.3, 1], resampling=KFold(3), checkpoint=tmp_path)
    assert n_fits() == 3
