"""The array types that recur, each named once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
# How often each row was drawn, as the kernels take it.
Counts = NDArray[np.int32]
# Positions in another array.
Places = NDArray[np.intp]
Flags = NDArray[np.bool_]
# Results by name, each with a row for each resample.
Arrays = dict[str, NDArray[Any]]
