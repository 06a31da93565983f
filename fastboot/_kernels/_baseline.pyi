# Every variant has this interface. Shapes are in the docstrings of src_c/.

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Doubles: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int32]
_Flag: TypeAlias = NDArray[np.uint8]

N_LANES: int

class Purpose(IntEnum):
    DRAWS = ...
    START = ...
    ORDER = ...
    BUDGET = ...
    NOISE = ...
    VALIDATION = ...
    SEARCH = ...

class Activation(IntEnum):
    TANH = ...
    LOGISTIC = ...
    RELU = ...

class Status(IntEnum):
    CONVERGED = ...
    MAX_ITER = ...
    DIVERGED = ...
    NOT_FITTED = ...
    STOPPED_EARLY = ...
    RUNNING = ...

class Strata:
    n_units: int
    n_draws: int
    def __init__(
        self, members: _Integers, sizes: _Integers, draws: _Integers, n_units: int, replace: bool
    ) -> None: ...
    def indices(self, seed: int, purpose: int, first: int, out: _Integers) -> None: ...
    def counts(self, seed: int, purpose: int, first: int, out: _Integers) -> None: ...

class Network:
    n_inputs: int
    n_outputs: int
    n_weights: int
    def __init__(self, sizes: Sequence[int], activation: int) -> None: ...

def find_copies(inputs: _Doubles, targets: _Doubles, out: _Integers) -> None: ...

class Sample:
    n_inputs: int
    n_classes: int
    n_rows: int
    total: float
    def __init__(
        self,
        table: _Doubles,
        targets: _Doubles,
        weights: _Doubles,
        copies: _Integers,
        n_classes: int,
        stop: _Flag,
    ) -> None: ...
    def load(self, counts: _Integers, center: _Doubles, scale: _Doubles) -> None: ...
    def set_mix(self, factors: _Doubles) -> None: ...
    def read(self, rows: _Integers, targets: _Floats, weights: _Floats) -> None: ...

class Objective:
    needs_all_rows: bool
    def __init__(self, sample: Sample) -> None: ...

class CrossEntropy(Objective): ...
class SquaredError(Objective): ...

class Callback(Objective):
    def __init__(self, sample: Sample, function: Callable[[_Floats], tuple[float, ArrayLike]]) -> None: ...

class Problem:
    network: Network
    objective: Objective
    sample: Sample
    decay: float
    def __init__(self, network: Network, objective: Objective, decay: float) -> None: ...
    def set_mask(self, mask: _Floats) -> None: ...
    def loss(self, weights: _Floats, gradient: _Floats) -> float: ...
    def outputs(self, population: _Floats, out: _Floats) -> None: ...

class Trainer:
    def __init__(
        self, problem: Problem, max_iter: int, tol: float, must_fit: bool, max_restarts: int
    ) -> None: ...
    def train(
        self,
        weights: _Floats,
        warm: bool,
        seed: int,
        number: int,
        monitor: Callable[[_Floats], bool] | None,
        interval: int,
    ) -> tuple[int, int, float]: ...
    def train_batch(
        self,
        counts: _Integers,
        factors: _Doubles,
        seed: int,
        first: int,
        weights: _Floats,
        center: _Doubles,
        scale: _Doubles,
        status: NDArray[np.int8],
        n_iter: _Integers,
        loss: _Doubles,
    ) -> None: ...

class Backprop(Trainer):
    def __init__(
        self,
        problem: Problem,
        max_iter: int,
        tol: float,
        must_fit: bool,
        max_restarts: int,
        learning_rate: float,
        momentum: float,
        batch_size: int,
    ) -> None: ...

class ConjugateGradient(Trainer): ...
class LBFGS(Trainer): ...

def decide(outputs: _Floats, shifts: _Doubles, costs: _Doubles | None, out: _Integers) -> None: ...

class Scorer:
    def __init__(
        self,
        network: Network,
        weights: _Floats,
        center: _Doubles,
        scale: _Doubles,
        table: _Doubles,
        stop: _Flag,
    ) -> None: ...
    def outputs(self, counts: _Integers, out: _Floats) -> None: ...
    def confusion(
        self, counts: _Integers, targets: _Integers, shifts: _Doubles, costs: _Doubles | None, out: _Doubles
    ) -> None: ...

def elementary(name: str, values: _Floats) -> None: ...
def stream_words(seed: int, purpose: int, number: int, limit: int, out: NDArray[np.uint32]) -> None: ...
def peak_loop(n_rounds: int, factor: float) -> tuple[int, float]: ...
