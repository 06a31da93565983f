"""Long tables: compare the candidates on a subsample, and train only the winner on all rows."""

import dataclasses
from dataclasses import replace

import numpy as np

from fastboot._codes import Purpose
from fastboot._parallel import Execution
from fastboot.resampling import Bootstrap, make_plan, unit_strata
from fastboot.tuning._finalists import Finalist
from fastboot.tuning._question import Question

COMPARED_ROWS = 30_000
# A rare class gets a larger subsample, up to a limit: its rows are what the comparison rests on.
_RARE_ROWS, _MOST_COMPARED_ROWS = 300, 150_000
_FEWEST_NETWORKS, _MOST_NETWORKS = 16, 100
_FEWEST_UNITS = 20


def subsample(question: Question) -> Question:
    """The same question of a random part of the rows, with their class shares and whole groups."""
    dataset, rows = question.dataset, question.dataset.rows
    wanted = max(COMPARED_ROWS, 3 * (question.mix.size or 0))
    if question.task.n_classes:
        wanted = max(wanted, min(_RARE_ROWS / question.natural.min(), _MOST_COMPARED_ROWS))
    # For a table just over the limit, the second round of training would cost more than it saves.
    share = wanted / dataset.n_rows
    if share > 0.75:
        return question
    strata = unit_strata(rows, stratify=bool(question.task.n_classes))
    generator = np.random.default_rng([question.seed, Purpose.SEARCH])
    kept = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        units = np.flatnonzero(strata == stratum)
        kept[generator.permutation(units)[: max(round(share * len(units)), _FEWEST_UNITS)]] = True
    taken = dataset.take(np.flatnonzero(kept if rows.groups is None else kept[rows.groups]))
    if taken.n_rows == dataset.n_rows or (question.task.n_classes and not taken.rows.class_counts.all()):
        return question
    # A very rare class is kept beyond its share, and the held-out rows must still count as the table's do.
    grown = question.task.n_classes and not np.allclose(
        taken.rows.class_counts / taken.n_rows, question.natural, rtol=0.1
    )
    return dataclasses.replace(
        question, dataset=taken, prevalence=question.in_use if grown else question.prevalence
    )


def on_all_rows(question: Question, winner: Finalist, n_resamples: int, execution: Execution) -> Finalist:
    """Train the winner again. The more rows, the less its networks differ, and the fewer are needed."""
    assert winner.recipe
    share = winner.question.dataset.n_rows / question.dataset.n_rows
    n_networks = int(np.clip(2 * _MOST_NETWORKS * share, _FEWEST_NETWORKS, _MOST_NETWORKS))
    n_networks = min(n_networks, n_resamples)
    plan = make_plan(
        Bootstrap(n_networks, stratify=bool(question.task.n_classes)), question.dataset, question.seed
    )
    recipe = replace(winner.recipe, start=None)
    [held_out] = question.hold_out([recipe], plan, execution, "model on all rows")
    decision = winner.rule.measure or (winner.rule.name if question.decision == "auto" else question.decision)
    return Finalist.of(question, winner.kind, recipe, held_out, "auto" if decision == "none" else decision)
