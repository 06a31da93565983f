"""Public tables, against the counts that their sources publish."""

import pandas as pd
import pytest

from fastboot.tables import read_inputs, read_table
from tests.real_tables import table_path

WINE = {3: 10, 4: 53, 5: 681, 6: 638, 7: 199, 8: 18}


@pytest.mark.parametrize(
    ("name", "target", "shape", "n_categorical", "n_missing", "classes"),
    [
        ("raw/auto-mpg.data", "mpg", (398, 7), 0, 6, None),
        ("raw/biopsy.csv", "class", (699, 9), 0, 16, {"benign": 458, "malignant": 241}),
        ("raw/breast-cancer-wisconsin.data", "last", (699, 9), 0, 16, {2: 458, 4: 241}),
        ("raw/breast-cancer.csv", 10, (286, 9), 8, 9, {"no-recurrence-events": 201, "recurrence-events": 85}),
        ("raw/credit.g.arff", "class", (1000, 20), 13, 0, {"bad": 300, "good": 700}),
        ("raw/winequality-red.csv", "quality", (1599, 11), 0, 0, WINE),
    ],
)
def test_file_as_found(name, target, shape, n_categorical, n_missing, classes):
    table = read_table(table_path(name), target=target)
    assert (table.X.shape, len(table.levels), table.classes) == (shape, n_categorical, classes)
    assert table.to_dict()["n_missing_cells"] == n_missing
    assert read_inputs(table_path(name), table.columns, table.levels).equals(table.X)


@pytest.mark.parametrize(
    "name",
    [
        "abalone",
        "breast_cancer_wisconsin",
        "german_credit",
        "glass",
        "haberman",
        "hormone",
        "mammography",
        "parkinsons",
    ],
)
def test_clean_file_against_pandas(name):
    path, groups = table_path(f"{name}.csv"), "subject" if name == "parkinsons" else None
    table = read_table(path, groups=groups)
    expected = pd.read_csv(path, keep_default_na=False, na_values=[""])
    assert table.y.tolist() == expected.pop(table.target).tolist()
    if groups:
        assert table.groups.tolist() == expected.pop(groups).tolist()
    pd.testing.assert_frame_equal(table.X.astype(object), expected.astype(object))
    assert table.warnings == ()
    assert (table.task == "regression") == (name in ("abalone", "hormone"))


@pytest.mark.parametrize(
    ("found", "clean"),
    [
        ("credit.g.arff", "german_credit.csv"),
        ("biopsy.csv", "breast_cancer_wisconsin.csv"),
        ("breast-cancer-wisconsin.data", "breast_cancer_wisconsin.csv"),
    ],
)
def test_same_cases_in_another_format(found, clean):
    X, expected = read_table(table_path(f"raw/{found}")).X, read_table(table_path(clean)).X
    assert X.set_axis(expected.columns, axis="columns").equals(expected)
