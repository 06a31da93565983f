"""Describe a run by its jobs' fields, so that a checkpoint can tell whether it belongs to that run."""

from __future__ import annotations

import dataclasses
import enum
import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from types import MethodType
from typing import Any

import numpy as np

from fastboot._checks import is_estimator, plain
from fastboot._data import Features
from fastboot._version import __version__

# Paths, such as "jobs[0].recipes[0].network.decay", with values that JSON can hold.
Description = dict[str, Any]

_LONGEST_LISTED_ARRAY = 16
_DIFFERENCES_SHOWN = 4
# A setting such as the logarithm of a cost may differ in its last bit between processors.
_ROUNDING = 1e-14


def numerics() -> Description:
    """What besides the jobs decides results. NumPy, which some trainers draw from, may change its streams."""
    generator = np.random.default_rng(0)
    draws = [generator.integers(99, size=4), generator.permutation(9), generator.normal(size=4).round(6)]
    return {"numerics.fastboot_version": __version__, "numerics.numpy_draws": _hash(np.concatenate(draws))}


def describe(jobs: Sequence[object], key: str | None) -> Description:
    """Raise if the jobs hold estimators, or a user's code while there is no `key` to stand for it."""
    return {**numerics(), "key": key, **dict(_Walk(key).entries("jobs", jobs))}


def _hash(array: np.ndarray) -> str:
    cells = np.array(repr(array.tolist())) if array.dtype.hasobject else array
    return hashlib.sha256(cells.ravel().view(np.uint8).data).hexdigest()[:24]


def _scalar(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, enum.Enum):
        return value.name
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, int | str | None) else repr(value)


def _is_ours(code: Any) -> bool:
    """A lambda or an inner function is no one's: its name says nothing of what it captured."""
    return str(getattr(code, "__module__", "")).split(".")[0] == "fastboot" and "<" not in code.__qualname__


class _Walk:
    def __init__(self, key: str | None) -> None:
        self.key = key
        # Many jobs share one table. The array is kept beside its summary so that its id is not reused.
        self.hashed: dict[int, tuple[np.ndarray, str]] = {}

    def entries(self, path: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, int | float | str | bytes | range | np.generic | enum.Enum | None):
            yield path, _scalar(value)
        elif isinstance(value, np.ndarray):
            yield path, self._array(value)
        elif isinstance(value, set | frozenset):
            yield from self.entries(path, sorted(value, key=repr))
        elif isinstance(value, Mapping):
            yield f"{path}.keys", [repr(plain(name)) for name in value]
            for name, item in value.items():
                yield from self.entries(f"{path}[{plain(name)!r}]", item)
        elif isinstance(value, tuple | list):
            if all(isinstance(item, int | float | str | np.generic | None) for item in value):
                yield path, [_scalar(item) for item in value]
            else:
                yield f"{path}.length", len(value)
                for i, item in enumerate(value):
                    yield from self.entries(f"{path}[{i}]", item)
        else:
            yield from self._object(path, value)

    def _array(self, array: np.ndarray) -> Any:
        if array.size <= _LONGEST_LISTED_ARRAY:
            return [_scalar(cell) for cell in array.ravel()]
        if id(array) not in self.hashed:
            shape = " x ".join(map(str, array.shape))
            self.hashed[id(array)] = array, f"{shape} {array.dtype.name} with hash {_hash(array)}"
        return self.hashed[id(array)][1]

    def _object(self, path: str, value: Any) -> Iterator[tuple[str, Any]]:
        if is_estimator(value):
            raise ValueError(
                f"checkpoint cannot be used with the scikit-learn estimator {type(value).__name__}, which could "
                "be stored only as a pickle; leave the checkpoint out, or use a Learner"
            )
        code = value if hasattr(value, "__qualname__") else type(value)
        if self.key is None and not _is_ours(code):
            raise ValueError(
                f"checkpoint cannot tell whether your own {code.__qualname__} has changed between runs; give "
                "Checkpoint(directory, key='v1'), and change the key whenever that code changes"
            )
        yield path, code.__qualname__
        if isinstance(value, MethodType):
            yield from self.entries(f"{path}.self", value.__self__)
        for name in _field_names(value) if code is not value else ():
            yield from self.entries(f"{path}.{name}", getattr(value, name))


def _field_names(value: Any) -> list[str]:
    if isinstance(value, Features):
        # The table as the user gave it matters only to estimators.
        return ["inputs"]
    if dataclasses.is_dataclass(value):
        is_job = hasattr(value, "batch_limit")
        return [field.name for field in dataclasses.fields(value) if not (is_job and field.name == "label")]
    return sorted(getattr(value, "__dict__", ())) if _is_ours(type(value)) else []


def _same(stored: Any, new: Any) -> bool:
    if isinstance(stored, list) and isinstance(new, list):
        return len(stored) == len(new) and all(map(_same, stored, new))
    if isinstance(stored, float) and isinstance(new, float):
        return math.isclose(stored, new, rel_tol=_ROUNDING)
    return bool(stored == new)


def _kind(path: str) -> str:
    if path.startswith("numerics."):
        return "numerics"
    return "data" if ".dataset." in path and not path.endswith((".costs", ".positive")) else "settings"


def difference(stored: Description, new: Description) -> str | None:
    """Say how two runs differ, or return None if they are the same."""
    changed = [path for path in new if path in stored and not _same(stored[path], new[path])]
    # An entry that only one has mostly follows from a change of class or of length, which says more.
    changed = changed or sorted(new.keys() ^ stored.keys())
    if not changed:
        return None
    lines: dict[str, str] = {}
    for path in changed:
        there, here = (f"{entries[path]!r:.80}" if path in entries else "absent" for entries in (stored, new))
        parts = re.sub(r"^jobs\[\d+\]\.", "", path).split(".")[-2:]
        lines.setdefault(parts[-1], f"{'.'.join(parts)} is {there} there and {here} here")
    shown = list(lines.values())[:_DIFFERENCES_SHOWN] + ["..."] * (len(lines) > _DIFFERENCES_SHOWN)
    return f"other {' and '.join(sorted(set(map(_kind, changed))))}: {'; '.join(shown)}"
