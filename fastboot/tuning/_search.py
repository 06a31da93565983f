"""Step 3, search: the best setting of each family, by its out-of-fold loss on the first few folds.

Each family says what is to be searched, in `_families/search.py`. All of this is at the natural class mix.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fastboot._arrays import Doubles
from fastboot._data import Dataset
from fastboot._families import BLENDABLE, COMPARATORS, SMALL_SIZES, SearchPath, plain_paths
from fastboot._parallel import Execution
from fastboot.resampling import unit_numbers
from fastboot.tuning._blend_weights import WeightedLoss, choose_weights
from fastboot.tuning._cross_validation import CrossValidation, Setting
from fastboot.tuning._request import TuneRequest
from fastboot.tuning._split import bootstraps, folds

# A plain network is searched on so many bootstrap resamples.
_FEWEST_RESAMPLES, _MOST_RESAMPLES = 5, 20
# A blend's search takes folds until the effort's rows are held out, with this share of them in the rarer class, or else
# half of them all.
_RARE_SHARE = 0.06
# The search of a decay ends once the next value gains less than this fraction of the loss.
_LEAST_GAIN = 1e-3
# Twice the steps must gain more, as they cost more; but less where over so many rows can show a small gain to be real.
_LEAST_GAIN_OF_STEPS, _FEW_ROWS = 4e-3, 1250
# They must also promise a loss within this factor of the best family's. One that trails so far may still add to it.
_NEAR_THE_BEST = 1.25
# The steps are doubled twice at once while each doubling gains this fraction, as a loss may pause in its fall.
_STEEP_GAIN = 0.03
# Runs no longer than this are cheap, so on the other folds they go on to twice the steps as well.
_CHEAP_STEPS = 64
# A short table's fits are unsteady, so its folds are repeated until about so many rows have been judged, as far as
# that keeps the steps of all members on one fold, times their columns, within so much work.
_JUDGED_ROWS, _MOST_WORK = 3000, 30_000


@dataclass(frozen=True)
class Trial:
    """One setting of the search, and its loss: cross-entropy, squared error, deviance or minus the log-likelihood.

    steps: those of `AdamW` or the rounds of boosting; None for a network that is trained to its optimum.
    Trees have None for `hidden`, `activation` and `decay`.
    """

    hidden: tuple[int, ...] | None
    activation: str | None
    decay: float | None
    loss: float
    family: str = "small"
    steps: int | None = None
    inputs: str | None = "standard"


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchPoint(Setting):
    """The setting at one `value` of a path. `loss_inputs` and `row_weights` are of the rows held out so far."""

    path: SearchPath
    value: float
    loss: float
    loss_inputs: Doubles
    row_weights: Doubles

    def as_trial(self) -> Trial:
        steps = int(self.value) if self.path.counts_steps else None
        if (shape := self.recipe.family.network) is None:
            return Trial(None, None, None, self.loss, self.kind, steps, None)
        return Trial(shape.hidden, shape.activation, shape.decay, self.loss, self.kind, steps, shape.inputs)


# The points of one path that have been tried, by their values.
Explored = dict[float, SearchPoint]


class Shortlist(NamedTuple):
    """What the search hands on.

    members_by_mix: the members to train in full, at the natural class mix and then at any that the user fixed;
        empty for a plain model.
    best: the best point of each path. trials: every point, for the result.
    """

    members_by_mix: list[list[SearchPoint]]
    best: list[SearchPoint]
    trials: list[Trial]


def search(
    request: TuneRequest, cv: CrossValidation, execution: Execution
) -> tuple[Shortlist, CrossValidation]:
    """Also return `cv`, with as many repeats of its folds as the shortlist can afford."""
    execution, members_by_mix = execution.for_search(), []
    if not request.is_blend:
        explored = _explore_plain(request, cv, execution.until(0.15))
    else:
        paths, n_folds = paths_of(request, request.families, cv.dataset), n_folds_to_search(request, cv)
        explored = explore(
            request, cv, paths + _spare_paths(request, paths, cv.dataset), n_folds, execution.until(0.4)
        )
        members = _with_neighbours(promising(cv, explored[: len(paths)], n_folds, COMPARATORS), explored)
        members_by_mix.append(members)
        if mix := request.other_mix:
            members_by_mix.append([member.at(mix) for member in members])
        if cv.has_own_folds:
            n_repeats = _affordable_repeats(cv.dataset, members)
            cv = replace(cv, plan=folds(request, cv.dataset, cv.seed, n_repeats))
    trials = [points[value].as_trial() for points in explored for value in sorted(points)]
    return Shortlist(members_by_mix, [best_of(points.values()) for points in explored], trials), cv


def _spare_paths(request: TuneRequest, paths: list[SearchPath], dataset: Dataset) -> list[SearchPath]:
    """The variants are small networks, even if none may join the blend. Their loss also bounds a search of steps."""
    has_a_use = not request.is_repeat or request.tries_variants or any(path.counts_steps for path in paths)
    return paths_of(request, ["small"], dataset)[:1] if has_a_use and "small" not in request.families else []


def _explore_plain(request: TuneRequest, cv: CrossValidation, execution: Execution) -> list[Explored]:
    """Whichever of size and decay was left open. Beside the user's own learner, only the linear model is searched."""
    sizes = SMALL_SIZES if request.hidden is None else [request.hidden]
    paths = plain_paths(cv.dataset, request.monotone, sizes if request.learner is None else (), request.decay)
    plan = bootstraps(cv.dataset, cv.seed, min(max(cv.plan.n_resamples, _FEWEST_RESAMPLES), _MOST_RESAMPLES))
    return explore(request, replace(cv, plan=plan), paths, plan.n_resamples, execution)


