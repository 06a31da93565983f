from typing import Any

import numpy as np
from numpy.typing import NDArray

def rank_summary(
    name: str,
    share: float,
    scores: NDArray[np.floating[Any]],
    is_positive: NDArray[np.uint8],
    weights: NDArray[np.float64],
) -> NDArray[np.float64]: ...
def cumulative_weights(
    scores: NDArray[np.floating[Any]], is_positive: NDArray[np.uint8], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint32], NDArray[np.intp]]: ...
def confusion_tables(
    y: NDArray[np.int32], decisions: NDArray[np.int32], weights: NDArray[np.float64], n_classes: int
) -> NDArray[np.float64]: ...
def weighted_means(values: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]: ...
def calibration_lines(
    logits: NDArray[np.float64],
    is_positive: NDArray[np.uint8],
    weights: NDArray[np.float64],
    fits_slope: bool,
) -> NDArray[np.float64]: ...

class CensoredRows:
    def __init__(
        self,
        order: NDArray[np.int32],
        times: NDArray[np.float64],
        kinds: NDArray[np.int32],
        strata: NDArray[np.int32],
        n_ended: int,
    ) -> None: ...
    def inverse_probabilities(
        self, weights: NDArray[np.float64], cuts: NDArray[np.int32]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def concordance(
        self, ranks: NDArray[np.int32], weights: NDArray[np.float64], is_uno: bool
    ) -> NDArray[np.float64]: ...
    def cox_slopes(
        self, predictors: NDArray[np.float64], weights: NDArray[np.float64]
    ) -> NDArray[np.float64]: ...
