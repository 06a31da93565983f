"""A run's settings as JSON, so that a checkpoint can tell which of its fits another run asks for."""

import dataclasses
import enum
import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MethodType
from typing import Any

import numpy as np

from fastboot._checks import is_estimator, plain
from fastboot._data import Features
from fastboot._text import shortened
from fastboot.exceptions import InputError
from fastboot.measures import BuiltinMeasure, CustomMeasure

# Paths, such as "network.decay", with values that JSON can hold. A setting that is None is left out.
Settings = dict[str, Any]
# For each job of a run, the settings that its parts share, and then those of each part.
Description = list[list[Settings]]

_LONGEST_LISTED_ARRAY = 16
_CELLS_PER_PIECE = 2**20
_WIDTH_SHOWN = 60
_DIFFERENCES_SHOWN = 4
# A setting such as the logarithm of a cost may differ in its last bit between processors.
_ROUNDING = 1e-14
# Settings that came after the first release are left out where they mean what it did, so that its fits are found.
_ADDED = {("Network", "inputs"): ("standard",)}
# It says that the settings of the coded table may differ between releases, though the user's table does not.
_RECODED, _OF_CODED_TABLE = "recoded", ("data.columns", "data.levels", "data.inputs")
_ANY_CODING = "any coding"
_OF_CUSTOM_MEASURE = "function", "sample_weight", "labels", "name", "direction", "target", "bounds", "needs"


def describe(jobs: Iterable[Sequence[Mapping[str, Any]]], key: str | None) -> Description:
    """Raise if the settings hold estimators, or a user's code while there is no `key` to stand for it."""
    flattener = _Flattener(key)

    def flat(given: Mapping[str, Any]) -> Settings:
        entries = (entry for name in given for entry in flattener.entries(name, given[name]))
        return {path: value for path, value in entries if value is not None}

    return [[flat({"key": key, **shared}), *map(flat, parts)] for shared, *parts in jobs]


def _scalar(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, enum.Enum):
        return value.name
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, int | str | None) else repr(value)


def _is_ours(code: Any) -> bool:
    """A lambda or an inner function is no one's: its name says nothing of what it captured."""
    return str(getattr(code, "__module__", "")).split(".")[0] == "fastboot" and "<" not in code.__qualname__


class _Flattener:
    """An object is known by the name of its class and the arguments that it was made with, which are public."""

    def __init__(self, key: str | None) -> None:
        self.key = key
        # Many jobs share one table. The array is kept beside its summary so that its id is not reused.
        self.hashed: dict[int, tuple[np.ndarray, str]] = {}

    def entries(self, path: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, int | float | str | bytes | range | np.generic | enum.Enum | None):
            yield path, _scalar(value)
        elif isinstance(value, BuiltinMeasure):
            yield path, value.name
        elif isinstance(value, np.ndarray):
            yield path, self._array(value)
        elif isinstance(value, Features):
            yield path, self._inputs(value)
        elif isinstance(value, set | frozenset):
            yield from self.entries(path, sorted(value, key=repr))
        elif isinstance(value, Mapping):
            yield f"{path}.keys", [repr(plain(name)) for name in value]
            for name, item in value.items():
                yield from self.entries(f"{path}[{plain(name)!r}]", item)
        elif not isinstance(value, tuple | list):
            yield from self._object(path, value)
        elif all(isinstance(item, int | float | str | np.generic | None) for item in value):
            yield path, [_scalar(item) for item in value]
        else:
            yield f"{path}.length", len(value)
            for i, item in enumerate(value):
                yield from self.entries(f"{path}[{i}]", item)

    def _array(self, array: np.ndarray) -> Any:
        if array.size <= _LONGEST_LISTED_ARRAY:
            return [_scalar(cell) for cell in array.ravel()]
        cells = np.array(repr(array.tolist())) if array.dtype.hasobject else array
        return self._hashed(array, array.shape, [cells])

    def _inputs(self, features: Features) -> Any:
        """As `_array` of the standard inputs, which may not fit in memory all at once."""
        coding, values = features.coding, features.values
        # No release before has read a pooled column, whose dummies could take hours to hash.
        if coding is None or any(code.pooled for code in coding.columns):
            return self._array(values)
        if len(values) * coding.n_inputs <= _LONGEST_LISTED_ARRAY:
            return self._array(features.inputs)
        step = 1 + _CELLS_PER_PIECE // coding.n_inputs
        pieces = (coding.expand(values[start : start + step]) for start in range(0, len(values), step))
        return self._hashed(values, (len(values), coding.n_inputs), pieces)

    def _hashed(self, array: np.ndarray, shape: tuple[int, ...], pieces: Iterable[np.ndarray]) -> str:
        if id(array) not in self.hashed:
            digest = hashlib.sha256()
            for piece in pieces:
                digest.update(piece.ravel().view(np.uint8).data)
            size = " x ".join(map(str, shape))
            self.hashed[id(array)] = array, f"{size} {array.dtype.name} with hash {digest.hexdigest()[:24]}"
        return self.hashed[id(array)][1]

    def _object(self, path: str, value: Any) -> Iterator[tuple[str, Any]]:
        if is_estimator(value):
            raise InputError(
                f"checkpoint cannot be used with the scikit-learn estimator {type(value).__name__}, which could "
                "be stored only as a pickle; leave the checkpoint out, or use a Learner"
            )
        code = value if hasattr(value, "__qualname__") else type(value)
        if self.key is None and not _is_ours(code):
            raise InputError(
                f"checkpoint cannot tell whether your own {code.__qualname__} has changed between runs; give "
                "Checkpoint(directory, key='v1'), and change the key whenever that code changes"
            )
        yield path, code.__qualname__
        if isinstance(value, MethodType):
            yield from self.entries(f"{path}.self", value.__self__)
        elif code is not value and dataclasses.is_dataclass(value):
            names = [field.name for field in dataclasses.fields(value)]
            for name in _OF_CUSTOM_MEASURE if isinstance(value, CustomMeasure) else names:
                if _ADDED.get((code.__qualname__, name), ()) != (setting := getattr(value, name),):
                    yield from self.entries(f"{path}.{name}", setting)


