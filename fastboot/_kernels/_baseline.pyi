# Every variant has this interface. Shapes are in the docstrings of src_c/.

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Doubles: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int32]
_Flag: TypeAlias = NDArray[np.uint8]

N_LANES: int

class Activation(IntEnum):
    TANH = ...
    LOGISTIC = ...
    RELU = ...

class Strata:
    n_units: int
    n_draws: int
    def __init__(
        self, members: _Integers, sizes: _Integers, draws: _Integers, n_units: int, replace: bool
    ) -> None: ...
    def indices(self, seed: int, purpose: int, first: int, out: _Integers) -> None: ...
    def counts(self, seed: int, purpose: int, first: int, out: _Integers) -> None: ...

class Inputs:
    n_inputs: int
    n_knots: int
    def __init__(self, columns: _Integers) -> None: ...

class Network:
    n_inputs: int
    n_outputs: int
    n_weights: int
    def __init__(
        self, sizes: Sequence[int], activation: int, inputs: Inputs | None = None, in_order: bool = False
    ) -> None: ...

def find_copies(inputs: _Doubles, targets: _Doubles, out: _Integers) -> None: ...

class Link(IntEnum):
    IDENTITY = ...
    LOG = ...
    HAZARD = ...

class Sample:
    n_inputs: int
    n_knots: int
    n_classes: int
    n_rows: int
    total: float
    dispersion: float
    def __init__(
        self,
        table: _Doubles,
        targets: _Doubles,
        weights: _Doubles,
        copies: _Integers,
        n_classes: int,
        stop: _Flag,
        inputs: Inputs | None = None,
        order: _Integers | None = None,
        link: Link = ...,
    ) -> None: ...
    def load(
        self,
        counts: _Integers,
        factors: _Doubles,
        center: _Doubles,
        scale: _Doubles,
        knots: _Doubles | None = None,
        basis: _Integers | None = None,
    ) -> None: ...
    def read(self, rows: _Integers, targets: _Floats, weights: _Floats) -> None: ...

class Objective:
    needs_all_rows: bool
    def __init__(self, sample: Sample) -> None: ...

class CrossEntropy(Objective): ...
class SquaredError(Objective): ...

class Callback(Objective):
    def __init__(self, sample: Sample, function: Callable[[_Floats], tuple[float, ArrayLike]]) -> None: ...

class FigureOfMerit(Objective):
    def __init__(self, sample: Sample, steepness: float, margin: float) -> None: ...

class CostSensitiveError(Objective):
    def __init__(self, sample: Sample, costs: _Doubles, squared: bool) -> None: ...

class AbsoluteError(Objective):
    def __init__(self, sample: Sample, width: float) -> None: ...

class Deviance(Objective):
    def __init__(self, sample: Sample, power: float) -> None: ...

class Hazard(Objective):
    def __init__(self, sample: Sample, widths: _Floats, basis: _Floats, levels: _Floats) -> None: ...

class TableMeasure(IntEnum):
    COST = ...
    RECALL = ...
    SPECIFICITY = ...
    PRECISION = ...
    FBETA = ...
    GMEAN = ...
    MCC = ...

class RankMeasure(IntEnum):
    AREA = ...
    AVERAGE_PRECISION = ...
    BREAK_EVEN = ...
    LIFT = ...

class SmoothPart(Objective): ...

class MeanLoss(SmoothPart):
    def __init__(self, sample: Sample, entropy: bool, factor: float) -> None: ...

class SoftConfusion(SmoothPart):
    def __init__(
        self,
        sample: Sample,
        measure: int,
        temperature: float,
        judged: _Integers,
        costs: _Doubles,
        beta: float,
    ) -> None: ...

class SmoothRanking(SmoothPart):
    def __init__(
        self, sample: Sample, measure: int, temperature: float, judged: _Integers, share: float
    ) -> None: ...

class SmoothFunction(Objective):
    def __init__(
        self, sample: Sample, parts: Sequence[SmoothPart], gains: _Doubles, limits: _Doubles
    ) -> None: ...

def population_losses(problem: Problem, population: _Floats, out: _Doubles) -> None: ...

class Problem:
    network: Network
    objective: Objective
    sample: Sample
    decay: float
    n_lanes: int
    def __init__(
        self,
        network: Network,
        objective: Objective,
        decay: float,
        signs: _Floats | None = None,
        interleaved: bool = False,
    ) -> None: ...
    def set_mask(self, mask: _Floats) -> None: ...
    def loss(self, weights: _Floats, gradient: _Floats) -> float: ...
    def outputs(self, population: _Floats, out: _Floats) -> None: ...

