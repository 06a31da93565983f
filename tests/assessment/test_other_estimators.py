"""Other people's estimators as learners, against the same estimators fitted by hand."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC

import fastboot as fb
from fastboot._data import read_dataset
from fastboot._families.scikit_learn.adapter import TableAdapter
from fastboot.estimators import NetworkClassifier
from fastboot.resampling import KFold
from tests.simulated import table

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.EstimateWarning")


def loans(n=150):
    """The kinds are not in sorted order, and some cells are missing."""
    rng = np.random.default_rng(0)
    kind, size = rng.integers(4, size=n), rng.normal(size=n)
    y = np.where(size + 2 * (kind % 2) - 1 + rng.logistic(size=n) / 2 > 0, "bad", "good")
    kinds = pd.Categorical.from_codes(np.where(np.arange(n) % 19 == 7, -1, kind), ["van", "car", "tv", "bed"])
    columns = {
        "kind": kinds,
        "size": np.where(np.arange(n) % 11 == 5, np.nan, size),
        "zip": rng.integers(3, size=n),
    }
    return pd.DataFrame(columns), y


def agrees(model, X, y, **keywords):
    """Whether fastboot's fit predicts as one made by hand does."""
    by_hand, fitted = clone(model).fit(X, y, **keywords), fb.fit(X, y, model, **keywords)
    method = "predict_proba" if hasattr(by_hand, "predict_proba") else "predict"
    return getattr(fitted, method)(X) == pytest.approx(getattr(by_hand, method)(X), abs=1e-6)


class Numbering(ClassifierMixin, BaseEstimator):
    """Like XGBoost, it takes only the labels 0, 1, 2 and so on."""

    def fit(self, X, y):
        self.classes_ = np.arange(len(np.unique(y)))
        if set(np.unique(y).tolist()) != set(self.classes_.tolist()):
            raise ValueError("Invalid classes inferred from unique values of `y`")
        self.model_ = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


def numbering():
    return Numbering()


def xgboost(**settings):
    return pytest.importorskip("xgboost").XGBClassifier(n_estimators=5, n_jobs=1, random_state=0, **settings)


def lightgbm():
    settings = {"min_data_per_group": 5, "cat_smooth": 1, "verbose": -1, "n_jobs": 1, "random_state": 0}
    return pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, **settings)


def boosting(**settings):
    return HistGradientBoostingClassifier(max_iter=5, random_state=0, **settings)


