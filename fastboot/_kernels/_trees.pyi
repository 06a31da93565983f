import numpy as np
from numpy.typing import NDArray

def add_leaves(
    splits: NDArray[np.int16],
    thresholds: NDArray[np.float64],
    left_levels: NDArray[np.int16],
    leaves: NDArray[np.float64],
    table: NDArray[np.float64],
    rows: NDArray[np.int32],
    out: NDArray[np.float64],
) -> None: ...
