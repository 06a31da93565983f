import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot.resampling import Bootstrap
from tests.simulated import table

X, Y = table(60)


def probabilities(X, y=Y):
    return fb.fit(X, y).predict_proba(X)


def changed(array, where, value):
    array = array.astype(type(value) if isinstance(value, float) else object)
    array[where] = value
    return array


def test_any_layout_or_number_type_gives_the_same_bits():
    whole = np.round(X)
    frozen = whole.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + whole.tobytes(), offset=1).reshape(whole.shape)
    forms = [
        np.asfortranarray(whole),
        np.repeat(whole, 2, axis=1)[:, ::2],
        whole[::-1].copy()[::-1],
        frozen,
        unaligned,
    ]
    forms += [whole.astype(kind) for kind in (np.int16, np.float32, ">f8", object)]
    for form in [*forms, whole.tolist(), pd.DataFrame(whole)]:
        np.testing.assert_array_equal(probabilities(form), probabilities(whole))


@pytest.mark.parametrize(
    "labels",
    [
        Y.astype(bool),
        Y * 2.0 - 1,
        Y[:, None],
        [str(v) for v in Y],
        pd.Series(Y, dtype="Int64"),
        pd.Categorical(Y),
    ],
)
def test_any_label_type_gives_the_same_bits(labels):
    np.testing.assert_array_equal(probabilities(X, labels), probabilities(X))


def mixed_frame():
    return pd.DataFrame(
        {
            "size": changed(X[:, 0], slice(5), np.nan),
            "count": np.round(X[:, 1]).astype(int),
            "flag": X[:, 2] > X[:, 2].mean(),
            "colour": changed(np.array(["red", "green", "blue"])[np.arange(60) % 3], slice(3, 9), None),
        }
    )


def test_nullable_types_are_the_same_as_plain_ones():
    plain = mixed_frame()
    nullable = plain.astype({"size": "Float64", "count": "Int64", "flag": "boolean", "colour": "string"})
    np.testing.assert_array_equal(probabilities(nullable), probabilities(plain))
    np.testing.assert_array_equal(probabilities(plain.astype({"colour": "category"})), probabilities(plain))
    np.testing.assert_array_equal(probabilities(plain.to_numpy()), probabilities(plain))


def test_a_level_never_seen_and_a_new_gap_get_finite_predictions():
    model = fb.fit(mixed_frame(), Y)
    assert model.input_names == [
        *("size", "size is missing", "count", "flag"),
        *("colour=blue", "colour=green", "colour=red", "colour is missing"),
    ]
    assert np.isfinite(model.predict_proba(mixed_frame().assign(colour="violet", count=np.nan))).all()


def test_frames_are_matched_by_column_name():
    frame = mixed_frame()
    odd = frame.set_axis([10, 10, 3, 7] * 15)
    model = fb.fit(odd, Y)
    np.testing.assert_array_equal(
        model.predict_proba(odd.iloc[:, ::-1].assign(extra=1)), probabilities(frame)
    )
    with pytest.raises(ValueError, match=r"lacks columns .* 'size', 'flag'"):
        model.predict(frame[["count", "colour"]])
    with pytest.raises(ValueError, match="'count' of X was numeric in training, but holds 'many'"):
        model.predict(frame.assign(count="many"))


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (Y, "classification"),
        (np.arange(60) % 7, "classification"),
        (np.arange(60) % 25, "regression"),
        (X[:, 0], "regression"),
    ],
)
def test_the_task_is_inferred_and_stated(y, task):
    assert fb.fit(X, y).task == task


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X[:0], "y": Y[:0]}, "X is empty"),
        ({"X": X[:, :0]}, "X is empty"),
        ({"X": X[:, 0]}, "X must be 2-dimensional"),
        ({"X": [[1, 2], [3]], "y": [0, 1]}, "X has rows of different lengths"),
        ({"X": changed(X, (4, 2), np.inf)}, "column 2 of X is infinite in row 4"),
        ({"X": changed(X, (4, 2), 1e200)}, "too large"),
        ({"X": X + 0j}, "Complex"),
        ({"X": pd.DataFrame({"span": pd.interval_range(0, 60)})}, "column 'span' of X holds Interval"),
        ({"X": np.broadcast_to(0.0, (10**9, 2))}, "1,000,000,000 rows; the limit"),
        ({"X": np.broadcast_to(0.0, (60, 10**6))}, "1,000,000 columns; the limit"),
        ({"y": Y[1:]}, "y has 59 values, but there are 60 rows"),
        ({"y": np.zeros(60)}, "only one class"),
        ({"y": np.eye(60)}, "y must have one value per row"),
        ({"y": changed(Y, 7, np.nan)}, r"y is missing \(NaN\) in row 7"),
        ({"y": pd.Series(changed(Y.astype(str), 7, None), dtype="string")}, "y is missing in row 7"),
        ({"y": changed(Y, 7, "yes")}, "only numbers or only text"),
        ({"y": np.char.add("class ", Y.astype(str)), "task": "regression"}, "y must hold numbers"),
        ({"task": "ranking"}, "task must be one of"),
        ({"positive": "sick"}, "positive names 'sick', which is not a class; the classes are 0, 1"),
        ({"costs": {1: -2}}, r"costs\[1\] must be at least 0"),
        ({"costs": [1, 5]}, "2 x 2 matrix"),
        ({"y": X[:, 0], "costs": {1: 2}}, "task is regression"),
        ({"sample_weight": -np.ones(60)}, "sample_weight must not be negative"),
        ({"n_threads": 0}, "n_threads must be at least 1"),
        ({"rng": "seed"}, "rng must be a whole number"),
        ({"resampling": "bootstrap"}, "resampling must be"),
        ({"resampling": Bootstrap(2**31 - 1)}, "GB of memory"),
        ({"learner": "network"}, "learner must be a Learner"),
        ({"learner": fb.Learner(fb.Network((5000, 5000)))}, "weights; the limit"),
        ({"learner": fb.Learner(proportions={1: 1.0})}, "no share for the class 0"),
        ({"learner": fb.Learner(size=61)}, "only 60 rows"),
        ({"learner": fb.Learner(proportions={1: 0.5}), "y": X[:, 0]}, "proportions needs classes"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fb.fit_networks(**{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fb.Network(hidden=(0,)), "hidden must be at least 1"),
        (lambda: fb.Network(hidden="8"), "hidden must be"),
        (lambda: fb.Network(activation="sigmoid"), "activation must be one of"),
        (lambda: fb.Network(decay=np.nan), "decay must be finite"),
        (lambda: fb.trainers.Backprop(momentum=1), "momentum must be below 1"),
        (lambda: fb.trainers.Backprop(batch_size=0), "batch_size must be at least 1"),
        (lambda: fb.trainers.ConjugateGradient(max_iter=2**40), "max_iter must be at most"),
        (lambda: fb.Learner(trainer=fb.trainers.LBFGS), "trainer must be a trainer"),
        (lambda: fb.Learner(decision=1.5), "decision must be at most 1"),
    ],
)
def test_bad_settings_name_their_cause(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
