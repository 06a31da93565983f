"""scikit-learn estimators as learners, against scikit-learn's own cross-validation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fastboot as fb
from fastboot.resampling import Bootstrap, KFold
from tests.simulated import table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")
FOLDS = KFold(3)


def errors_agree(model, X, y):
    expected = np.mean(cross_val_predict(model, X, y, cv=FOLDS) != y)
    return fb.assess(X, y, model, "error", resampling=FOLDS)["error"].estimate == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_depth=3, random_state=0, class_weight={"a": 2}),
        KNeighborsClassifier(4),
        RidgeClassifier(),
        make_pipeline(StandardScaler(), SVC(break_ties=True)),
    ],
)
def test_classifiers(model, n_classes):
    X, y = table(90, n_classes=n_classes)
    assert errors_agree(model, X, np.array(list("abcd"))[y])


@pytest.mark.parametrize("n_classes", [3, 4])
def test_scores_of_pairs_of_classes_are_not_taken_for_those_of_classes(n_classes):
    X, y = table(90, n_classes=n_classes)
    learners = {shape: SVC(decision_function_shape=shape) for shape in ("ovo", "ovr")}
    assert [d.estimate for d in fb.compare(X, y, learners, resampling=FOLDS).differences] == [0, 0]


@pytest.mark.parametrize("model", [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)])
def test_regressors(model):
    X, y = table(60, n_classes=0)
    expected = np.mean((cross_val_predict(model, X, y, cv=FOLDS) - y) ** 2)
    assert fb.assess(X, y, model, "mse", resampling=FOLDS)["mse"].estimate == pytest.approx(expected)


def mixed_frame():
    X, y = table(60)
    columns = {
        "size": np.where(X[:, 1] > X[:, 1].mean() + X[:, 1].std(), np.nan, X[:, 0]),
        "flag": X[:, 2] > 0,
    }
    return pd.DataFrame(
        columns | {"kind": ["rare", *np.array(list("xyz"))[np.arange(59) % 3]]}, index=np.arange(60) // 2
    ), y


CODED = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["kind", "flag"]), (SimpleImputer(), ["size"])
    ),
    LogisticRegression(),
)


@pytest.mark.parametrize(
    "model",
    [
        CODED,
        GridSearchCV(CODED, {"logisticregression__C": [1.0]}, cv=2),
        VotingClassifier([("a", CODED)], voting="soft"),
    ],
)
def test_pipelines_get_the_frame_itself(model):
    assert errors_agree(model, *mixed_frame())


def test_a_bare_estimator_gets_coded_columns_and_a_seed():
    X, y = mixed_frame()
    forest = RandomForestClassifier(3)
    first, again = (fb.assess(X, y, forest, "auc", resampling=Bootstrap(4), n_threads=n) for n in (1, 2))
    assert first["auc"].methods == again["auc"].methods
    assert first["auc"].methods["apparent"] > 0.9
    assert not hasattr(forest, "estimators_")


@pytest.mark.parametrize("model", [SVC(), LogisticRegression()])
def test_resamples_that_lack_a_class_still_count(model):
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.repeat([0, 1], [19, 1])
    found = fb.assess(X, y, model, "error", resampling=Bootstrap(20))["error"]
    assert found.n_undefined["out_of_bag"] == 0
    assert 0.05 <= found.methods["out_of_bag"] < 0.15


def test_costs_move_the_threshold_of_an_estimator():
    X, y = table(90)
    flagged = cross_val_predict(LogisticRegression(), X, y, cv=FOLDS, method="predict_proba")[:, 1] > 1 / 6
    found = fb.assess(X, y, LogisticRegression(), costs={1: 5}, resampling=FOLDS)["cost"]
    assert found.estimate == pytest.approx(np.mean(np.where(y, 5 * ~flagged, flagged)))


def test_an_estimators_own_threshold_is_not_dropped_in_silence():
    with pytest.warns(fb.exceptions.EstimateWarning, match="threshold of FixedThresholdClassifier"):
        fb.assess(*table(60), FixedThresholdClassifier(LogisticRegression(), threshold=0.2), resampling=FOLDS)
