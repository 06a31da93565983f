"""A file that is not a sound model gives a ValueError that names it, and never a wrong answer."""

import functools
import io
import json
import pickle
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy

import fastboot as fb
from tests.memory import peak_bytes
from tests.models.cases import model_of, table

X = table(20, seed=1)[0]
kinds = st.sampled_from(["two", "costs", "regression", "curves", "blend", "trees"])
many = settings(max_examples=150)


@functools.cache
def saved(kind):
    with tempfile.TemporaryDirectory() as folder:
        model_of(kind).save(Path(folder, "m"))
        return Path(folder, "m").read_bytes()


def arrays_of(kind):
    return dict(np.load(io.BytesIO(saved(kind))))


def archive(arrays, save=np.savez):
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()


def with_member(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as new, zipfile.ZipFile(io.BytesIO(saved("two"))) as old:
        for member in old.namelist():
            new.writestr(member, content if member == f"{name}.npy" else old.read(member))
    return file.getvalue()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "given.npz"

    def load_bytes(content):
        path.write_bytes(content)
        return fb.load(path)

    return load_bytes


def model_or_none(load, content):
    try:
        return load(content)
    except ValueError as error:
        message = str(error)
    assert "given.npz is " in message
    return None


def assert_refused_or_usable(load, arrays):
    if (model := model_or_none(load, archive(arrays))) is None:
        return
    # A sound file may still describe other columns, or weights so large that they overflow.
    with warnings.catch_warnings(action="ignore"):
        try:
            assert len(model.predict(X)) == len(X)
            return
        except ValueError as error:
            message = str(error)
    assert "X" in message


@many
@given(kinds, st.data())
def test_changed_bytes_are_refused_or_change_nothing(load, kind, data):
    content = bytearray(saved(kind))
    # The archive's directory, at the end, has no checksum, so half of the changes go there.
    places = st.integers(0, len(content) - 1) | st.integers(len(content) - 800, len(content) - 1)
    for place in data.draw(st.lists(places, min_size=1, max_size=3)):
        content[place : place + data.draw(st.sampled_from([1, 1, 1, 0, 4]))] = [
            data.draw(st.integers(0, 255))
        ]
    if model := model_or_none(load, content):
        np.testing.assert_array_equal(model.decision_function(X), model_of(kind).decision_function(X))


@given(kinds, st.floats(0, 1, exclude_max=True))
def test_a_file_cut_short_is_refused(load, kind, share):
    assert model_or_none(load, saved(kind)[: int(share * len(saved(kind)))]) is None


@many
@given(kinds, st.data())
def test_any_array_in_the_place_of_another(load, kind, data):
    arrays = arrays_of(kind)
    name = data.draw(st.sampled_from(sorted(arrays)))
    dtypes = st.just(arrays[name].dtype) | st_numpy.scalar_dtypes()
    shapes = st.just(arrays[name].shape) | st_numpy.array_shapes(min_dims=0, min_side=0)
    assert_refused_or_usable(load, arrays | {name: data.draw(st_numpy.arrays(dtypes, shapes))})


@many
@given(kinds, st.data())
def test_any_value_in_the_description(load, kind, data):
    arrays = arrays_of(kind)
    description = json.loads(arrays["description"].tobytes())
    fields = data.draw(
        st.sampled_from(
            [description, description["columns"][2], *description["members"], *description["summaries"][:1]]
        )
    )
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab", max_size=2)
    values = scalars | st.lists(scalars | st.lists(scalars, max_size=1), max_size=3) | st.just({})
    fields[data.draw(st.sampled_from(sorted(fields)))] = data.draw(values)
    assert_refused_or_usable(
        load, arrays | {"description": np.frombuffer(json.dumps(description).encode(), "u1")}
    )


@pytest.mark.parametrize("kind", ["two", "costs", "regression", "curves", "blend", "trees"])
def test_each_array_is_needed_and_must_hold_no_nan(load, kind):
    arrays = arrays_of(kind)
    for name, array in arrays.items():
        with pytest.raises(ValueError, match=f"lacks '{name}'"):
            load(archive({other: arrays[other] for other in arrays if other != name}))
        if array.dtype.kind == "f":
            with pytest.raises(ValueError, match=f"'{name}' holds a value"):
                load(archive(arrays | {name: np.full_like(array, np.nan)}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": np.array(4), "novelty": np.zeros(1)}, "version 4, from a newer fastboot.*pip install"),
        ({"format": np.array("fastboot-checkpoint")}, "not a fastboot model"),
        ({"classes": np.array([0, 20, 10])}, "in order"),
        ({"classes": np.array([0, 10, 20], dtype=object)}, "holds object"),
        ({"costs": -np.ones((3, 3))}, "costs are not valid"),
        ({"weights_3": np.zeros(1)}, "do not belong: 'weights_3'"),
        ({"description": np.frombuffer(b"[" * 100_000, "u1")}, "not JSON"),
    ],
)
def test_faults_are_named(load, change, message):
    with pytest.raises(ValueError, match=message):
        load(archive(arrays_of("costs") | change))


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", pickle.dumps({}), archive({"x": np.ones(3)})], ids=len
)
def test_files_of_other_kinds(load, content):
    with pytest.raises(ValueError, match="not a fastboot model"):
        load(content)


def test_no_header_makes_it_allocate(load):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**4, 10**4)}
    )
    packed = archive(arrays_of("two") | {"center": np.zeros((10**5, 9))}, np.savez_compressed)
    contents = {"that it declares": with_member("center", header.getvalue()), "compressed": packed}

    def refuse():
        for message, content in contents.items():
            with pytest.raises(ValueError, match=message):
                load(content)

    assert peak_bytes(refuse) < 10**6


def test_the_other_byte_order_and_fortran_order_are_read(load):
    swapped = {
        name: array.astype(array.dtype.newbyteorder(), order="F")
        for name, array in arrays_of("costs").items()
    }
    np.testing.assert_array_equal(
        load(archive(swapped)).decision_function(X), model_of("costs").decision_function(X)
    )
