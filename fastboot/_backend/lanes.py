"""When to train a network in each lane of a vector, and not one network across them all."""

from typing import Any

from fastboot import _kernels
from fastboot._data import Dataset
from fastboot.network import Layout, Network
from fastboot.objectives import Objective

# The limits are where bench/test_lanes.py finds that the gain ends: one network then fills its vectors well, or the
# lanes' rows and weights leave the cache.
_MOST_VECTORS_OF_ROWS, _MOST_CELLS, _MOST_WEIGHTS = 32, 5000, 400
# A small batch leaves most of a vector empty however long the table is, so these limits only bound the memory.
_MOST_CELLS_IN_BATCHES, _MOST_WEIGHTS_IN_BATCHES = 2**18, 5000


def n_lanes(network: Network, objective: Objective, trainer: Any, dataset: Dataset) -> int:
    """How many such networks are trained side by side.

    The two ways round differently, so the choice must never depend on how many networks there are to train.
    Only standard inputs qualify, as a blend trains the others on a few folds at a time.
    """
    if getattr(trainer, "_loop", None) not in ("lbfgs", "conjugate_gradient", "backprop"):
        return 1
    if network.inputs != "standard" or objective._needs_all_rows(dataset.outcome):
        return 1
    lanes, n_weights = _kernels.active.N_LANES, Layout.of(network, dataset).n_weights
    cells = dataset.n_rows * dataset.n_inputs
    if trainer.batch_size is not None and trainer.batch_size < lanes:
        is_small = cells <= _MOST_CELLS_IN_BATCHES and n_weights <= _MOST_WEIGHTS_IN_BATCHES
    else:
        is_short = dataset.n_rows <= _MOST_VECTORS_OF_ROWS * lanes
        is_small = is_short and cells <= _MOST_CELLS and n_weights <= _MOST_WEIGHTS
    return lanes if is_small else 1
