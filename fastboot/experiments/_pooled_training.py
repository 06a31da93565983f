"""The fits that many repeats of `tune` ask for, trained together: one job has the folds of all that want a recipe."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Counts, Doubles, Indices
from fastboot._backend import Resamples
from fastboot._codes import StopFlag
from fastboot._data import Dataset
from fastboot._inference import grouped
from fastboot._parallel import Execution, Span, batches
from fastboot._training import Fitted, Mix, Recipe, Training, apply_mixes
from fastboot.resampling import Plan
from fastboot.tuning import CrossValidation

# The kernels address a fit's random numbers by 32 bits.
_N_STREAMS = 2**32


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledCrossValidation(CrossValidation):
    """That of one repeat, which does not train but `ask`s. Its `resample` is the `rows` of the `table`, with copies."""

    ask: Callable[[list[Order]], list[list[Fitted]]]
    table: Dataset
    resample: Dataset
    rows: Indices

    def train(
        self, execution: Execution, label: str, *jobs: tuple[Sequence[Recipe], range]
    ) -> list[list[Fitted]]:
        return self.ask([Order(self, recipes, numbers) for recipes, numbers in jobs])

    @property
    def trained_on(self) -> Dataset:
        """The table, which all repeats share; or else this repeat's own subsample of a long one."""
        return self.table if self.dataset is self.resample else self.dataset

    def streams(self, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        """A pooled job has one seed, so each repeat's fits take their random numbers from other streams of it."""
        return (numbers + self.seed % _N_STREAMS) % _N_STREAMS

    def as_trained(self, counts: Counts) -> Counts:
        """From counts (n, n_rows) of its own rows to those of the rows that it is `trained_on`."""
        if self.dataset is not self.resample:
            return counts
        return np.array([np.bincount(self.rows, drawn, self.table.n_rows) for drawn in counts], np.int32)


class Order(NamedTuple):
    """What a repeat wants: each of the `recipes` on some resamples of its plan."""

    cv: PooledCrossValidation
    recipes: Sequence[Recipe]
    numbers: range


@dataclass(frozen=True, eq=False)
class PooledFolds(Plan):
    """The resamples of each of the `orders` in turn, as counts of the table's rows."""

    orders: Sequence[Order]

    @property
    def settings(self) -> dict[str, Any]:
        raise NotImplementedError("a checkpoint keeps each repeat's model, and not the fits that led to it")

    def pieces(self, start: int, stop: int) -> Iterator[tuple[PooledCrossValidation, range]]:
        """The repeats that have these resamples, and their own numbers for them."""
        first = 0
        for cv, _, numbers in self.orders:
            if piece := numbers[max(start - first, 0) : max(stop - first, 0)]:
                yield cv, piece
            first += len(numbers)

    def counts(self, start: int, stop: int) -> Counts:
        return np.concatenate(
            [cv.as_trained(cv.plan.counts(piece.start, piece.stop)) for cv, piece in self.pieces(start, stop)]
        )


class PooledTraining(Training):
    """A fit depends on its own repeat alone, and not on which others are pooled with it."""

    plan: PooledFolds

    def _draw(self, mixes: dict[int, Mix], span: Span) -> tuple[dict[int, Resamples], dict[int, Doubles]]:
        """Each repeat's class shares and random numbers are its own."""
        # Equal mixes must get one object, by which the families know that they can share work.
        distinct = {_mix_key(mix): mix for mix in mixes.values()}
        positions = {key: position for position, key in enumerate(distinct)}
        drawn: list[list[Resamples]] = [[] for _ in distinct]
        offsets: list[list[Doubles]] = [[] for _ in distinct]
        for cv, piece in self.plan.pieces(span.start, span.stop):
            own, own_offsets = apply_mixes(
                dict(enumerate(distinct.values())), cv.dataset, cv.plan, cv.seed, piece
            )
            for position, resamples in own.items():
                numbers, counts = cv.streams(resamples.numbers), cv.as_trained(resamples.counts)
                drawn[position].append(Resamples(numbers, counts, resamples.factors))
                offsets[position].append(own_offsets[position])
        joined = [*map(Resamples.joined, drawn)]
        places = {i: positions[_mix_key(mix)] for i, mix in mixes.items()}
        return {i: joined[places[i]] for i in mixes}, {i: np.concatenate(offsets[places[i]]) for i in mixes}


def _mix_key(mix: Mix) -> Hashable:
    return None if mix.shares is None else mix.shares.tobytes(), mix.size


def _recipe_key(recipe: Recipe) -> Hashable:
    """Equal for two repeats' recipes that train alike. A user's own objects may not hash, and are not pooled."""
    rule, family = recipe.rule, recipe.family
    key = (
        type(family),
        *vars(family).values(),
        _mix_key(recipe.mix),
        rule.name,
        rule.measure,
        rule.shifts.tobytes(),
    )
    try:
        hash(key)
    except TypeError:
        return recipe
    return key


def _shared_parts(order: Order) -> list[tuple[Hashable, list[int]]]:
    """The positions of its recipes, in sets that must be trained together, each with a key for its like."""
    recipes, table = order.recipes, order.cv.trained_on
    if any(recipe.start is not None for recipe in recipes):
        # A start is a position among these recipes, so they stay as they are.
        return [(object(), [*range(len(recipes))])]
    parts = grouped((recipe.family.shared_work or recipe, i) for i, recipe in enumerate(recipes)).values()
    return [((table, *(_recipe_key(recipes[i]) for i in part)), part) for part in parts]


def train_pooled(like: Training, flag: StopFlag, asked: list[list[Order]]) -> list[list[list[Fitted]]]:
    """The fits of each recipe of each order of each repeat. The jobs are `like` that one but for what they train."""
    orders = [order for of_repeat in asked for order in of_repeat]
    fits: list[dict[int, Fitted]] = [{} for _ in orders]
    wanted: dict[Hashable, dict[int, list[int]]] = {}
    for number, order in enumerate(orders):
        for key, part in _shared_parts(order):
            # An order may hold one recipe twice.
            wanted.setdefault(key if number not in wanted.get(key, ()) else object(), {})[number] = part

    # Recipes that the same orders want go in one job, which packs each resample once for them all.
    for numbers, parts in grouped((tuple(by_order), by_order) for by_order in wanted.values()).items():
        places = [[i for by_order in parts for i in by_order[number]] for number in numbers]
        pooled = [orders[number] for number in numbers]
        trained = _train(like, pooled, [pooled[0].recipes[i] for i in places[0]], flag)
        ends = pairwise(accumulate((len(order.numbers) for order in pooled), initial=0))
        for number, own_places, (start, stop) in zip(numbers, places, ends, strict=True):
            # A copy, or the model that keeps it would keep every other repeat's fits too.
            fits[number] |= {
                i: fitted[np.arange(start, stop)] for i, fitted in zip(own_places, trained, strict=True)
            }
    in_order = ([by_place[i] for i in sorted(by_place)] for by_place in fits)
    return [[next(in_order) for _ in of_repeat] for of_repeat in asked]


def _train(like: Training, orders: list[Order], recipes: list[Recipe], flag: StopFlag) -> list[Fitted]:
    table, n_resamples = orders[0].cv.trained_on, sum(len(order.numbers) for order in orders)
    inherited = {field.name: getattr(like, field.name) for field in fields(Training)}
    plan = PooledFolds(n_resamples, table.n_rows, orders)
    inherited.update(dataset=table, recipes=recipes, plan=plan)
    job = PooledTraining(**inherited)
    if not n_resamples:
        return [blank[:0] for blank in job.blanks()]
    parts = tuple(range(len(recipes)))
    done = [job.fit(Span(0, *ends, parts), flag) for ends in batches(n_resamples, job.batch_limit, 1)]
    return [Fitted.joined([batch[i] for batch in done]) for i in parts]
