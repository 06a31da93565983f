"""From networks, objectives and trainers, which are plain data, to the kernel objects that stand for them."""

from dataclasses import astuple
from typing import Any

import numpy as np

from fastboot import _kernels, objectives
from fastboot._arrays import Counts, Doubles, Weights
from fastboot._codes import StopFlag
from fastboot._data import Dataset, Inputs
from fastboot._outcomes import Outcome, Rate, Survival
from fastboot.measures import BuiltinMeasure
from fastboot.network import Layout

# Each has a kernel of the same name in src_c/losses/, whose arguments are the sample and then the loss's fields.
_PLAIN_LOSSES = (objectives.CrossEntropy, objectives.SquaredError, objectives.FigureOfMerit)
# The corner of the absolute error is rounded over this many standard deviations of the target, at temperature 1.
_MAE_WIDTH = 0.1


def inputs_kernel(inputs: Inputs | None) -> _kernels.active.Inputs | None:
    return None if inputs is None else _kernels.active.Inputs(inputs.as_array)


def network_kernel(
    layout: Layout, inputs: _kernels.active.Inputs | None = None, *, in_order: bool = False
) -> _kernels.active.Network:
    """`inputs` is the kernel of the layout's, if a sample has it already."""
    activation = _kernels.active.Activation[layout.activation.upper()]
    return _kernels.active.Network(layout.sizes, activation, inputs or inputs_kernel(layout.inputs), in_order)


def sample_kernel(
    dataset: Dataset,
    table: Doubles,
    stop: StopFlag,
    inputs: _kernels.active.Inputs | None = None,
    order: Counts | None = None,
) -> _kernels.active.Sample:
    kernels, outcome = _kernels.active, dataset.outcome
    link = kernels.Link.IDENTITY if outcome.is_categorical else kernels.Link[outcome.link.upper()]
    return kernels.Sample(
        table, *dataset.as_trained, dataset.copies, len(outcome.classes), stop, inputs, order, link
    )


def packed_rows(sample: _kernels.active.Sample) -> tuple[Counts, Weights, Weights]:
    """Each packed row's number in the table, its target and its share of the weight."""
    rows, (targets, weights) = np.empty(sample.n_rows, np.int32), np.empty((2, sample.n_rows), np.float32)
    sample.read(rows, targets, weights)
    return rows, targets, weights


def objective_kernel(
    objective: objectives.Objective, sample: _kernels.active.Sample, outcome: Outcome
) -> _kernels.active.Objective:
    """Of an objective with stages, the last."""
    kernels, decision = _kernels.active, outcome.decision
    for loss in _PLAIN_LOSSES:
        if isinstance(objective, loss):
            return getattr(kernels, loss.__name__)(sample, *astuple(objective))
    match objective:
        case objectives.Likelihood() if isinstance(outcome, Rate):
            return kernels.Deviance(sample, outcome.power)
        case objectives.Likelihood() if isinstance(outcome, Survival):
            hazards = outcome.hazards
            widths, basis, levels = (
                np.array(each, np.float32) for each in (hazards.widths, hazards.basis, hazards.levels)
            )
            return kernels.Hazard(sample, widths, basis, levels)
        case objectives.CostSensitiveError(squared) if decision:
            regrets = np.ascontiguousarray(decision.costs - np.diag(decision.costs)[:, None])
            return kernels.CostSensitiveError(sample, regrets, squared)
        case objectives.CustomObjective(function):
            checked = objectives.CheckedFunction(function, outcome, lambda: packed_rows(sample)[1:])
            return kernels.Callback(sample, checked)
        case objectives.SmoothMeasure(measure=measure, temperatures=[*_, temperature]) if decision:
            parts, gains, limits = objectives.smooth_form(measure).as_arrays()
            smooth = [part_kernel(part, sample, outcome, temperature) for part in parts]
            return kernels.SmoothFunction(sample, smooth, gains, limits)
        case objectives.SmoothMeasure(temperatures=[*_, temperature]):
            return kernels.AbsoluteError(sample, _MAE_WIDTH * temperature)
    raise NotImplementedError(f"{objective!r} has no kernel")


def part_kernel(
    part: BuiltinMeasure, sample: _kernels.active.Sample, outcome: Outcome, temperature: float
) -> _kernels.active.SmoothPart:
    """The smooth form of one measure of classes."""
    kernels, decision = _kernels.active, outcome.require_decision(part.name)
    every_class = not decision.is_binary or part.kind == "balanced_accuracy"
    judged = np.array(range(decision.n_classes) if every_class else [decision.positive], dtype=np.int32)
    setting = part.arguments[0] if part.arguments else 1.0
    if part.kind in objectives.RANKING_FORMS:
        ranking = kernels.RankMeasure[objectives.RANKING_FORMS[part.kind]]
        return kernels.SmoothRanking(sample, ranking, temperature, judged, setting)
    if part.kind in objectives.TABLE_FORMS:
        is_correct = np.eye(decision.n_classes)
        costs = {"accuracy": is_correct, "error": 1 - is_correct}.get(part.kind, decision.costs)
        table = kernels.TableMeasure[objectives.TABLE_FORMS[part.kind]]
        return kernels.SoftConfusion(sample, table, temperature, judged, np.ascontiguousarray(costs), setting)
    factor = {"cross_entropy": 1, "brier": 2, "mse": 2 / len(judged)}[part.kind]
    return kernels.MeanLoss(sample, part.kind == "cross_entropy", factor)


def descent_kernel(trainer: Any, problem: _kernels.active.Problem, owners: Counts) -> _kernels.active.Descent:
    """For a `trainers.AdamW`. `owners` has the column of each cell of a packed row."""
    rates = trainer.gain_rate, trainer.ramp_rate
    return _kernels.active.Descent(
        problem, owners, trainer.learning_rate, trainer.batch_size, trainer.dropout, *rates
    )


def trainer_kernel(
    trainer: Any, problem: _kernels.active.Problem, descent: _kernels.active.Descent | None = None
) -> _kernels.active.Trainer:
    """`trainer` is a `trainers.CompiledTrainer`, which is known by its `_loop`: that package builds on this one."""
    kernels = _kernels.active
    stopping = trainer.max_iter, trainer.tol, trainer.must_fit, trainer.max_restarts
    match trainer._loop:
        case "lbfgs":
            return kernels.LBFGS(problem, *stopping)
        case "conjugate_gradient":
            return kernels.ConjugateGradient(problem, *stopping)
        case "backprop":
            batch_size = trainer.batch_size or 0
            return kernels.Backprop(problem, *stopping, trainer.learning_rate, trainer.momentum, batch_size)
        case "adamw" if descent is not None:
            return kernels.AdamW(problem, *stopping, descent)
        case "noise":
            on_weights = problem.objective.needs_all_rows
            sigma, n_pairs = (0.1, max(20, problem.network.n_weights // 10)) if on_weights else (0.05, 4)
            noise = trainer.sigma or sigma, trainer.n_pairs or n_pairs, trainer.temperature, trainer.cooling
            kernel = kernels.WeightNoise if on_weights else kernels.NodeNoise
            return kernel(problem, *stopping, trainer.learning_rate, trainer.momentum, *noise)
    raise NotImplementedError(f"{trainer!r} has no kernel")