def paths_of(request: TuneRequest, families: Iterable[str], dataset: Dataset) -> list[SearchPath]:
    return [
        path for name in families for path in BLENDABLE[name].paths(dataset, request.monotone, request.effort)
    ]


def best_of(points: Iterable[SearchPoint]) -> SearchPoint:
    return min(points, key=lambda point: point.loss)


def n_folds_to_search(request: TuneRequest, cv: CrossValidation) -> int:
    dataset, n_rows = cv.dataset, cv.dataset.n_rows
    judged, is_rare = np.zeros(n_rows, bool), np.ones(n_rows, bool)
    if (decision := dataset.outcome.class_decision) and decision.is_binary:
        is_rare = dataset.targets == dataset.rows.class_counts.argmin()
    n_wanted = min(request.effort.search_rows, n_rows // 2)
    n_rare_wanted = min(_RARE_SHARE * request.effort.search_rows, is_rare.sum() // 2)
    for n in range(1, cv.plan.n_resamples + 1):
        judged |= cv.plan.held_out(n - 1, n)[0]
        if judged.sum() >= n_wanted and np.count_nonzero(judged & is_rare) >= n_rare_wanted:
            break
    return n


def explore(
    request: TuneRequest, cv: CrossValidation, paths: list[SearchPath], n_resamples: int, execution: Execution
) -> list[Explored]:
    """Go along all the paths together, on the plan's first `n_resamples`, for as long as each gains."""
    explored: dict[SearchPath, Explored] = {path: {} for path in paths}
    least = np.inf
    while to_try := _to_try(explored, least):
        recipes = [request.recipe(path.family_at(value)) for path, value in to_try]
        # Only the runs that go on are kept.
        runs = {recipe.family.shared_work for recipe in recipes} - {None}
        cv = replace(cv, saved={run: cv.saved.get(run, {}) for run in runs})
        [fits] = cv.train(execution, "search", (recipes, range(n_resamples)))
        predicted = cv.predict_each(fits, execution)
        for (path, value), recipe, fitted, held_out in zip(to_try, recipes, fits, predicted, strict=True):
            judged = np.flatnonzero(held_out.weights)
            loss = WeightedLoss(cv.dataset.outcome, cv.dataset.targets[judged], held_out.weights[judged])
            loss_inputs = loss.outcome.loss_inputs(held_out.scores[judged], loss.targets)
            explored[path][value] = SearchPoint(
                path.name,
                recipe,
                fitted,
                path=path,
                value=value,
                loss=loss.mean(loss_inputs),
                loss_inputs=loss_inputs,
                row_weights=loss.weights,
            )
            least = min(least, explored[path][value].loss)
    return [*explored.values()]


def _to_try(explored: dict[SearchPath, Explored], least_loss: float) -> list[tuple[SearchPath, float]]:
    """No path is held against the others' longer runs until each has had its start."""
    starts = [(path, value) for path, points in explored.items() for value in _first_values(path, points)]
    return starts or [
        (path, value) for path, points in explored.items() for value in _next_values(path, points, least_loss)
    ]


def _first_values(path: SearchPath, points: Explored) -> Sequence[float]:
    if not points:
        return path.first
    is_falling = (last := max(points)) == best_of(points.values()).value
    return [value for value in path.values if is_falling and last < value <= path.patience]


def _next_values(path: SearchPath, points: Explored, least_loss: float) -> Sequence[float]:
    """The loss falls and then rises along a path, so only a best point at an end of those tried needs another."""
    values, best = path.values, best_of(points.values())
    index = values.index(best.value)
    for direction in (1, -1):
        if 0 < index < len(values) - 1 and values[index + direction] not in points:
            gain = points[values[index - direction]].loss - best.loss
            if not path.counts_steps:
                return [values[index + direction]] if gain > _LEAST_GAIN * best.loss else []
            least_gain = _LEAST_GAIN_OF_STEPS * min(1, (_FEW_ROWS / len(best.row_weights)) ** 0.5)
            if gain > least_gain * best.loss and best.loss - 2 * gain < _NEAR_THE_BEST * least_loss:
                n_doublings = 2 if gain > _STEEP_GAIN * best.loss else 1
                return values[index + 1 :][:n_doublings]
    return []


def promising(
    cv: CrossValidation, explored: Sequence[Explored], n_resamples: int, always: Sequence[str] = ()
) -> list[SearchPoint]:
    """The best point of each path that a blend of them would use, and of each family that is `always` wanted."""
    dataset, best = cv.dataset, [best_of(points.values()) for points in explored]
    judged = cv.plan.held_out(0, n_resamples).any(axis=0) & (dataset.weights > 0)
    if {len(point.row_weights) for point in best} != {judged.sum()}:
        return best  # Some fit failed, so that their rows differ.
    loss = WeightedLoss(dataset.outcome, dataset.targets[judged], best[0].row_weights)
    units = np.unique(unit_numbers(dataset.rows)[judged], return_inverse=True)[1]
    loss_inputs = [point.loss_inputs for point in best]
    weights, _ = choose_weights(loss_inputs, loss, units, np.arange(len(best)), cv.seed)
    kept = [point for point, weight in zip(best, weights, strict=True) if weight > 0]
    for name in {point.kind for point in best}.intersection(always) - {point.kind for point in kept}:
        kept.append(best_of(point for point in best if point.kind == name))
    return [point for point in best if point in kept]


def _with_neighbours(best_points: Sequence[SearchPoint], explored: Sequence[Explored]) -> list[SearchPoint]:
    """The search saw only some of the rows, so all of them choose among its best steps and those beside them."""
    tried, found = [points[value] for points in explored for value in sorted(points)], list[SearchPoint]()
    for best in best_points:
        fewest, most = best.value, best.value
        if best.path.counts_steps:
            fewest, most = best.value / 2, max(best.value, min(4 * best.value, 2 * _CHEAP_STEPS))
        found += [point for point in tried if point.path is best.path and fewest <= point.value <= most]
    return found


def _affordable_repeats(dataset: Dataset, members: Sequence[SearchPoint]) -> int:
    # A path's members come in rising order, and its longest run gives the others.
    longest = {member.path: member.value for member in members if member.path.counts_steps}
    # A step has a fixed cost of about that of 16 columns.
    work = sum(longest.values()) * (16 + len(dataset.coding.columns))
    return max(1, min(math.ceil(_JUDGED_ROWS / dataset.n_rows), int(_MOST_WORK / (work + 1))))
