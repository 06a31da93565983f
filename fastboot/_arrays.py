"""Arrays: their types, their limits, and the checking of arguments that have one value for each row."""

import dataclasses
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastboot._checks import listing, offers, plain
from fastboot.exceptions import InputError, InputTypeError

# Sizes past which input is refused. They are far above real use, and keep every index within 32 bits.
MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_INPUTS = 100_000
MAX_LAYERS = 32
MAX_WEIGHTS = 10_000_000
# Squares of larger values, summed over rows, would overflow float64 when a column is standardised.
MAX_VALUE = 1e140

Array = NDArray[Any]
Integers = NDArray[np.integer]
Doubles = NDArray[np.float64]
Weights = NDArray[np.float32]
# How often each row was drawn, as the kernels take it.
Counts = NDArray[np.int32]
# Positions in another array.
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
# One value for each row, such as y: an array, a list or a series of any library.
VectorLike = ArrayLike
# A value for each row, or the name of the column of X that has them.
VectorOrName = VectorLike | str


class Stacked:
    """A dataclass whose arrays, and those of its `Stacked` fields, have a row for each network or resample."""

    @property
    def arrays(self) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                found[name] = value
            elif isinstance(value, Stacked):
                found |= value.arrays
        return found

    def with_arrays(self, arrays: Mapping[str, Array]) -> Self:
        return self._mapped(lambda name, _: arrays[name])

    def _mapped(self, change: Callable[[str, Array], Array]) -> Self:
        fields: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                fields[name] = change(name, value)
            elif isinstance(value, Stacked):
                fields[name] = value._mapped(change)
        return dataclasses.replace(self, **fields)  # type: ignore[type-var]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of each in turn."""
        arrays = [part.arrays for part in parts]
        return parts[0].with_arrays(
            {name: np.concatenate([each[name] for each in arrays]) for name in arrays[0]}
        )

    def __getitem__(self, which: slice | list[int] | Array) -> Self:
        return self._mapped(lambda _, array: array[which])


def is_missing(value: Any) -> bool:
    # pandas' NA has no truth value, so it is known by its type's name, without importing pandas.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | np.bool_) or type(value).__name__ == "Decimal"


