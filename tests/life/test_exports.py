"""A recalibrated model, and one of an earlier release, must give its own answers through every export."""

import numpy as np
import pytest
from scipy.special import logit

import fastboot as fb
from fastboot.exceptions import InputError
from tests.export import test_calculator, test_onnx, test_sql
from tests.export.databases import connected
from tests.export.test_calculator import browser, fill_in  # noqa: F401
from tests.life.cases import SETTINGS, blend, linear, moved
from tests.life.test_recalibrate import outputs, risk, saved
from tests.models import test_version_1, test_version_2
from tests.models.cases import table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
RELEASED = {
    **dict.fromkeys(("two", "costs", "regression"), test_version_1.FOLDER),
    **dict.fromkeys(test_version_2.STORED, test_version_2.FOLDER),
}


@pytest.fixture(params=["sql", "onnx", "calculator"])
def assert_exported(request, tmp_path):
    def by_sql(model, X):
        with connected("sqlite") as database:
            test_sql.assert_agrees(database, model, X)

    def by_onnx(model, X):
        scale = 1 if len(model.classes) else model.predict(X).std()
        test_onnx.assert_agrees(model, X, tmp_path / "m.onnx", scale)

    def by_calculator(model, X):
        test_calculator.assert_agrees(model, X, request.getfixturevalue("fill_in")(model, X))

    return {"sql": by_sql, "onnx": by_onnx, "calculator": by_calculator}[request.param]


def few_fits(model):
    return model._with_fits(model._blend.first(2))


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_recalibrated_blend_before_and_after_saving(kind, assert_exported, tmp_path):
    X, y = moved(kind, 600)
    # These lie beyond the bound of 0, and the limits on rates, that the old model has.
    y = {"quantity": lambda: y - 12, "amount": lambda: 1e4 * y}.get(kind, lambda: y)()
    new, rows = few_fits(blend(kind)).recalibrate(X, y), X[:25].copy()
    rows.loc[0, "age"], rows.loc[1, "region"], rows.loc[2, "age"] = np.nan, "east", 400
    for each in (new, saved(new, tmp_path)):
        assert_exported(each, rows)


@pytest.mark.parametrize("kind", ["two", "quantity", "count", "amount", "survival"])
def test_a_card_in_bins_is_of_the_recalibrated_model(kind, tmp_path):
    X, y = moved(kind)
    new = linear(kind).recalibrate(X, y)
    card, again = (fb.deployment.scorecard(each, X, y).apply(X) for each in (new, saved(new, tmp_path)))
    assert card.equals(again)
    if len(new.classes):
        found, expected, old = logit(card["probability"]), logit(risk(new, X)), logit(risk(linear(kind), X))
    else:
        found, expected, old = card.iloc[:, -1], new.predict(X), linear(kind).predict(X)
    # Six bins follow a straight line to within about a fifth of its spread.
    assert np.mean(found) == pytest.approx(expected.mean(), abs=0.05 * expected.std())
    assert np.abs(found - expected).mean() < 0.25 * expected.std() < np.abs(old - expected).mean()


def test_rebasing_moves_only_the_base_rate_of_a_rating_table():
    (X, y), model = moved("count"), blend("count")
    new = model.recalibrate(X, y, slope=False)
    before, after = (fb.deployment.scorecard(each, X, bins=6).apply(X)["rate"] for each in (model, new))
    assert (after / before).to_numpy() == pytest.approx(new.recalibrations[0].factor, rel=1e-3)


def released(name):
    """A model, and rows on which its predictions are too extreme."""
    model, (X, value) = fb.load(RELEASED[name] / f"{name}.npz"), table(400, seed=5)
    if not len(model.classes):
        return model, X, 3 + value / 2
    shares = 0.8 * model.predict_proba(X) + 0.2 / len(model.classes)
    return model, X, model.classes[(np.random.default_rng(0).random((400, 1)) > shares.cumsum(1)).sum(1)]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_is_exported_as_it_is_and_recalibrated(name, assert_exported, tmp_path):
    model, X, y = released(name)
    for each in (model, saved(model.recalibrate(X, y), tmp_path)):
        assert_exported(each, X[:25])


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_is_monitored_and_made_a_card_or_is_refused(name, tmp_path):
    model, X, y = released(name)
    older = table(400, seed=6)[0].assign(age=lambda rows: rows["age"] + 10)
    if name == "curves":
        assert fb.monitor(model, older).drifted[0] == "age"
    else:
        with pytest.raises(InputError, match=r"no summary of its training rows.*recalibrate it"):
            fb.monitor(model, X)
    new = saved(model.recalibrate(X, y), tmp_path)
    observed = (y[:, None] == new.classes if len(new.classes) else y).mean(axis=0)
    assert outputs(new, X).mean(axis=0) == pytest.approx(observed, abs=1e-3)
    assert fb.monitor(new, older).drifted == ("age",)
    for each in (model, new):
        if len(each.classes) > 2:
            with pytest.raises(InputError, match="3 classes"):
                fb.deployment.scorecard(each, X, y)
            continue
        card = fb.deployment.scorecard(each, X, y).apply(X)
        found, own = (
            (card["probability"], risk(each, X))
            if len(each.classes)
            else (card["prediction"], each.predict(X))
        )
        assert np.abs(found - own).mean() < own.std() / 3
