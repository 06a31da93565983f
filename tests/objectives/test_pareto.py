import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import recall_score

import fastboot as fb
from fastboot import plots
from fastboot.experiments import pareto_front
from fastboot.resampling import HoldOut
from fastboot.trainers import _nsga
from tests.objectives.cases import stray_positives
from tests.simulated import table

QUICK = {"network": fb.Network((2,)), "population_size": 12, "max_iter": 5}


def dominates(a, b):
    return (a >= b).all() and (a > b).any()


def area(points):
    """What the points dominate in the unit square."""
    points = points[np.argsort(-points[:, 0])]
    return points[:, 0] @ np.diff(np.maximum.accumulate(points[:, 1]), prepend=0)


@pytest.fixture(scope="module")
def found():
    X, y = stray_positives(1000, 0)
    return X, y, pareto_front(X, y, network=fb.Network(()), population_size=40, max_iter=40)


@given(arrays(float, st.tuples(st.integers(1, 12), st.integers(2, 3)), elements=st.integers(0, 3)))
def test_fronts_against_brute_force(merits):
    numbers = _nsga.front_numbers(merits)
    for own, number in zip(merits, numbers, strict=True):
        above = [theirs for other, theirs in zip(merits, numbers, strict=True) if dominates(other, own)]
        assert number == max(above, default=-1) + 1


def test_crowding_and_survival_by_hand():
    merits = np.array([[0, 10], [1, 9], [2, 8], [10, 0], [0, 0], [2, 8], [11, -np.inf]])
    np.testing.assert_allclose(_nsga.crowding(merits[:4]), [np.inf, 0.4, 1.8, np.inf])
    assert _nsga.survivors(merits, 9).tolist() == [0, 3, 2, 1, 4]


def test_the_search_finds_a_front_that_no_weighted_sum_reaches():
    rng = np.random.default_rng(0)

    def score(population):
        place, waste = population[:, 0].clip(0, 1), np.abs(population[:, 1])
        return np.column_stack([place**2 - waste, (1 - place) ** 2 - waste])

    front = _nsga.search_front(
        np.full((1, 2), 0.5), score, lambda ranked: ranked + rng.normal(0, 0.05, ranked.shape), 30, 100
    )
    assert np.abs(front[:, 1]).max() < 0.05
    assert np.diff(front[:, 0].clip(0, 1), prepend=0, append=1).max() < 0.15


def test_the_figures_are_those_of_each_model_on_each_part(found):
    X, y, front = found
    [(training, _, held_out)] = HoldOut(0.3, stratify=True).parts(y)
    assert not any(dominates(a, b) for a in front.training for b in front.training)
    for number in (0, len(front) // 2, len(front) - 1):
        decided = front.model(number).predict(X)
        for rows, values in ((training, front.training), (held_out, front.held_out)):
            expected = [recall_score(y[rows], decided[rows], pos_label=label) for label in (1, 0)]
            np.testing.assert_allclose(values[number], expected)
    with pytest.raises(ValueError, match="not probabilities"):
        front.model(0).predict_proba(X)


def test_where_the_optima_differ_it_beats_a_swept_threshold_on_held_out_rows(found):
    front = found[2]
    assert area(front.held_out) > area(front.baseline_held_out) + 0.03


def test_held_out_rows_play_no_part():
    X, y = table()
    first = pareto_front(X, y, **QUICK)
    X[HoldOut(0.3, stratify=True).parts(y)[0][2]] *= -3
    second = pareto_front(X, y, **QUICK)
    np.testing.assert_array_equal(first._fitted.ensemble.weights, second._fitted.ensemble.weights)
    assert not np.array_equal(first.held_out, second.held_out)


@pytest.mark.parametrize(
    ("n_classes", "measures"), [(3, ["error", "size"]), (0, ["mae", "size"]), (2, ["auc", "brier", "size"])]
)
def test_other_tasks_and_measures(n_classes, measures):
    front = pareto_front(*table(n_classes=n_classes), measures, **QUICK)
    assert front.training[:, -1].min() < front.baseline_training[0, -1]
    assert plots.pareto_front(front, x="size").get_xlabel() == "size"


def test_text_frame_json_and_plot(found):
    front = found[2]
    assert "held_out_sensitivity" in str(front)
    assert front.to_frame().shape == (len(front), 4)
    assert json.loads(json.dumps(front.to_dict(), allow_nan=False))["n_held_out"] == 300
    ax = plots.pareto_front(front)
    np.testing.assert_array_equal(ax.collections[1].get_offsets(), front.held_out[:, ::-1])


@pytest.mark.parametrize(
    "settings",
    [{"measures": "auc"}, {"measures": ["auc"]}, {"measures": ["f1", "f1"]}, {"held_out": 1}, {"network": 8}],
)
def test_bad_settings(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        pareto_front(*table(), **settings)
