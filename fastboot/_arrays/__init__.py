"""Array types and limits, and arguments with one value for each row."""

from fastboot._arrays.limits import (
    MAX_CLASSES,
    MAX_COLUMNS,
    MAX_INPUTS,
    MAX_LAYERS,
    MAX_ROWS,
    MAX_VALUE,
    MAX_WEIGHTS,
)
from fastboot._arrays.types import Array, Counts, Doubles, Flags, Indices, Integers, Stacked, Weights
from fastboot._arrays.vectors import (
    VectorLike,
    as_array,
    as_vector,
    check_values,
    group_numbers,
    is_missing,
    is_number,
    row_weights,
    without_unit,
)
