"""The mixes that `tune` compares with the natural one."""

from dataclasses import replace

import numpy as np

from fastboot._arrays import Doubles
from fastboot._quiet import ignoring
from fastboot._training import Mix, fill_budget
from fastboot.exceptions import EstimateWarning
from fastboot.theory import OptimalProportions, optimal_proportions
from fastboot.tuning._question import Question

_SWEEP = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_PATH = (0.25, 0.5, 0.75)
# The solver's proof for more classes than this depends on a time limit, and so might not be repeatable.
_MOST_SOLVED_CLASSES = 12
# A point of the sweep is left out if another mix has all its shares within this factor.
_SAME_MIX = 1.05
# A mix that a budget misses by more than this no longer deserves its name.
_SHORTFALL = 0.02


def distance(first: Doubles | None, second: Doubles | None) -> float:
    assert first is not None
    assert second is not None
    return float(np.abs(np.log(first / second)).max())


def mixes_to_try(whole: Question, compared: Question, optimum: OptimalProportions | None) -> list[Mix]:
    """None for regression; the natural one and any that the user fixed; or else all of `mixes`."""
    if not whole.task.n_classes:
        return []
    if whole.mix.shares is None:
        return mixes(compared, optimum)
    fixed = [] if distance(whole.mix.shares, whole.natural) < 1e-9 else [Mix(whole.mix.shares)]
    return [Mix(compared.natural), *fixed]


def papers_optimum(question: Question) -> OptimalProportions | None:
    """Eq 22, or the appendix's solution, for the budget or else for half the rows."""
    task = question.task
    if not task.n_classes:
        return None
    # It warns of its own cost formula, which is not used here.
    with ignoring(EstimateWarning):
        best = optimal_proportions(
            dict(zip(task.classes.tolist(), question.dataset.rows.class_counts.tolist(), strict=True)),
            question.mix.size or question.dataset.n_rows // 2,
            task.costs,
            prevalence=question.prevalence,
            time_limit=1,
        )
    return best if best.proved and (best.convex or task.n_classes <= _MOST_SOLVED_CLASSES) else None


def _trainable(shares: Doubles, question: Question) -> Doubles:
    """A class with no share could never be learnt, nor corrected for; it keeps a tenth of its natural one."""
    shares = np.maximum(shares / shares.sum(), question.natural / 10)
    return shares / shares.sum()


def _within_budget(shares: Doubles, question: Question) -> Doubles:
    """The mix that a resample's distinct rows can give to the budget, once a class has run out."""
    assert question.mix.size
    at_hand = np.ceil((1 - 1 / np.e) * question.dataset.rows.class_counts).astype(np.int64)
    counts = np.maximum(fill_budget(shares, question.mix.size, at_hand), 1)
    return counts / counts.sum()


def mixes(question: Question, optimum: OptimalProportions | None) -> list[Mix]:
    """The natural mix first, then the others, each after those that lie nearer to the natural one."""
    task, natural = question.task, question.natural
    named = {"natural": natural, "equal classes": np.ones(task.n_classes)}
    if optimum is not None:
        named["paper's optimum"] = optimum.proportions
    # At this mix, the most likely class is also the cheapest.
    mistakes = (task.costs.sum(axis=1) - task.costs.diagonal()) / (task.n_classes - 1)
    named["cost-matched"] = question.in_use * np.maximum(mistakes - task.costs.diagonal(), 1e-9)
    named = {name: _trainable(shares, question) for name, shares in named.items()}

    if task.n_classes == 2:
        share = natural[task.positive]
        rare = [round(float(share * factor), 4) for factor in (3, 10, 30) if share * factor < 0.7 * _SWEEP[0]]
        sweep = [value for value in (*rare, *_SWEEP) if value > share / 3]
        others = [np.array([1 - value, value] if task.positive else [value, 1 - value]) for value in sweep]
    else:
        ends = [named["equal classes"], named["cost-matched"]]
        others = [_trainable(natural ** (1 - step) * end**step, question) for end in ends for step in _PATH]

    found: list[Mix] = []
    for names, shares in [
        *(((name,), shares) for name, shares in named.items()),
        *(((), shares) for shares in others),
    ]:
        reachable = _within_budget(shares, question) if found and question.mix.size else shares
        if np.abs(reachable - shares).max() > _SHORTFALL:
            names, shares = (), reachable
        near = 1e-9 if names else np.log(_SAME_MIX)
        same = [i for i, mix in enumerate(found) if distance(mix.shares, shares) < near]
        if same:
            found[same[0]] = replace(found[same[0]], names=found[same[0]].names + names)
        else:
            found.append(Mix(shares, names=names))
    return sorted(found, key=lambda mix: distance(mix.shares, natural))
