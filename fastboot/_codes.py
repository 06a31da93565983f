"""What Python and the kernels agree on: statuses, the purposes of random streams, and the stop flag."""

from concurrent.futures import CancelledError
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Status(IntEnum):
    """How a network's training ended. Checkpoints store the numbers."""

    CONVERGED, MAX_ITER, DIVERGED, NOT_FITTED, STOPPED_EARLY = range(5)


class Purpose(IntEnum):
    """With the seed and a resample's number, this addresses a stream of random numbers."""

    DRAWS, START, ORDER, BUDGET, NOISE, VALIDATION, SEARCH, THINNING, LABELLING = range(9)


StopFlag = NDArray[np.uint8]


def stop_flag() -> StopFlag:
    """Return a flag that kernels poll: once its one byte is set, they raise CancelledError."""
    return np.zeros(1, dtype=np.uint8)


def poll(flag: StopFlag | None) -> None:
    """Give up if asked to. A loop in Python that calls no kernel must call this."""
    if flag is not None and flag[0]:
        raise CancelledError