def as_array(name: str, values: Any) -> Array:
    """Return `values` as an array, without the two silent changes that `np.asarray` can make."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(values.mask, None, values.data)  # type: ignore[call-overload]
    # polars has these integers and NumPy does not.
    if type(getattr(values, "dtype", None)).__name__ in ("Int128", "UInt128"):
        values = values.to_list()
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    # A list that mixes text with numbers or NaN would have them all turned into text.
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        return np.array(values, dtype=object)
    return array


def as_vector(name: str, values: Any, n_rows: int | None = None) -> Array:
    """Return (n_rows,) values of one plain type, none of them missing."""
    if values is None:
        raise InputError(f"{name} is required, got None")
    if isinstance(values, str):
        raise InputError(f"{name} must have one value per row here, and cannot name a column, got {values!r}")
    array = as_array(name, values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must have one value per row, got shape {array.shape}")
    if n_rows is not None and len(array) != n_rows:
        raise InputError(f"{name} has {len(array)} values, but there are {n_rows} rows")
    if not 0 < len(array) <= MAX_ROWS:
        raise InputError(
            f"{name} has {len(array):,} rows; the limit is {MAX_ROWS:,}" if len(array) else f"{name} is empty"
        )
    if array.dtype.kind in "OT":
        array = _narrowed(name, array.tolist())
    if array.dtype.kind not in "biufUS":
        raise InputTypeError(f"{name} must hold numbers or text, got {array.dtype}")
    if array.dtype.kind == "f":
        check_values(name, array, allow_missing=False)
    return array.astype(str) if array.dtype.kind == "S" else array


def _narrowed(name: str, values: list[Any]) -> Array:
    try:
        distinct = set(values)
    except TypeError:
        raise InputTypeError(f"{name} must hold numbers or text, got {values[0]!r}") from None
    if any(map(is_missing, distinct)):
        row = next(row for row, value in enumerate(values) if is_missing(value))
        raise InputError(f"{name} is missing in row {row} (counting from 0)")
    if any(all(isinstance(value, kind) for value in distinct) for kind in (str, bytes)):
        return np.array(values)
    if all(map(is_number, distinct)):
        array = np.array(values)
        return array.astype(np.float64) if array.dtype == object else array
    kinds = sorted({type(value).__name__ for value in distinct})
    raise InputTypeError(f"{name} must hold only numbers or only text, got {listing(kinds)}")


def check_values(name: str, values: Array, *, allow_missing: bool) -> None:
    """Refuse infinite and absurdly large numbers, naming the first row that has one."""
    sizes = np.abs(values, dtype=np.float64)
    bad = sizes > MAX_VALUE if allow_missing else ~(sizes <= MAX_VALUE)
    if bad.any():
        row = int(bad.argmax())
        fault = f"too large ({values[row]:g})"
        if not np.isfinite(values[row]):
            fault = "missing (NaN)" if np.isnan(values[row]) else "infinite"
        raise InputError(f"{name} is {fault} in row {row} (counting from 0)")


def described(argument: str, values: Any) -> str:
    """What a message calls an `argument`: by its column, if it is a series with a name."""
    name = values.name if offers(values, "name") else None
    return f"column {name!r}" if isinstance(name, str) and name else argument


def not_negative(name: str, values: Doubles) -> Doubles:
    if len(rows := np.flatnonzero(values < 0)):
        raise InputError(f"{name} is negative ({values[rows[0]]:g}) in row {rows[0]} (counting from 0)")
    return values


def first_field(targets: Array) -> Array:
    """Of records, such as a time with its event. Other targets are returned as they are."""
    return targets if targets.dtype.names is None else targets[targets.dtype.names[0]]


def target_keys(targets: Array) -> Array:
    """A number for each target, which is equal where they are. A record is its first two fields."""
    if (names := targets.dtype.names) is None:
        return targets
    return np.unique(targets[names[0]] + 1j * targets[names[1]], return_inverse=True)[1]


def group_numbers(groups: Any, n_rows: int) -> NDArray[np.int32] | None:
    """Number the groups from 0, in sorted order."""
    if groups is None:
        return None
    names, numbers = np.unique(as_vector("groups", groups, n_rows), return_inverse=True)
    if len(names) < 2:
        raise InputError(f"groups must name at least two groups, got only {plain(names[0])!r}")
    return numbers.astype(np.int32)


def row_weights(sample_weight: Any, n_rows: int) -> Doubles:
    """Return (n_rows,) weights, as they were given."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = as_vector("sample_weight", sample_weight, n_rows)
    if weights.dtype.kind == "U":
        raise InputTypeError(f"sample_weight must hold numbers, got {plain(weights[0])!r}")
    if weights.min() < 0:
        raise InputError(f"sample_weight must not be negative, got {weights.min()} in row {weights.argmin()}")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    return np.ascontiguousarray(weights, dtype=np.float64)


def without_unit(weights: Doubles) -> Doubles:
    """Rescale weights so that their unit leaves no trace, since a weight decay is set against their total.

    Whole multiples of the least are frequencies, and a row of twice the least counts as two. Others get a mean of 1.
    """
    multiples = weights / weights[weights > 0].min()
    if multiples.max() <= MAX_ROWS and np.allclose(multiples, np.rint(multiples), rtol=0, atol=1e-6):
        return np.rint(multiples)
    return weights / weights[weights > 0].mean()


def weighted_quantiles(values: Doubles, weights: Doubles, levels: tuple[float, ...]) -> Doubles:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return values[order[np.searchsorted(running, running[-1] * np.array(levels))]]
