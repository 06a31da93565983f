"""The families of model that `tune` blends, and the settings along which each is searched."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fastboot._checks import choice
from fastboot._families import Boosting, require_lightgbm
from fastboot._training import Recipe
from fastboot.exceptions import InputError, InputTypeError
from fastboot.network import Network
from fastboot.trainers import AdamW
from fastboot.tuning._question import Question

FAMILIES = ("linear", "additive", "small", "deep", "trees")
_AUTO = FAMILIES[:-1]

DECAYS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FIRST_DECAYS = (0.3, 1.0, 3.0)
# Weak decays take the most iterations, and suit the sharp tables on which deep networks do the work.
_FIRST_DECAYS_IN_A_BLEND = (1.0, 3.0, 10.0)
SMALL_SIZES = ((4,), (16,))
# A ladder ends at so many steps or, on a long table, at about so many sweeps through the rows.
_MOST_STEPS, _MOST_SWEEPS = 2048, 16
_LONG_TABLE = 10_000
_MOST_ROUNDS = 1024

_ADDITIVE = Network((), decay=0.5, inputs="curves"), AdamW(0.02, dropout=0.0, ramp_rate=0.5)
# They differ on purpose, as a blend gains most from members that err in different places.
_DEEP = (
    (Network((64, 32), "relu", 0.2, inputs="curves"), AdamW(0.008, dropout=0.03)),
    (Network((64,), "relu", 1.5, inputs="curves"), AdamW(0.01, dropout=0.08, ramp_rate=0.25)),
    (Network((32,), "tanh", 0.3, inputs="curves"), AdamW(0.01, dropout=0.0, ramp_rate=0.2)),
)


@dataclass(frozen=True, eq=False)
class SearchPath:
    """One kind of model along one setting: its decay or, if it `is_ladder`, how long it trains.

    A search begins with the `first` of the `settings`. A run to one rung of a ladder gives all the lower ones free.
    """

    family: str
    settings: tuple[float, ...]
    first: tuple[float, ...]
    recipe: Callable[[Any], Recipe]
    is_ladder: bool = False


def read_models(models: str | Iterable[str]) -> tuple[str, ...]:
    if not isinstance(models, Iterable):
        raise InputTypeError(
            f"models must be a name or a list of names, such as ['auto', 'trees'], got {models!r}"
        )
    names = [name.strip() for name in models.split(",")] if isinstance(models, str) else list(models)
    if not names:
        raise InputError(f"models is empty; give 'auto' or some of {', '.join(map(repr, FAMILIES))}")
    for name in names:
        choice("each of models", name, ("auto", *FAMILIES))
    if "trees" in names:
        require_lightgbm()
    return tuple(family for family in FAMILIES if family in names or ("auto" in names and family in _AUTO))


def is_auto(families: tuple[str, ...]) -> bool:
    return families == _AUTO


def decay_path(question: Question, shape: Network, decay: float | None = None) -> SearchPath:
    """A network that is trained to its optimum, at each decay or at a fixed one."""
    settings, first = (DECAYS, _FIRST_DECAYS) if decay is None else ((float(decay),),) * 2
    if question.is_blend:
        first = _FIRST_DECAYS_IN_A_BLEND
    family = "small" if shape.hidden else "linear"
    return SearchPath(
        family, settings, first, lambda value: question.plain_recipe(replace(shape, decay=value))
    )


def _ladder(
    family: str, lowest: int, first: int, highest: int, recipe: Callable[[int], Recipe]
) -> SearchPath:
    rungs = tuple(lowest << power for power in range((highest // lowest).bit_length()))
    return SearchPath(family, rungs, tuple(rung for rung in rungs if rung <= first), recipe, is_ladder=True)


def _for_rows(n_rows: int, network: Network, trainer: AdamW) -> tuple[Network, AdamW]:
    """The noise of small batches and the decay keep a short table from being overfitted, and hold a long one back."""
    calm = 1 << min((n_rows // _LONG_TABLE).bit_length(), 2)
    calmer = replace(
        trainer, batch_size=trainer.batch_size * calm, learning_rate=trainer.learning_rate / calm**0.5
    )
    return replace(network, decay=network.decay / calm**0.5), calmer


def paths_of(question: Question, family: str) -> list[SearchPath]:
    def by_steps(network: Network, trainer: AdamW, steps: int) -> Recipe:
        return question.recipe(network, trainer=replace(trainer, max_iter=steps))

    def by_rounds(n_rounds: int) -> Recipe:
        return question.tree_recipe(Boosting(n_rounds))

    if family in ("linear", "small"):
        sizes = SMALL_SIZES if family == "small" else ((),)
        return [decay_path(question, Network(size, inputs="robust")) for size in sizes]
    if family == "trees":
        return [_ladder(family, 16, 128, _MOST_ROUNDS, by_rounds)]
    n_rows = question.dataset.n_rows
    kinds = [_for_rows(n_rows, *kind) for kind in (_DEEP if family == "deep" else (_ADDITIVE,))]
    sweep = 1 << (n_rows // kinds[0][1].batch_size).bit_length()
    lowest, first, highest = max(16, sweep // 8), max(256, 2 * sweep), max(_MOST_STEPS, _MOST_SWEEPS * sweep)
    return [_ladder(family, lowest, first, highest, partial(by_steps, *kind)) for kind in kinds]
