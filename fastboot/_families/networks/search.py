"""The settings of networks that `tune` searches: the weight decay under L-BFGS, and the steps under AdamW."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fastboot._data import Dataset
from fastboot._families.networks.family import NetworkFamily
from fastboot._families.search_path import Directions, SearchPath, doubling_steps
from fastboot.network import Network
from fastboot.trainers import LBFGS, AdamW

# Averaging hides what further iterations would gain, so the tolerance is looser than a single fit's.
PLAIN_TRAINER = LBFGS(tol=3e-5)
_TRAINER_IN_A_BLEND = LBFGS(max_iter=120, tol=1e-4)

_DECAYS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FIRST_DECAYS = (0.3, 1.0, 3.0)
# Weak decays take the most iterations, and suit the sharp tables on which deep networks do the work.
_FIRST_DECAYS_IN_A_BLEND = (1.0, 3.0, 10.0)
SMALL_SIZES = ((4,), (16,))

# AdamW trains for at most so many steps or, on a long table, about so many epochs.
_MOST_STEPS, _MOST_EPOCHS = 2048, 16
# From so many rows on, its batches are so many times as large.
_BATCH_MULTIPLIERS = {0: 1, 10_000: 2, 20_000: 4}
_ADDITIVE = Network((), decay=0.5, inputs="curves"), AdamW(0.02, dropout=0.0, ramp_rate=0.5)
# They differ on purpose, as a blend gains most from members that err in different places.
_DEEP = (
    (Network((64, 32), "relu", 0.2, inputs="curves"), AdamW(0.008, dropout=0.03)),
    (Network((64,), "relu", 1.5, inputs="curves"), AdamW(0.01, dropout=0.08, ramp_rate=0.25)),
    (Network((32,), "tanh", 0.3, inputs="curves"), AdamW(0.01, dropout=0.0, ramp_rate=0.2)),
)


def linear_paths(dataset: Dataset, monotone: Directions) -> list[SearchPath]:
    return [_by_decay(dataset, Network((), inputs="robust", monotone=monotone))]


def small_paths(dataset: Dataset, monotone: Directions) -> list[SearchPath]:
    return [_by_decay(dataset, Network(size, inputs="robust", monotone=monotone)) for size in SMALL_SIZES]


def additive_paths(dataset: Dataset, monotone: Directions) -> list[SearchPath]:
    return [_by_steps("additive", dataset, monotone, *_ADDITIVE)]


def deep_paths(dataset: Dataset, monotone: Directions) -> list[SearchPath]:
    return [_by_steps("deep", dataset, monotone, network, trainer) for network, trainer in _DEEP]


def plain_paths(
    dataset: Dataset, monotone: Directions, sizes: Iterable[Any], decay: float | None
) -> list[SearchPath]:
    """For one plain network: the linear model and each of the hidden `sizes`, at each decay or at a fixed one."""
    values, first = (_DECAYS, _FIRST_DECAYS) if decay is None else ((float(decay),), (float(decay),))
    networks = dict.fromkeys(Network(size, monotone=monotone) for size in ((), *sizes))
    return [
        replace(_by_decay(dataset, network, PLAIN_TRAINER), values=values, first=first)
        for network in networks
    ]


def _by_decay(dataset: Dataset, network: Network, trainer: LBFGS = _TRAINER_IN_A_BLEND) -> SearchPath:
    def family_at(decay: float) -> NetworkFamily:
        return NetworkFamily.of(replace(network, decay=decay), "auto", trainer, dataset)

    return SearchPath("small" if network.hidden else "linear", _DECAYS, _FIRST_DECAYS_IN_A_BLEND, family_at)


def _by_steps(
    name: str, dataset: Dataset, monotone: Directions, network: Network, trainer: AdamW
) -> SearchPath:
    # The noise of small batches and the decay keep a short table from being overfitted, and hold a long one back.
    multiplier = max(times for n_rows, times in _BATCH_MULTIPLIERS.items() if dataset.n_rows >= n_rows)
    batch_size, learning_rate = trainer.batch_size * multiplier, trainer.learning_rate / multiplier**0.5
    network = replace(network, decay=network.decay / multiplier**0.5, monotone=monotone)

    def family_at(n_steps: int) -> NetworkFamily:
        adamw = replace(trainer, batch_size=batch_size, learning_rate=learning_rate, max_iter=n_steps)
        return NetworkFamily.of(network, "auto", adamw, dataset)

    # The steps of one pass through the rows, rounded up to a power of 2.
    epoch = 2 ** (dataset.n_rows // batch_size).bit_length()
    most = max(_MOST_STEPS, _MOST_EPOCHS * epoch)
    return doubling_steps(name, max(16, epoch // 8), max(256, 2 * epoch), most, family_at)
