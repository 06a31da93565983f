import csv
import hashlib
import io

import numpy as np
import pandas as pd
import pytest

from fastboot.tables import example_table, write_csv


def written(frame):
    file = io.StringIO()
    write_csv(frame, file)
    return file.getvalue()


def test_example_is_mixed_unbalanced_and_labelled_as_simulated():
    table = example_table()
    assert (table.target, list(table.classes), table.X.shape) == ("outcome", ["default", "repaid"], (2000, 9))
    assert table.levels["guarantor"] == ["False", "True"]
    assert list(table.X.columns[table.X.isna().any()]) == ["income", "housing"]
    assert "simulated" in str(table)


def test_example_is_the_same_everywhere():
    table = example_table()
    content = written(table.X.assign(y=table.y, p=table.true_probability))
    assert hashlib.sha256(content.encode()).hexdigest()[:16] == "75b884d3946bd7c4"
    assert not example_table(rng=1).X.equals(table.X)


def test_true_probabilities_are_calibrated():
    table = example_table(100_000, rng=3)
    assert table.true_probability.mean() == pytest.approx(0.1, abs=0.005)
    for rows in np.array_split(np.argsort(table.true_probability), 10):
        p = table.true_probability[rows]
        # Four standard errors of a sum of independent draws.
        assert abs((table.y[rows] == "default").sum() - p.sum()) < 4 * np.sqrt(p @ (1 - p))


def test_formulas_stay_text_and_numbers_stay_numbers():
    formulas, plain = (
        ["=1+1", "@x", "-2+3", "+cmd", " =A1", "\t=A1"],
        ["-1", "-1.5e3", "+", "a=b", 'a,"b"', "x"],
    )
    frame = pd.DataFrame({"=name": formulas, "-3": pd.Categorical(plain), "p": -0.25})
    header, *rows = csv.reader(io.StringIO(written(frame)))
    assert header == ["'=name", "-3", "p"]
    assert rows == [["'" + formula, word, "-0.25"] for formula, word in zip(formulas, plain, strict=True)]
    assert frame["=name"].tolist() == formulas