class TestLabels:
    @pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [-1, 1], ["a", "b", "c"], [3, 5, 9]])
    @pytest.mark.parametrize("make", [numbering, xgboost])
    def test_any_labels_serve(self, make, labels):
        X, places = table(60, n_classes=len(labels))
        y = np.array(labels)[places]
        model, by_hand = pickle.loads(pickle.dumps(fb.fit(X, y, make()))), make().fit(X, places)
        assert model.predict_proba(X) == pytest.approx(by_hand.predict_proba(X), abs=1e-6)
        [kept] = model.estimators
        assert kept.classes_.tolist() == labels
        assert kept.predict(X).tolist() == np.array(labels)[by_hand.predict(X)].tolist()
        assert kept.score(X, y) == by_hand.score(X, places)

    @pytest.mark.parametrize("make", [numbering, xgboost])
    def test_a_resample_that_lacks_a_class(self, make):
        X, y = table(60, n_classes=3)
        drawn = np.flatnonzero(y != 1)
        [found] = fb.fit_networks(X, y, make(), resampling=[drawn]).predict_proba(X)
        assert found[:, [0, 2]] == pytest.approx(
            make().fit(X[drawn], y[drawn] // 2).predict_proba(X), abs=1e-6
        )

    @pytest.mark.parametrize(
        "wrap",
        [
            lambda frame: make_pipeline(StandardScaler(), frame),
            lambda frame: GridSearchCV(frame, {}, cv=2),
            lambda frame: CalibratedClassifierCV(frame, cv=2),
        ],
    )
    @pytest.mark.parametrize("make", [numbering, xgboost])
    def test_inside_another(self, make, wrap):
        X, y = table(60)
        found = fb.fit(X, np.array(["no", "yes"])[y], wrap(make())).predict_proba(X)
        assert found == pytest.approx(wrap(make()).fit(X, y).predict_proba(X), abs=1e-6)

    def test_class_weights_speak_of_the_users_labels(self):
        X, y = table(60)
        model = LogisticRegression(class_weight={1: 5})
        assert agrees(model, X, y + 1)
        assert fb.fit(X, y + 1, model).estimators[0].classes_.tolist() == [1, 2]
        with pytest.raises(ValueError, match="class_weight"):
            fb.fit(X, np.array(["no", "yes"])[y], LogisticRegression(class_weight={0: 1, 1: 5}))


def coded(last, kind="kind", size="size"):
    columns = (OneHotEncoder(handle_unknown="ignore"), [kind]), (SimpleImputer(), [size])
    return make_pipeline(make_column_transformer(*columns), last)


def only_zip(X):
    return X[["zip"]]


CODED = coded(LogisticRegression())
PICKING = make_pipeline(FunctionTransformer(only_zip), LogisticRegression())


class TestWrappedPipelines:
    @pytest.mark.parametrize(
        "model",
        [
            CalibratedClassifierCV(CODED, cv=2),
            BaggingClassifier(coded(LogisticRegression(), 0, 1), 3, random_state=0),
            StackingClassifier([("a", CODED), ("b", PICKING)], cv=2),
            GridSearchCV(make_pipeline(StackingClassifier([("a", CODED)], cv=2)), {}, cv=2),
            VotingClassifier([("a", PICKING), ("b", "drop")], voting="soft"),
            GridSearchCV(VotingClassifier([("a", PICKING)], voting="soft"), {}, cv=2),
            make_pipeline(make_pipeline(CODED[0], StandardScaler()), make_pipeline(LogisticRegression())),
        ],
    )
    def test_classifiers(self, model):
        assert agrees(model, *loans())

    @pytest.mark.parametrize(
        "model",
        [
            TransformedTargetRegressor(coded(Ridge()), func=np.log, inverse_func=np.exp),
            GridSearchCV(TransformedTargetRegressor(coded(Ridge())), {}, cv=2),
            VotingRegressor([("a", make_pipeline(OrdinalEncoder(encoded_missing_value=-1), Ridge()))]),
        ],
    )
    def test_regressors(self, model):
        assert agrees(model, loans()[0], np.random.default_rng(0).lognormal(size=150))

    def test_a_pipeline_with_a_sampler(self):
        imblearn = pytest.importorskip("imblearn")
        sampler = imblearn.under_sampling.RandomUnderSampler(random_state=0)
        assert agrees(GridSearchCV(imblearn.pipeline.make_pipeline(sampler, *CODED), {}, cv=2), *loans())

    def test_members_that_need_numbers_still_get_them(self):
        X, y = loans()
        scaled = make_pipeline(StandardScaler(), LogisticRegression())
        model = fb.fit(X, y, VotingClassifier([("a", scaled), ("b", RandomForestClassifier(3))]))
        assert model.estimators[0].n_features_in_ == len(model.input_names) == 8

    def test_a_member_may_pick_from_a_frame_of_numbers(self):
        X, y = loans()
        model = VotingClassifier([("a", PICKING), ("b", LogisticRegression())], voting="soft")
        assert agrees(model, X[["size", "zip"]].fillna(0), y)

    def test_frames_between_steps_reach_the_threads(self):
        X, y = loans()
        with sklearn.config_context(transform_output="pandas"):
            assert agrees(make_pipeline(SimpleImputer(), *PICKING), X[["size", "zip"]], y)

    @pytest.mark.parametrize("routing", [False, True])
    @pytest.mark.parametrize(
        "wrap",
        [
            lambda frame: make_pipeline("passthrough", frame),
            lambda frame: GridSearchCV(make_pipeline(frame), {}, cv=2),
            lambda frame: VotingClassifier([("a", frame)], voting="soft"),
        ],
    )
    def test_weights_reach_the_estimator_inside(self, wrap, routing):
        (X, y), weights = table(60), np.arange(60) % 4 + 1.0
        with (
            sklearn.config_context(enable_metadata_routing=routing),
            warnings.catch_warnings(action="ignore"),
        ):
            found = fb.fit(X, y, wrap(LogisticRegression()), sample_weight=weights).predict_proba(X)
        assert found == pytest.approx(LogisticRegression().fit(X, y, weights).predict_proba(X))

    @pytest.mark.parametrize("cv", [GroupKFold(3), KFold(3)])
    def test_groups_reach_a_search(self, cv):
        (X, y), groups = table(60), np.arange(60) // 4
        search = GridSearchCV(LogisticRegression(), {}, cv=cv, scoring="neg_log_loss")
        [found] = fb.fit(X, y, search, groups=groups).estimators
        assert found.best_score_ == pytest.approx(search.fit(X, y, groups=groups).best_score_)


TAKERS = [
    lightgbm,
    boosting,
    lambda: boosting(categorical_features=["kind", "zip"]),
    lambda: xgboost(enable_categorical=True),
    lambda: make_pipeline(lightgbm()),
    lambda: CalibratedClassifierCV(GridSearchCV(boosting(), {}, cv=2), cv=2),
]


class TestCategories:
    @pytest.mark.parametrize("make", [*TAKERS, lambda: make_pipeline(FunctionTransformer(), lightgbm())])
    def test_new_rows_get_the_categories_of_training(self, make):
        X, y = loans()
        model = fb.fit(X, y, make())
        expected = make().fit(X, (y == "good") * 1).predict_proba(X)
        assert model.predict_proba(X) == pytest.approx(expected, abs=1e-6)
        some = X.kind.isin(["tv", "bed"]).to_numpy()
        text = X[some].astype({"kind": object})
        for rows in (text, text.astype({"kind": "category"})):
            assert model.predict_proba(rows) == pytest.approx(expected[some], abs=1e-6)
        for row in (0, 5, 7):
            assert model.predict_proba(X.iloc[row].to_dict())[0] == pytest.approx(expected[row], abs=1e-6)

    @pytest.mark.parametrize("make", TAKERS)
    def test_text_and_polars(self, make):
        polars, (X, y) = pytest.importorskip("polars"), loans()
        text = X.astype({"kind": object})
        typed = text.astype({"kind": "category"})
        expected = make().fit(typed, (y == "good") * 1).predict_proba(typed)
        for rows in (text, polars.from_pandas(X)):
            assert fb.fit(rows, y, make()).predict_proba(rows) == pytest.approx(expected, abs=1e-6)

    @pytest.mark.parametrize("named", [["kind", "zip"], [0, 2]])
    def test_catboost(self, named):
        catboost, (X, y) = pytest.importorskip("catboost"), loans()
        settings = {"cat_features": named, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
        by_hand = X.assign(kind=X.kind.astype(object).fillna("nan"))
        expected = catboost.CatBoostClassifier(5, **settings).fit(by_hand, y).predict_proba(by_hand)
        model = fb.fit(X, y, catboost.CatBoostClassifier(5, **settings))
        assert model.predict_proba(X) == pytest.approx(expected)
        assert model.predict_proba(X.iloc[7].to_dict())[0] == pytest.approx(expected[7])
        search = GridSearchCV(catboost.CatBoostClassifier(5, **settings), {}, cv=2)
        assert fb.fit(X, y, search).predict_proba(X) == pytest.approx(expected)

    def test_levels_that_the_first_rows_lack(self):
        """`tune` settles a learner on a subsample of a long table, and then trains it on all rows."""
        X, y = loans()
        dataset = read_dataset(X, y)
        feed = TableAdapter.of(boosting(), dataset.take(np.flatnonzero(X.kind != "van")))
        assert feed.table(dataset.features, None).kind.equals(X.kind)

    @pytest.mark.parametrize("make", [boosting, lightgbm, lambda: xgboost(enable_categorical=True)])
    def test_columns_that_are_empty_in_a_resample(self, make):
        (X, y), drawn = loans(), [np.arange(1, 150)]
        first = np.arange(150) == 0
        wide = X.assign(
            a=np.where(first, 1, np.nan), b=np.where(first, "x", None), c=pd.Categorical([None] * 150)
        )
        found, expected = (
            fb.fit_networks(frame, y, make(), resampling=drawn).predict_proba(frame) for frame in (wide, X)
        )
        assert found == pytest.approx(expected)

    def test_a_new_level_is_missing(self):
        X, y = loans()
        model = fb.fit(X, y, boosting())
        with pytest.warns(fb.exceptions.DataWarning, match="boat"):
            assert (
                model.predict_proba(X.assign(kind="boat")) == model.predict_proba(X.assign(kind=None))
            ).all()

    def test_names_that_lightgbm_refuses(self):
        X, y = loans()
        odd = X.set_axis(["kind: [a]", "size, m", "size; m"], axis=1)
        assert (
            fb.fit(odd, y, lightgbm()).predict_proba(odd) == fb.fit(X, y, lightgbm()).predict_proba(X)
        ).all()

    @pytest.mark.parametrize("model", [boosting(max_bins=3), BaggingClassifier(boosting(), 2)])
    def test_numbers_where_a_frame_would_fail(self, model):
        assert fb.fit(*loans(), model).estimators[0].n_features_in_ == 8

    def test_contributions_add_up(self):
        X, y = loans()
        model = fb.fit(X, y, boosting(), positive="good")
        p = model.predict_proba(X[:3])[:, 1]
        assert model.contributions(X[:3]).sum(axis=1) + model.baseline == pytest.approx(np.log(p / (1 - p)))


class Complaining(Numbering):
    """It has no `n_iter_`, and fails to converge if it is given the row that is marked."""

    def fit(self, X, y):
        self.converged_ = X[0, 0] != 0
        return super().fit(X, y)


CUT_SHORT = LogisticRegression(max_iter=1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
class TestConvergence:
    @pytest.mark.parametrize(
        ("model", "status"),
        [
            (CUT_SHORT, "max_iter"),
            (make_pipeline(StandardScaler(), CUT_SHORT), "max_iter"),
            (GridSearchCV(CUT_SHORT, {}, cv=2), "max_iter"),
            (CalibratedClassifierCV(CUT_SHORT, cv=2), "max_iter"),
            (NetworkClassifier(trainer=fb.trainers.LBFGS(2)), "max_iter"),
            (GridSearchCV(CUT_SHORT, {"max_iter": [1, 500]}, cv=2, refit=lambda results: 1), "converged"),
            (make_pipeline(StandardScaler(), LogisticRegression()), "converged"),
            (SVC(), "converged"),
            (boosting(), "converged"),
        ],
    )
    def test_statuses(self, model, status):
        assert fb.assess(*table(60), model, "error", resampling=KFold(2)).status == {status: 3}

    @pytest.mark.parametrize("n_threads", [1, 3])
    def test_each_fit_has_its_own(self, n_threads):
        X, y = table(60)
        X[0, 0] = 0
        fits = fb.fit_networks(X, y, Complaining(), resampling=KFold(2, 8), n_threads=n_threads)
        assert fits.converged.tolist() == fits.held_out[:, 0].tolist()
