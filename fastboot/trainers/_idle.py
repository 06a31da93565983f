"""A trainer's settings that were changed from their defaults, and yet can have no effect."""

from collections.abc import Iterator

from fastboot.network import Network
from fastboot.objectives import Objective
from fastboot.trainers._early_stopping import EarlyStopping
from fastboot.trainers._genetic import Genetic
from fastboot.trainers._trainer import Trainer
from fastboot.trainers._validation import ValidatedTrainer


def _is_set(settings: object, name: str) -> bool:
    """A 0 asks for nothing, and so is obeyed."""
    return getattr(settings, name, 0) not in (0, getattr(type(settings), name, 0))


def idle_settings(trainer: Trainer, network: Network, objective: Objective) -> Iterator[str]:
    """Say of each, and of those of any trainer inside, why it does nothing."""
    for name, needed in (("max_restarts", "must_fit"), ("cooling", "temperature")):
        if _is_set(trainer, name) and not getattr(trainer, needed):
            yield f"{name} has no effect without {needed}"
    if _is_set(trainer, "ramp_rate") and network.inputs != "curves":
        yield "ramp_rate has no effect unless the network has inputs='curves'"
    if isinstance(trainer, Genetic):
        if trainer.warm_start is not None:
            yield from idle_settings(trainer.warm_start, network, objective)
        elif objective._measure is not None and _is_set(network, "decay"):
            yield "decay has no effect on a genetic search for a measure, unless it has a warm_start"
    if isinstance(trainer, ValidatedTrainer):
        yield from idle_settings(trainer._inner(objective), network, objective)
    if isinstance(trainer, EarlyStopping):
        inner = trainer._inner(objective)
        if _is_set(trainer, "check_every") and trainer.check_every > getattr(inner, "max_iter", float("inf")):
            yield f"check_every is {trainer.check_every}, which is beyond max_iter, so training never stops early"
        if _is_set(trainer, "patience") and not trainer._uses_patience(objective):
            yield "EarlyStopping's patience has no effect on this objective, whose training is watched to its end"
