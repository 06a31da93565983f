import numpy as np
from numpy.typing import NDArray

def cut(
    text: bytes,
    start: int,
    n_lines: int,
    separator: int,
    width: int,
    records: NDArray[np.uint8],
    lines: NDArray[np.int64],
) -> tuple[int, int, int, int]: ...
