"""The kernels that train nothing: draws, copies, a file's records, and the measures' sorts and sums."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot import _kernels
from fastboot._kernels import _ranking as ranking
from fastboot._kernels import _records as records
from fastboot._kernels import available, instruction_set, variant

__all__ = ["available", "find_copies", "instruction_set", "ranking", "records", "strata", "variant"]


def strata(
    members: NDArray[np.int32], sizes: NDArray[np.int32], draws: NDArray[np.int32], replace: bool
) -> _kernels.active.Strata:
    return _kernels.active.Strata(members, sizes, draws, len(members), replace)


def find_copies(inputs: NDArray[np.float64], targets: NDArray[Any]) -> NDArray[np.int32]:
    """(n_rows,) the first row that has each row's inputs and target."""
    copies = np.empty(len(targets), dtype=np.int32)
    _kernels.active.find_copies(inputs, targets.astype(np.float64), copies)
    return copies