class Trainer:
    def __init__(
        self, problem: Problem, max_iter: int, tol: float, must_fit: bool, max_restarts: int, *settings: float
    ) -> None: ...

class Spec:
    results: tuple[NDArray[Any], ...]
    def __init__(
        self,
        trainer: Trainer,
        numbers: NDArray[np.int64],
        counts: _Integers,
        factors: _Doubles,
        masks: _Floats,
        origin: Spec | None,
        starts: _Floats | None,
        bias_shifts: _Floats | None,
        bases: _Integers | None = None,
    ) -> None: ...

def train(
    specs: Sequence[Spec], seed: int, monitor: Callable[[_Floats], bool] | None, interval: int
) -> None: ...

class Descent:
    def __init__(
        self,
        problem: Problem,
        columns: _Integers,
        learning_rate: float,
        batch_size: int,
        dropout: float,
        gain_rate: float,
        ramp_rate: float,
    ) -> None: ...
    @property
    def state_size(self) -> int: ...
    def save_in(self, numbers: NDArray[np.int64], states: NDArray[np.uint8]) -> None: ...

class AdamW(Trainer):
    def __init__(
        self, problem: Problem, max_iter: int, tol: float, must_fit: bool, max_restarts: int, descent: Descent
    ) -> None: ...

class Backprop(Trainer): ...
class ConjugateGradient(Trainer): ...
class LBFGS(Trainer): ...

class NoiseTrainer(Trainer):
    def estimated_loss(self, weights: _Floats, seed: int, number: int, gradient: _Floats) -> float: ...

class NodeNoise(NoiseTrainer): ...
class WeightNoise(NoiseTrainer): ...

def stream_normals(seed: int, number: int, out: _Floats) -> None: ...
def curvatures(network: Network, sample: Sample, weights: _Floats, out: _Floats) -> None: ...

class Scorer:
    def __init__(
        self,
        network: Network,
        weights: _Floats,
        center: _Doubles,
        scale: _Doubles,
        table: _Doubles,
        stop: _Flag,
        knots: _Doubles | None = None,
    ) -> None: ...
    def outputs(self, counts: _Integers, out: _Floats) -> None: ...

class RowScorer:
    def __init__(self, scorer: Scorer) -> None: ...
    def outputs(self, table: _Doubles, out: _Floats) -> None: ...

_TreeArrays: TypeAlias = tuple[NDArray[Any], ...]

class Trees:
    def __init__(self, arrays: _TreeArrays) -> None: ...

class TreeScorer(Trees):
    def outputs(self, table: _Doubles, counts: _Integers, out: _Doubles, stop: _Flag) -> None: ...
    def children(self) -> _Integers: ...

class TreeWalker(Trees): ...

class TreeRowScorer:
    def __init__(self, fits: Sequence[_TreeArrays]) -> None: ...
    def outputs(self, table: _Doubles, out: _Doubles) -> None: ...

class BinnedRows:
    def __init__(
        self,
        sample: Sample,
        order: _Integers,
        inputs: _Integers,
        n_level_bins: int,
        responses: _Doubles | None = None,
    ) -> None: ...

class Grower:
    def __init__(
        self,
        binned: BinnedRows,
        signs: NDArray[np.int8],
        n_wanted: int,
        most_bins: int,
        n_halvings: int,
        noise: float,
    ) -> None: ...

class Booster:
    def __init__(
        self,
        objective: Objective,
        grower: Grower,
        ridge: float,
        least_hessian: float,
        row_fraction: float,
        aims: _Floats | None = None,
        spreads: _Floats | None = None,
    ) -> None: ...
    def train(
        self,
        seed: int,
        number: int,
        weights: _Doubles,
        center: float,
        scale: float,
        rates: _Doubles,
        arrays: _TreeArrays,
        state: NDArray[np.uint8] | None = None,
        n_grown: int = 0,
    ) -> None: ...
    @property
    def state_size(self) -> int: ...

def elementary(name: str, values: _Floats) -> None: ...
def stream_words(seed: int, purpose: int, number: int, limit: int, out: NDArray[np.uint32]) -> None: ...
def peak_loop(n_rounds: int, factor: float) -> tuple[int, float]: ...
