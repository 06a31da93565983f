"""Ways in which estimates and intervals are known to mislead."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import fastboot as fb
from fastboot.exceptions import ConvergenceWarning, EstimateWarning
from fastboot.resampling import Bootstrap, HoldOut, KFold, LeaveOneOut
from tests.memory import peak_bytes
from tests.simulated import table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")
LINEAR = fb.Learner(fb.Network(hidden=()))
BOTH = [KFold(5, 2, stratify=True), Bootstrap(17)]


def noise(seed, counts, n_columns):
    return np.random.default_rng(seed).normal(size=(sum(counts), n_columns)), np.repeat([0, 1], counts)


def near_half(results, method="cv"):
    """Whether the mean AUC is within 0.08 of chance: over 2.5 standard errors on these tables."""
    return abs(np.mean([result["auc"].methods[method] for result in results]) - 0.5) < 0.08


def test_noise_is_not_signal():
    with pytest.warns(EstimateWarning, match="optimism-corrected error, auc"):
        result = fb.assess(*noise(0, [50, 50], 200))
    assert result["auc"].methods["optimism"] > 0.75
    for found in result.values():
        assert found.interval[0] < 0.5 < found.interval[1]
        assert abs(found.methods[".632+"] - 0.5) < 0.15
    assert "optimism" in result.warnings[0]


def test_a_learner_that_learns_only_the_prior_gets_an_auc_of_a_half():
    # Joining the folds would rank the rows by their fold's prior, against their labels.
    X, y = noise(0, [77, 23], 1)
    assert fb.assess(X, y, DummyClassifier(), "auc", resampling=KFold())["auc"].estimate == 0.5
    with pytest.warns(EstimateWarning, match="leave-one-out"):
        fb.assess(X, y, LINEAR, "auc", resampling=LeaveOneOut())


def test_the_mix_is_applied_after_the_split():
    learner = fb.Learner(proportions={1: 0.5})
    assert near_half(
        fb.assess(*noise(seed, [90, 10], 5), learner, "auc", resampling=BOTH[0]) for seed in range(15)
    )


# .632+ is never below chance, so on 20 groups its mean lies above it without any leak.
@pytest.mark.parametrize(("scheme", "method"), [(BOTH[0], "cv"), (BOTH[1], "out_of_bag")])
def test_groups_keep_copies_from_testing_each_other(scheme, method):
    tables = [[np.repeat(part, 5, axis=0) for part in noise(seed, [10, 10], 10)] for seed in range(25)]
    groups = np.arange(100) // 5
    results = (fb.assess(X, y, measures="auc", groups=groups, resampling=scheme) for X, y in tables)
    assert near_half(results, method)
    assert fb.assess(*tables[0], measures="auc", resampling=scheme, copies="apart")["auc"].estimate > 0.9


def test_copies_within_a_group_do_not_narrow_the_interval():
    X, y = table(40)
    once = fb.assess(X, y, DummyClassifier(), "error", resampling=LeaveOneOut())["error"]
    X, y, groups = (np.repeat(part, 5, axis=0) for part in (X, y, np.arange(40)))
    copied = fb.assess(X, y, DummyClassifier(), "error", groups=groups, resampling=LeaveOneOut())["error"]
    assert copied.interval == pytest.approx(once.interval)


def test_undefined_scores_are_counted_and_left_out():
    X, y = noise(0, [18, 2], 2)
    held_out = [np.setdiff1d(range(20), drawn) for drawn in Bootstrap(50).indices(y)]
    n_lacking = sum(len(set(y[rows])) < 2 for rows in held_out)
    with pytest.warns(EstimateWarning, match=f"auc is undefined .* {n_lacking} for out_of_bag"):
        found = fb.assess(X, y, measures="auc", resampling=Bootstrap(50))["auc"]
    assert found.n_undefined["out_of_bag"] == np.isnan(found.scores).sum() == n_lacking > 0
    assert found.methods["out_of_bag"] == pytest.approx(np.nanmean(found.scores))


def test_a_measure_that_is_never_defined_has_a_reason():
    found = fb.assess(*noise(0, [45, 5], 1), DummyClassifier(), "precision", resampling=BOTH)["precision"]
    assert np.isnan(list(found.methods.values())).all()
    assert (found.interval, found.reason) == (None, "the measure is undefined on the held-out rows")


def test_divergence_is_no_prediction():
    learner = fb.Learner(trainer=fb.trainers.Backprop(learning_rate=1e6))
    with pytest.warns(ConvergenceWarning, match="diverged"):
        result = fb.assess(*table(50), learner, ["error", "auc", "f1"], resampling=BOTH)
    assert result.status == {"diverged": 28}
    assert all(np.isnan(list(found.methods.values())).all() for found in result.values())
    assert (result["error"].n_undefined["cv"], result["error"].n_undefined["out_of_bag"]) == (10, 17)


@pytest.mark.parametrize(
    "scheme",
    [KFold(10, 2), KFold(10, 2, True), Bootstrap(40), Bootstrap(40, True), HoldOut(0.5, stratify=True)],
)
def test_stratifying_does_not_hide_the_uncertainty_of_the_prevalence(scheme):
    # Every stratified fold has an error of exactly 0.05, but another table would have other than 20 positives.
    found = fb.assess(*noise(0, [380, 20], 1), DummyClassifier(), "error", resampling=scheme)["error"]
    binomial = np.sqrt(0.05 * 0.95 / (200 if isinstance(scheme, HoldOut) else 400))
    # The replicates leave a few percent of noise; the allowance for overlap adds up to 15%.
    assert 0.9 * binomial < found.standard_error < 1.3 * binomial
    assert 0.9 < np.ptp(found.interval) / (2 * 1.96 * binomial) < 1.4


@pytest.mark.parametrize("scheme", [*BOTH, HoldOut(stratify=True), LeaveOneOut()])
def test_a_perfect_score_has_an_interval_with_width(scheme):
    X, y = noise(0, [40, 20], 1)
    measures = ["error", "cost", "auc", "f1", "recall", "specificity", "mcc", "brier", "0.5*auc + 0.5*f1"]
    versus = fb.compare(
        X + 50 * y[:, None], y, {"a": LINEAR, "b": LINEAR}, measures, costs={1: 2}, resampling=scheme
    )
    assert versus["a"]["error"].estimate == 0
    for found in [*versus["a"].values(), *versus.differences]:
        assert found.interval[0] <= found.estimate <= found.interval[1]
        # No fewer than the rule of three allows for 60 rows.
        assert np.ptp(found.interval) > 3 / 60


def test_no_interval_rather_than_one_of_no_width():
    found = fb.assess(*table(40), LINEAR, lambda y, score: 7.0, resampling=KFold(2))["custom"]
    assert (found.estimate, found.interval) == (7, None)
    assert "same score" in found.reason


def test_more_resamples_shrink_the_monte_carlo_error_but_not_the_interval():
    X, y = table(100)
    few = [fb.assess(X, y, LINEAR, "auc", resampling=Bootstrap(30), rng=seed)["auc"] for seed in range(30)]
    many = fb.assess(X, y, LINEAR, "auc", resampling=Bootstrap(750))["auc"]
    stated = np.sqrt(np.mean([found.monte_carlo_error**2 for found in few]))
    # A standard deviation of 30 values is good to 13%.
    assert stated == pytest.approx(np.std([found.estimate for found in few], ddof=1), rel=0.4)
    assert many.monte_carlo_error < stated / 2
    assert np.ptp(many.interval) == pytest.approx(np.mean([np.ptp(found.interval) for found in few]), rel=0.2)


def test_threads_change_no_bit():
    X, y = table(90, n_classes=3)
    measures = ["brier", "auc", "f1", "size"]
    results = [fb.assess(X, y, measures=measures, resampling=BOTH, n_threads=n) for n in (1, 2, 3)]
    assert len({repr((result.to_dict(), result.instability.to_dict())) for result in results}) == 1


def test_the_stored_seed_reproduces_a_tuned_threshold():
    arguments = (*table(60), fb.Learner(decision="tuned"), ["sensitivity", "f1"])
    first = fb.assess(*arguments, resampling=BOTH, rng=None)
    assert repr(fb.assess(*arguments, resampling=BOTH, rng=first.seed).to_dict()) == repr(first.to_dict())


def test_memory_does_not_grow_with_resamples_times_rows(monkeypatch):
    monkeypatch.setattr("fastboot._parallel.execution._CELLS_PER_BATCH", 20_000)
    X, y = table(2000, 1)
    learner = fb.Learner(fb.Network(hidden=()), fb.trainers.Backprop(max_iter=1))

    def peak(n_resamples):
        return peak_bytes(lambda: fb.assess(X, y, learner, "error", resampling=Bootstrap(n_resamples)))

    # One byte for each row of 400 more resamples would be 0.8 MB.
    assert -peak(100) + peak(500) < 0.8e6


def test_the_borders_of_a_table_with_missing_cells_do_not_depend_on_the_batches():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = X[:, 0] + rng.normal(size=60) > 0.5
    X[rng.random(X.shape) < 0.1] = np.nan
    results = [
        fb.assess(X, y, None, ["similarity"], resampling=Bootstrap(12), n_threads=n) for n in (1, 2, 5)
    ]
    assert len({result["similarity"].scores.tobytes() for result in results}) == 1
