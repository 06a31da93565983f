"""A stored checkpoint of each format version, damaged."""

import io
import json
import shutil
import tempfile
import warnings
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastboot as fb
from fastboot._checkpoints.batch_files import BatchName, checksum
from fastboot._checkpoints.manifest import MANIFEST
from fastboot.exceptions import FastbootWarning, InputError
from tests.cluster import stored

pytestmark = [
    pytest.mark.parametrize("release", stored.RELEASES),
    pytest.mark.filterwarnings("ignore:this result joins"),
]


def original(release):
    return stored.FOLDER / release / "bootstrap"


def batches(release):
    return sorted(path.name for path in original(release).glob("*.npz"))


@contextmanager
def copy(release):
    with tempfile.TemporaryDirectory() as folder:
        yield Path(shutil.copytree(original(release), Path(folder, "work")))


def resume(directory):
    _, numbers = stored.CALLS["bootstrap"](checkpoint=fb.Checkpoint(directory, key=stored.KEY), n_threads=1)
    # Fits that are redone may be so on another instruction set.
    np.testing.assert_allclose(numbers[:6], stored.numbers("0.1.0", "bootstrap")[:6], rtol=1e-3)


def resume_or_refuse(directory):
    """The answer is right, or the error is about the checkpoint."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FastbootWarning)
        try:
            return resume(directory)
        except ValueError as error:
            refusal = error
    assert type(refusal) is InputError
    assert "checkpoint" in str(refusal)
    return None


def rewrite(path, content):
    """Replace a batch, under a name with the right checksum, as a faulty writer would."""
    path.unlink()
    path.with_name(str(BatchName.parse(path.name)._replace(checksum=checksum(content)))).write_bytes(content)


def archive(arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def test_a_later_version_is_refused(release):
    with copy(release) as directory:
        manifest = json.loads((directory / MANIFEST).read_text())
        (directory / MANIFEST).write_text(json.dumps(manifest | {"version": 3}))
        with pytest.raises(ValueError, match="format version 3"):
            resume(directory)


def test_batches_without_their_manifest_are_refused(release):
    with copy(release) as directory:
        (directory / MANIFEST).unlink()
        with pytest.raises(ValueError, match=f"no {MANIFEST}"):
            resume(directory)


def test_a_batch_from_another_run_is_refused(release, tmp_path):
    stored.CALLS["bootstrap"](checkpoint=tmp_path, rng=1)
    with copy(release) as directory:
        shutil.copy(next(tmp_path.glob("*.npz")), directory)
        with pytest.raises(ValueError, match="from another run"):
            resume(directory)


def test_a_pickle_in_a_batch_is_never_loaded(release):
    with copy(release) as directory, mock.patch("pickle.load") as load:
        with np.load(directory / batches(release)[0]) as file:
            arrays = dict(file)
        rewrite(
            directory / batches(release)[0],
            archive(arrays | {"result.0.loss": arrays["result.0.loss"].astype(object)}),
        )
        with pytest.warns(FastbootWarning) as caught:
            resume(directory)
    assert any("damaged batch" in str(one.message) for one in caught)
    load.assert_not_called()


@settings(max_examples=150)
@given(st.booleans(), st.data())
def test_damaged_bytes_give_the_right_answer_or_a_clear_error(release, renamed, data):
    name = data.draw(st.sampled_from([MANIFEST, *batches(release)]))
    content = (original(release) / name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    length = data.draw(st.sampled_from([0, 1, 4, 50, len(content)]))
    damaged = content[:start] + data.draw(st.binary(max_size=4)) + content[start + length :]
    with copy(release) as directory:
        if renamed and name != MANIFEST:
            rewrite(directory / name, damaged)
        else:
            (directory / name).write_bytes(damaged)
        resume_or_refuse(directory)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=80)
@given(JSON, st.booleans(), st.data())
def test_a_manifest_with_a_wrong_entry_gives_a_clear_error(release, value, removed, data):
    manifest = json.loads((original(release) / MANIFEST).read_text())
    entries = data.draw(
        st.sampled_from([manifest, manifest["description"], *manifest["description"].get("jobs", [[]])[0]])
    )
    name = data.draw(st.sampled_from(sorted(entries)))
    entries[name] = value
    if removed:
        del entries[name]
    with copy(release) as directory:
        (directory / MANIFEST).write_text(json.dumps(manifest))
        resume_or_refuse(directory)


@settings(max_examples=80)
@given(st.data())
def test_a_batch_with_a_wrong_array_gives_the_right_answer_or_a_clear_error(release, data):
    name = data.draw(st.sampled_from(batches(release)))
    with np.load(original(release) / name) as file:
        arrays = dict(file)
    key = data.draw(st.sampled_from(sorted(arrays)))
    old = arrays.pop(key)
    wrong = [None, np.array(-1), np.array("text"), np.zeros(0, np.int64), old.ravel()[1:], old[..., None]]
    if (new := data.draw(st.sampled_from([*wrong, old.astype(str)]))) is not None:
        arrays[key] = new
    with copy(release) as directory:
        rewrite(directory / name, archive(arrays))
        resume_or_refuse(directory)