def _same(stored: Any, new: Any) -> bool:
    if isinstance(stored, list) and isinstance(new, list):
        return len(stored) == len(new) and all(map(_same, stored, new))
    if isinstance(stored, float) and isinstance(new, float):
        return math.isclose(stored, new, rel_tol=_ROUNDING)
    return bool(stored == new)


def _same_fits(stored: Settings, new: Settings) -> bool:
    """Whether they give each resample the same fit, which does not depend on how many others there are."""
    names = (stored.keys() | new.keys()) - {"n_resamples", _RECODED}
    return all(_same(stored.get(name), new.get(name)) for name in names)


def same_parts(stored: list[Settings], new: list[Settings]) -> list[tuple[int, int]]:
    """The pairs (part of the `new` job, part of the `stored` one) that have the same fits.

    Under a key, parts that look alike may differ in their code, as two lambdas do. Only their order tells them
    apart, so they are paired only if there are as many as before.
    """
    pairs = []
    for i, part in enumerate(new[1:] if _same_fits(stored[0], new[0]) else ()):
        before, now = (
            [k for k, other in enumerate(job[1:]) if _same_fits(other, part)] for job in (stored, new)
        )
        if len(before) == len(now):
            pairs.append((i, before[now.index(i)]))
        elif before and "key" not in new[0]:
            pairs.append((i, before[0]))
    return pairs


def holds_all(whole: Description, some: Description) -> bool:
    """Whether each part of `some` is in `whole`, however many resamples each has."""
    return all(len({i for other in whole for i, _ in same_parts(other, job)}) == len(job) - 1 for job in some)


def data_and_seed(description: Description) -> Description:
    """The settings that no release chooses: the data, the seed and the user's key."""
    shared = description[0][0]
    settled = {name: shared[name] for name in shared if name.startswith(("data.", "seed", "key"))}
    return [[settled | ({_ANY_CODING: True} if _RECODED in shared else {})]]


def _by_key(description: Description) -> Iterator[tuple[tuple[int, int, str], Any]]:
    """Each setting, under the key (job, part, path)."""
    yield (0, 0, "the number of learners or mixes"), sum(len(job) - 1 for job in description)
    for j, job in enumerate(description):
        yield from (
            ((j, i, name), part[name]) for i, part in enumerate(job) for name in part if name != _RECODED
        )


def difference(stored: Description, new: Description) -> str | None:
    """Say how two runs differ, or return None if they are the same."""
    there, here = dict(_by_key(stored)), dict(_by_key(new))
    changed = [key for key in here | there if not _same(there.get(key), here.get(key))]
    if (0, 0, _ANY_CODING) in here | there:
        changed = [key for key in changed if not key[2].startswith((*_OF_CODED_TABLE, _ANY_CODING))]
    lines: dict[str, str] = {}
    # An entry that only one has mostly follows from a change of class or of length, which says more.
    for at in [key for key in changed if key in there and key in here] or changed:
        was, now = (shortened(repr(run.get(at)), _WIDTH_SHOWN) for run in (there, here))
        if at[2].startswith("data.levels"):  # An earlier release named even those that one row holds.
            was, now = "one list", "another"
        # Another table differs in everything, and the first of that says enough.
        lines.setdefault(
            "data." if at[2].startswith("data.") else at[2], f"{at[2]} is {was} there and {now} here"
        )
    kinds = sorted({"data" if name.startswith("data.") else "settings" for name in lines})
    shown = list(lines.values())[:_DIFFERENCES_SHOWN]
    if len(lines) > _DIFFERENCES_SHOWN:
        shown.append("and more")
    return f"other {' and '.join(kinds)}: {'; '.join(shown)}" if lines else None
