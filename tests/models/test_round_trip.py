import os
import stat

import numpy as np
import pytest

import fastboot as fb
from tests.models.cases import KINDS, model_of, table


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_are_the_same_bit_for_bit(kind, tmp_path):
    model, (X, _) = model_of(kind), table(200, seed=1)
    model.save(tmp_path / "model.npz")
    loaded = fb.load(tmp_path / "model.npz")
    for name in ("task", "positive", "threshold", "columns", "seed"):
        assert getattr(loaded, name) == getattr(model, name)
    assert [part.input_names for _, part in loaded.members] == [part.input_names for _, part in model.members]
    methods = ["predict", "decision_function"]
    if kind == "scores":
        with pytest.raises(ValueError, match="not probabilities"):
            loaded.predict_proba(X)
    elif len(model.classes):
        methods.append("predict_proba")
    for method in methods:
        np.testing.assert_array_equal(
            getattr(loaded, method)(X[X.columns[::-1]]), getattr(model, method)(X), strict=True
        )
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model.npz").read_bytes()


@pytest.mark.parametrize(
    "labels",
    [
        [False, True],
        [-1, 2**62],
        np.uint8([3, 200]),
        np.float32([0.1, 2]),
        ["悪い", "良い"],
        ["01", "1"],
        [b"a", b"b"],
    ],
    ids=str,
)
def test_labels_keep_their_type(labels, tmp_path):
    X = np.arange(20.0)[:, None]
    model = fb.fit(X, np.repeat(labels, 10))
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(fb.load(tmp_path / "m").predict(X), model.predict(X), strict=True)


def test_a_model_of_estimators_is_refused(tmp_path):
    linear = pytest.importorskip("sklearn.linear_model")
    with pytest.raises(ValueError, match="scikit-learn estimators cannot be saved"):
        fb.fit(*table(), linear.Ridge()).save(tmp_path / "m.npz")
    assert not os.listdir(tmp_path)


def test_a_full_disk_harms_no_earlier_file(tmp_path):
    resource = pytest.importorskip("resource")
    path, larger = tmp_path / "m.npz", model_of("average")
    model_of("two").save(path)
    earlier = path.read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier), limits[1]))
    try:
        with pytest.raises(OSError, match=r"m\.npz"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == earlier
    assert os.listdir(tmp_path) == ["m.npz"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_saving_again_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "m.npz", tmp_path / "current"
    model_of("two").save(target)
    target.chmod(0o640)
    link.symlink_to(target)
    model_of("regression").save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert fb.load(target).task == "regression"


def test_bad_paths_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.{1,2}m\.npz"):
        model_of("two").save(tmp_path / "absent" / "m.npz")
    with pytest.raises(FileNotFoundError):
        fb.load(tmp_path / "m.npz")
    with pytest.raises(TypeError, match="path must be"):
        fb.load(0)
