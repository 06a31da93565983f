"""A pipeline gets numbers as screening read them, unless it codes them itself."""

import numpy as np
import pandas as pd
import pytest

import fastboot as fb

pytest.importorskip("sklearn")
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

pytestmark = pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
RNG = np.random.default_rng(0)
TRUE = pd.DataFrame({"age": RNG.integers(20, 60, 400).astype(float), "fee": RNG.uniform(1, 9, 400).round(2)})
Y = TRUE.age / 10 + TRUE.fee + RNG.normal(size=400)
CLEAN = TRUE.assign(age=TRUE.age.mask(np.arange(400) % 8 == 0))
X = pd.DataFrame({"age": CLEAN.age.fillna(-999), "fee": CLEAN.fee.map("${}".format)})


def assert_predicts_as(pipeline, twin, table, rows=X):
    model, expected = fb.fit(rows, Y, pipeline, n_threads=1), twin.fit(table, Y).predict(table)
    np.testing.assert_allclose(model.predict(rows), expected, atol=1e-5)
    np.testing.assert_allclose(
        model.predict(dict(zip(X.columns, X.iloc[0], strict=True))), expected[0], atol=1e-5
    )


@pytest.mark.parametrize(
    "steps",
    [
        [SimpleImputer(strategy="median"), LinearRegression()],
        [StandardScaler(), HistGradientBoostingRegressor(max_iter=3)],
        [
            make_column_transformer(
                (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
                (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
            ),
            LinearRegression(),
        ],
    ],
)
def test_codes_are_missing_and_text_is_numbers(steps):
    assert_predicts_as(make_pipeline(*steps), make_pipeline(*steps), CLEAN)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_one_that_takes_no_missing_cell_gets_the_mean(library):
    rows = pytest.importorskip(library).DataFrame(X.to_dict("list"))
    first = make_column_transformer((SimpleImputer(), ["fee"]), remainder=StandardScaler())
    assert_predicts_as(
        make_pipeline(first, LinearRegression()), LinearRegression(), CLEAN.fillna(CLEAN.mean()), rows
    )


@pytest.mark.parametrize(
    "age",
    [OneHotEncoder(), SimpleImputer(missing_values=-999), make_pipeline(SimpleImputer(), OneHotEncoder())],
)
def test_what_it_codes_itself_is_left_alone(age):
    fee = FunctionTransformer(lambda cells: cells.map(lambda cell: float(cell[1:])))
    first = make_column_transformer((age, ["age"]), (fee, ["fee"]), sparse_threshold=0)
    assert_predicts_as(make_pipeline(first, LinearRegression()), make_pipeline(first, LinearRegression()), X)


@pytest.mark.parametrize("column", ["id", 2])
def test_it_may_drop_an_identifier_itself(column):
    pipeline = make_pipeline(
        make_column_transformer(("drop", [column]), remainder="passthrough"), LinearRegression()
    )
    rows = TRUE.assign(id=[f"P{row}" for row in range(400)])
    expected = LinearRegression().fit(TRUE, Y).predict(TRUE)
    np.testing.assert_allclose(fb.fit(rows, Y, pipeline).predict(rows), expected, atol=1e-5)
