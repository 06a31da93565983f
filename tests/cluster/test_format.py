"""A stored checkpoint of format version 1, whole and damaged. Never write it anew: it stands for users' files."""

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
from fastboot._parallel.execution import Execution
from fastboot._storage import description as _description
from fastboot._storage.batch_files import BatchName, checksum
from fastboot._storage.store import MANIFEST
from fastboot.exceptions import FastbootWarning
from tests.cluster.jobs import Powers

STORED = Path(__file__).parent / "checkpoint_v1"
FILES = sorted(path.name for path in STORED.iterdir())
BATCHES = [name for name in FILES if name != MANIFEST]
JOBS = (Powers(10, 2), Powers(6, 3))


@contextmanager
def copy():
    """Give a copy of the stored checkpoint, and pretend to be the release that wrote it."""
    numerics = {"numerics.fastboot_version": "0.1.0", "numerics.numpy_draws": "1e082e6aba4a409105444dc4"}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(_description, "numerics", return_value=numerics),
    ):
        yield Path(shutil.copytree(STORED, Path(folder, "work")))


def resume(directory):
    results = Execution(1, checkpoint=fb.Checkpoint(directory, key="powers")).run(*JOBS)
    for job, arrays in zip(JOBS, results, strict=True):
        numbers = np.arange(job.n_resamples)
        assert arrays.keys() == {"powers", "pairs"}
        np.testing.assert_array_equal(arrays["powers"], numbers**job.power)
        np.testing.assert_array_equal(arrays["pairs"], np.outer(numbers, [0.25, -0.25]))


def resume_or_refuse(directory):
    """The answer is right, or the error is about the checkpoint."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FastbootWarning)
        try:
            return resume(directory)
        except ValueError as error:
            refusal = error
    assert type(refusal) is ValueError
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


def test_version_1_is_read():
    with copy() as directory, mock.patch.object(Powers, "__call__", side_effect=AssertionError("recomputed")):
        resume(directory)


def test_a_later_version_is_refused():
    with copy() as directory:
        manifest = json.loads((directory / MANIFEST).read_text())
        (directory / MANIFEST).write_text(json.dumps(manifest | {"version": 2}))
        with pytest.raises(ValueError, match="format version 2"):
            resume(directory)


def test_batches_without_their_manifest_are_refused():
    with copy() as directory:
        (directory / MANIFEST).unlink()
        with pytest.raises(ValueError, match=f"no {MANIFEST}"):
            resume(directory)


def test_a_batch_from_another_run_is_refused(tmp_path):
    Execution(checkpoint=fb.Checkpoint(tmp_path, key="powers")).run(Powers(10, 5))
    with copy() as directory:
        shutil.copy(next(tmp_path.glob("*.npz")), directory)
        with pytest.raises(ValueError, match="from another run"):
            resume(directory)


def test_a_pickle_in_a_batch_is_never_loaded():
    with copy() as directory, mock.patch("pickle.load") as load:
        with np.load(directory / BATCHES[0]) as file:
            arrays = dict(file)
        rewrite(
            directory / BATCHES[0],
            archive(arrays | {"result.powers": arrays["result.powers"].astype(object)}),
        )
        with pytest.warns(FastbootWarning) as caught:
            resume(directory)
    assert "damaged batch" in str(caught[0].message)
    load.assert_not_called()


@settings(max_examples=150)
@given(st.sampled_from(FILES), st.booleans(), st.data())
def test_damaged_bytes_give_the_right_answer_or_a_clear_error(name, renamed, data):
    content = (STORED / name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    length = data.draw(st.sampled_from([0, 1, 4, 50, len(content)]))
    damaged = content[:start] + data.draw(st.binary(max_size=4)) + content[start + length :]
    with copy() as directory:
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
def test_a_manifest_with_a_wrong_entry_gives_a_clear_error(value, removed, data):
    manifest = json.loads((STORED / MANIFEST).read_text())
    entries = data.draw(st.sampled_from([manifest, manifest["description"]]))
    name = data.draw(st.sampled_from(sorted(entries)))
    entries[name] = value
    if removed:
        del entries[name]
    with copy() as directory:
        (directory / MANIFEST).write_text(json.dumps(manifest))
        resume_or_refuse(directory)


@settings(max_examples=80)
@given(st.sampled_from(BATCHES), st.data())
def test_a_batch_with_a_wrong_array_gives_the_right_answer_or_a_clear_error(name, data):
    with np.load(STORED / name) as file:
        arrays = dict(file)
    key = data.draw(st.sampled_from(sorted(arrays)))
    old = arrays.pop(key)
    wrong = [None, np.array(-1), np.array("text"), np.zeros(0, np.int64), old.ravel()[1:], old[..., None]]
    if (new := data.draw(st.sampled_from([*wrong, old.astype(str)]))) is not None:
        arrays[key] = new
    with copy() as directory:
        rewrite(directory / name, archive(arrays))
        resume_or_refuse(directory)
