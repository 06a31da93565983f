"""The intervals against theory. Their coverage is for bench/validation.py."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import fastboot as fb
from fastboot._inference import bayesian_bootstrap
from tests.validation.cases import checked, model, patients, quiet

pytestmark = quiet
ROWS = patients()
# The ends are quantiles of 1,000 replicates, which puts a standard error of 3% on a width.
ROUGHLY = 0.12


def width(score):
    return score.interval[1] - score.interval[0]


def delong_error(dead, *scores):
    """Of one AUC, or of the difference of two: DeLong, DeLong & Clarke-Pearson (1988)."""
    wins = sum(sign * np.sign(p[dead, None] - p[~dead]) / 2 for sign, p in zip((1, -1), scores, strict=False))
    return np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))


def test_auc_and_its_difference_against_delong():
    dead = (ROWS["two"] == "dead").to_numpy()
    p, q = (fitted.predict_proba(ROWS)[:, 0] for fitted in (model(cost=4), model(columns=("age",))))
    difference, error = checked().difference("auc"), delong_error(dead, p, q)
    assert width(checked()["auc"]) == pytest.approx(3.92 * delong_error(dead, p), rel=ROUGHLY)
    assert width(difference) == pytest.approx(3.92 * error, rel=ROUGHLY)
    assert stats.norm.isf(difference.p_value / 2) == pytest.approx(difference.estimate / error, rel=ROUGHLY)
    for gap in map(checked().difference, checked()):
        assert (gap.p_value < 0.05) == (not gap.interval[0] <= 0 <= gap.interval[1])


@pytest.mark.parametrize("n_hits", [0, 14, 20])
def test_a_share_gets_the_mid_p_interval(n_hits):
    rows = patients(3000)
    flagged, dead = model().predict(rows) == "dead", rows["two"] == "dead"
    chosen = [
        *rows.index[dead & flagged][:n_hits],
        *rows.index[dead & ~flagged][: 20 - n_hits],
        *rows.index[~dead][:300],
    ]
    found = fb.validate(model(), rows.loc[chosen], rows["two"][chosen], "sensitivity")["sensitivity"]

    def end(tail):
        def gap(p):
            return stats.binom.cdf(n_hits, 20, p) - stats.binom.pmf(n_hits, 20, p) / 2 - tail

        return optimize.brentq(gap, 0, 1) if gap(0) * gap(1) < 0 else n_hits / 20

    assert_allclose(found.interval, [end(0.975), end(0.025)], atol=0.03)


def test_copies_in_a_group_and_the_scale_of_weights_add_nothing():
    copies = ROWS.loc[ROWS.index.repeat(4)]
    names = ["auc", "brier", "cost"]
    grouped = fb.validate(model(cost=4), copies, copies["two"], names, groups=copies.index)
    heavy = fb.validate(model(cost=4), ROWS, ROWS["two"], names, sample_weight=np.full(600, 50))
    for name in names:
        assert_allclose(heavy[name].interval, checked()[name].interval)
        assert_allclose(
            grouped[name].interval, checked()[name].interval, atol=ROUGHLY * width(checked()[name])
        )
    assert grouped.n_groups == 600


def test_a_long_table_is_thinned_without_losing_its_tails():
    rows = patients(60_000)
    y = rows["value"] + 60 * (rows.index % 2000 == 0)
    found = fb.validate(model("value"), rows, y, ["mse", "mae"])
    errors = np.abs(model("value").predict(rows) - y)
    assert_allclose(
        [width(found["mse"]), width(found["mae"])],
        3.92 * stats.sem([errors**2, errors], axis=1),
        rtol=ROUGHLY,
    )
    rare = rows[(rows["two"] == "living") | (rows.index < 1000)]
    dead, p = (rare["two"] == "dead").to_numpy(), model().predict_proba(rare)[:, 0]
    found = fb.validate(model(), rare, rare["two"], ["auc", "specificity"])
    assert width(found["auc"]) == pytest.approx(3.92 * delong_error(dead, p), rel=ROUGHLY)
    assert width(found["specificity"]) == pytest.approx(3.92 * stats.sem(p[~dead] > 0.5), rel=ROUGHLY)


def test_many_long_subgroups_are_thinned_without_changing_their_widths():
    rows = patients(50_000).assign(site=lambda table: (table.index % 50).map("s{}".format))
    dead, p = (rows["two"] == "dead").to_numpy(), model().predict_proba(rows)[:, 0]
    found = fb.validate(model(), rows, rows["two"], ["auc", "brier"], by="site").subgroups["site"]
    ratios = []
    for site, at in rows.groupby("site").indices.items():
        errors = delong_error(dead[at], p[at]), stats.sem((p[at] - dead[at]) ** 2)
        ratios.append(np.divide([width(score) for score in found[site].values()], errors) / 3.92)
    assert_allclose(np.mean(ratios, axis=0), 1, rtol=ROUGHLY / 2)
    assert np.std(ratios, axis=0).max() < ROUGHLY / 2


def given(predictions, y, measures, **keywords):
    return fb.validate(predictions, np.zeros((len(y), 1)), y, measures, copies="apart", **keywords)


def test_thinning_keeps_the_few_rows_on_which_two_models_differ():
    rng, n_rows = np.random.default_rng(0), 20_000
    ours = rng.normal(size=n_rows)
    y, theirs = (
        ours + rng.normal(size=n_rows),
        ours + rng.normal(0, 0.5, n_rows) * (rng.random(n_rows) < 0.005),
    )
    found = [given(ours, y, "mae", against=theirs, rng=seed).difference("mae") for seed in range(4)]
    expected = 3.92 * stats.sem(np.abs(ours - y) - np.abs(theirs - y))
    assert_allclose([width(difference) for difference in found], expected, rtol=1.5 * ROUGHLY)


@pytest.mark.parametrize(("measure", "spread_of_weights"), [("lift", 0), ("auc", 2)])
def test_the_smallest_subsample_gives_the_ends_of_all_the_rows(measure, spread_of_weights, monkeypatch):
    rng, n_rows = np.random.default_rng(0), 10_000
    p, weights = special.expit(rng.normal(-2, 1.5, n_rows)), rng.lognormal(0, spread_of_weights, n_rows)
    y = rng.random(n_rows) < p

    def ends(n_kept, n_seeds):
        monkeypatch.setattr(bayesian_bootstrap, "_MOST_OF_SUBGROUPS", n_kept)
        return [
            given(p, y, measure, sample_weight=weights, rng=seed)[measure].interval for seed in range(n_seeds)
        ]

    thinned = ends(1, 8)
    for name in ("_MOST_ROWS", "_MOST_UNORDERED"):
        monkeypatch.setattr(bayesian_bootstrap, name, n_rows)
    whole = np.mean(ends(n_rows, 2), axis=0)
    standard_error = np.ptp(whole) / 3.92
    assert np.sqrt(np.mean(np.square(thinned - whole))) < 0.25 * standard_error


def test_thinning_does_not_keep_time_with_periodic_rows():
    # All the errors tie, and a draw of every twelfth row would meet only one of the two periods.
    n_rows = 12_000
    is_odd = np.arange(n_rows) % 2
    sample = given(1.0 + is_odd, 2.0 + is_odd, "mae", task="regression")._sample
    kept, _ = bayesian_bootstrap._subsample(sample, 1000, np.random.default_rng(0), None)
    assert np.mean(kept.predictions.y) == pytest.approx(2.5, abs=0.1)


@pytest.mark.parametrize("n_rows", [1900, 2300, 5900])
def test_a_function_without_weights_is_given_as_many_rows_as_the_table_has(n_rows):
    sizes = []

    def mean_error(y_true, y_score):
        sizes.append(len(y_true))
        return np.mean(y_score - y_true)

    rows = patients(n_rows)
    fb.validate(model("value"), rows, rows["value"], fb.measures.CustomMeasure(mean_error, needs="values"))
    # The rows that are kept stand for the table only on average.
    assert np.median(sizes) == pytest.approx(n_rows, rel=0.02)


def test_custom_measures_with_and_without_weights():
    def plain_loss(y_true, y_score):
        return np.mean((y_true - y_score) ** 2)

    def total_loss(y_true, y_score, sample_weight):
        return np.sum(sample_weight * (y_true - y_score) ** 2)

    found = fb.validate(model(), ROWS, ROWS["two"], ["brier", plain_loss, total_loss])
    assert found[plain_loss].estimate == pytest.approx(found["brier"].estimate)
    assert width(found[plain_loss]) == pytest.approx(width(found["brier"]), rel=ROUGHLY)
    # The replicates are the same, but a user's measure gets the allowance for few events that a ranking does.
    assert_allclose(found["total_loss"].interval, 600 * np.array(found["brier"].interval), rtol=0.005)


def test_an_interval_depends_on_the_seed_and_not_on_the_other_measures():
    alone, reseeded = (
        fb.validate(model(cost=4), ROWS, ROWS["two"], "auc", rng=seed)["auc"] for seed in (0, 1)
    )
    assert alone == checked()["auc"]
    assert reseeded.estimate == alone.estimate
    assert reseeded.interval != alone.interval
