import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot.trainers import LBFGS, AdamW, Backprop, ConjugateGradient, EarlyStopping, Genetic, NoiseReaction
from tests.problem.loans import loans

X, Y, LOGITS = loans()
BOUND = {"debt": 1, "income": -1}


def worst_break(model, n_pairs=4000, wildest=1e30):
    """The most that the answer moves against a bound, over steps from a last bit to far beyond the data."""
    rng, worst = np.random.default_rng(1), -np.inf
    answer = (lambda rows: model.predict_proba(rows)[:, 0]) if len(model.classes) else model.predict
    for name, direction in BOUND.items():
        rows = X.sample(n_pairs, replace=True, random_state=2).reset_index(drop=True)
        far = rng.choice([-1, 1], n_pairs) * wildest ** rng.random(n_pairs)
        low = np.where(rng.random(n_pairs) < 0.2, far, rng.choice(X[name].dropna(), n_pairs))
        high = low + np.abs(low) * 10 ** rng.uniform(-8, 1, n_pairs)
        moves = answer(rows.assign(**{name: high})) - answer(rows.assign(**{name: low}))
        worst = max(worst, np.max(-direction * moves))
    return worst


@pytest.mark.parametrize("inputs", ["standard", "robust", "curves"])
@pytest.mark.parametrize(
    ("hidden", "activation", "trainer"),
    [
        ((), "tanh", LBFGS()),
        ((6,), "tanh", LBFGS()),
        ((5, 3), "logistic", ConjugateGradient(50)),
        ((4,), "relu", Backprop(0.05, batch_size=32, max_iter=10)),
        ((20, 6), "relu", AdamW(0.02)),
        ((8,), "tanh", EarlyStopping(trainer=AdamW(0.02), check_every=20)),
    ],
)
def test_no_pair_breaks_the_bound_even_by_rounding(hidden, activation, trainer, inputs, tmp_path):
    network = fb.Network(hidden, activation, inputs=inputs, monotone=BOUND)
    fb.fit(X, Y, fb.Learner(network, trainer)).save(tmp_path / "model")
    model = fb.load(tmp_path / "model")
    assert worst_break(model) <= 1e-15
    linear = fb.fit(X, Y, fb.Learner(fb.Network(())))
    bound, free = (fb.measures.score("auc", Y, one.predict_proba(X)) for one in (model, linear))
    assert bound > free - 0.01


def test_each_variant_keeps_the_bound(variant):
    network = fb.Network((8,), inputs="curves", monotone=BOUND)
    assert worst_break(fb.fit(X, Y, fb.Learner(network, AdamW(0.02)))) <= 1e-15


def test_a_free_network_does_break_it():
    assert worst_break(fb.fit(X, Y, fb.Learner(fb.Network((8,), inputs="curves"), AdamW(0.02)))) > 0.01


@pytest.mark.parametrize("target", [Y, LOGITS], ids=["classes", "quantity"])
def test_every_family_of_a_blend_keeps_it(target):
    for models in ("linear", "additive", "small", "deep", "trees"):
        tuned = fb.tune(X[:200], target[:200], models=models, monotone=BOUND, proportions="natural")
        assert tuned.monotone == BOUND
        assert worst_break(tuned.model, 1500) <= 1e-15, models


def test_the_direction_is_that_of_the_positive_class():
    learner = fb.Learner(fb.Network((), monotone={"debt": 1}))
    weights = {
        label: fb.fit(X, Y, learner, positive=label).layers[0][0][0, 0, 0] for label in ("bad", "good")
    }
    # The output is the logit of "good", which truly falls with debt.
    assert weights["bad"] < -0.5
    assert weights["good"] == 0


@pytest.mark.parametrize("trainer", [LBFGS(tol=1e-9), ConjugateGradient(tol=1e-9)])
def test_a_bound_linear_model_is_the_constrained_optimum(trainer):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(400, 6)) @ rng.normal(size=(6, 6))
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    y = rng.random(400) < expit(table @ [1, -1, 0.5, -0.5, 0, 1])

    def loss(w):
        logits = table @ w[:-1] + w[-1]
        return np.sum(np.logaddexp(0, logits) - y * logits) + w[:-1] @ w[:-1] / 2

    bounds = [(0, None), (0, None), (None, 0), (None, 0), (None, None), (None, None), (None, None)]
    best = minimize(loss, np.zeros(7), method="L-BFGS-B", bounds=bounds, tol=1e-13).x
    network = fb.Network((), monotone={0: 1, 1: 1, 2: -1, 3: -1})
    [(weights, bias)] = fb.fit(table, y, fb.Learner(network, trainer), positive=True).layers
    assert (best[:4] == 0).any()
    np.testing.assert_allclose(np.append(weights, bias), best, atol=0.01)


def test_a_missing_cell_is_free_to_go_against_the_bound():
    y = np.where(X["debt"].isna(), "good", Y)
    model = fb.fit(X, y, fb.Learner(fb.Network((), monotone=BOUND, inputs="robust")))
    row = X.iloc[[0, 0]].assign(debt=[np.nan, 0])
    assert model.predict_proba(row)[0, 0] < model.predict_proba(row)[1, 0] / 3


def test_assess_and_compare_bind_their_learners():
    options = {"resampling": fb.resampling.KFold(3), "measures": "auc"}
    bound = fb.assess(X, Y, fb.Learner(fb.Network(2, monotone={"debt": -1})), **options)["auc"].estimate
    learners = {"small": fb.Learner(fb.Network(2)), "usual": None}
    assert fb.compare(X, Y, learners, monotone={"debt": -1}, **options)["small"]["auc"].estimate == bound
    assert fb.assess(X, Y, learners["small"], **options)["auc"].estimate > bound + 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"dept": 1}}, "'dept', which is not a column"),
        ({"monotone": {"region": 1}}, "'region' holds categories"),
        ({"monotone": {"debt": "up"}}, "must be 1 .* or -1"),
        ({"monotone": {"debt": 0}}, "must be 1 .* or -1"),
        ({"monotone": ["debt"]}, "monotone must be"),
        ({"monotone": BOUND, "y": np.arange(600) % 3}, "y has 3 classes"),
        ({"monotone": BOUND, "learner": LogisticRegression()}, "cannot be set for LogisticRegression"),
        ({"monotone": BOUND, "learner": fb.Learner(trainer=Genetic())}, "Genetic cannot keep"),
        ({"monotone": BOUND, "learner": fb.Learner(trainer=NoiseReaction())}, "NoiseReaction cannot keep"),
        ({"monotone": BOUND, "learner": fb.Learner(trainer=fb.structure.Pruning())}, "Pruning cannot keep"),
        ({"monotone": BOUND, "learner": fb.Learner(fb.Network(monotone={"debt": -1}))}, "the other"),
    ],
)
def test_what_cannot_be_bound_is_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fb.tune(**{"X": X, "y": Y} | options)


def test_a_checkpoint_tells_a_bound_network_from_a_free_one(tmp_path):
    options = {"resampling": fb.resampling.Bootstrap(2), "checkpoint": tmp_path}
    fb.fit_networks(X, Y, fb.Learner(fb.Network(2)), **options)
    with pytest.raises(ValueError, match="monotone"):
        fb.fit_networks(X, Y, fb.Learner(fb.Network(2, monotone=BOUND)), **options)
