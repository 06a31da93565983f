"""Objectives in stages: a fit to the usual loss, and then each of the objective's own kernels in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastboot._backend import Backend, Monitor, Networks, Spec, Workspace
from fastboot._codes import Status
from fastboot.measures import Measure
from fastboot.objectives import Objective, usual_loss
from fastboot.trainers._evaluator import Evaluator


def train_in_stages(
    backend: Backend, specs: dict[int, Spec], monitor: Monitor | None = None
) -> dict[int, Networks]:
    """`Backend.train`, for any objective with a gradient. A spec that starts from a staged one gets its first fit."""
    staged = {i: spec for i, spec in specs.items() if spec.objective._stages}
    firsts = {i: spec._replace(objective=usual_loss(backend.dataset.outcome)) for i, spec in staged.items()}
    fits = backend.train(specs | firsts, monitor)
    for i, spec in staged.items():
        _train_later_stages(backend, spec, fits[i], monitor)
    return fits


def _train_later_stages(backend: Backend, spec: Spec, fits: Networks, monitor: Monitor | None) -> None:
    """Replace `fits` by the last stage. A smooth form is only a guide, so its exact measure picks the stage instead."""
    objective, measure = spec.objective, spec.objective._measure
    active = np.flatnonzero((fits.status != Status.DIVERGED) & (fits.status != Status.STOPPED_EARLY)).tolist()

    def evaluator(b: int) -> Evaluator:
        return Evaluator(Workspace(backend, spec.resamples, b), spec.network, objective._probabilistic)

    def train(stages: Sequence[Objective]) -> list[Networks]:
        # The stages share one `max_iter`, so that all of them cost about what the first fit may.
        trainer = replace(spec.trainer, max_iter=-(-spec.trainer.max_iter // len(stages)))
        resamples, starts = spec.resamples[active], fits.weights[active]
        masks = None if spec.masks is None else spec.masks[active]
        first = Spec(spec.network, stages[0], trainer, resamples, starts, masks=masks, is_alone=spec.is_alone)
        later = [first._replace(objective=stage, start=i) for i, stage in enumerate(stages[1:])]
        runs = [*backend.train(dict(enumerate([first, *later])), monitor).values()]
        fits.n_iter[active] += sum(run.n_iter for run in runs)
        return runs

    if measure is None:
        last = train(objective._stages)[-1]
        fits.weights[active], fits.status[active], fits.loss[active] = last.weights, last.status, last.loss
        return
    for b in active if measure.uses_decisions else ():
        fits.weights[b] = evaluator(b).tuned(measure, fits.weights[b : b + 1])[0]
    for stages in (objective._stages, objective._retry_stages):
        if stages and active:
            runs = train(stages)
            settled = [_keep_best(evaluator(b), measure, fits, b, runs, at) for at, b in enumerate(active)]
            active = [b for b, is_settled in zip(active, settled, strict=True) if not is_settled]


def _keep_best(
    evaluator: Evaluator, measure: Measure, fits: Networks, b: int, runs: list[Networks], at: int
) -> bool:
    """Keep the best of fit `b` and its stages, which are row `at` of `runs`. Return whether it needs no retry."""
    population = np.array([fits.weights[b], *(run.weights[at] for run in runs)])
    statuses = [fits.status[b], *(run.status[at] for run in runs)]
    # For many classes the search for thresholds costs more than a stage, and the stages tune the biases.
    if evaluator.outcome.n_outputs == 1:
        population[1:] = evaluator.tuned(measure, population[1:])
    merits = evaluator.merits(measure, population)
    best, stopped = int(merits.argmax()), statuses[-1] == Status.STOPPED_EARLY
    fits.weights[b], fits.status[b] = population[best], statuses[-1 if stopped else best]
    fits.loss[b] = -merits[best] if np.isfinite(merits[best]) else np.nan
    return bool(best or stopped)
