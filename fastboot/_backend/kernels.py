"""From networks, objectives and trainers, which are plain data, to the kernel objects that stand for them."""

from typing import Any

import numpy as np

from fastboot import _kernels
from fastboot._arrays import Counts, Weights
from fastboot._data import Inputs
from fastboot._outcomes import Task
from fastboot.measures import BuiltinMeasure
from fastboot.network import Layout
from fastboot.objectives import (
    RANKING_FORMS,
    TABLE_FORMS,
    CheckedFunction,
    CostSensitiveError,
    CrossEntropy,
    CustomObjective,
    FigureOfMerit,
    Objective,
    SmoothMeasure,
    SquaredError,
    smooth_form,
)

# The corner of the absolute error is rounded over this many standard deviations of the target, at temperature 1.
_MAE_WIDTH = 0.1


def inputs_kernel(inputs: Inputs | None) -> _kernels.active.Inputs | None:
    return None if inputs is None else _kernels.active.Inputs(np.array(inputs.columns, np.int32))


def network_kernel(
    layout: Layout, inputs: _kernels.active.Inputs | None = None, *, in_order: bool = False
) -> _kernels.active.Network:
    """`inputs` is the kernel of the layout's, if a sample has it already."""
    activation = _kernels.active.Activation[layout.activation.upper()]
    return _kernels.active.Network(layout.sizes, activation, inputs or inputs_kernel(layout.inputs), in_order)


def packed_rows(sample: _kernels.active.Sample) -> tuple[Counts, Weights, Weights]:
    """Each packed row's number in the table, its target and its share of the weight."""
    rows, (targets, weights) = np.empty(sample.n_rows, np.int32), np.empty((2, sample.n_rows), np.float32)
    sample.read(rows, targets, weights)
    return rows, targets, weights


def objective_kernel(
    objective: Objective, sample: _kernels.active.Sample, task: Task
) -> _kernels.active.Objective:
    """Of an objective with stages, the last."""
    kernels = _kernels.active
    match objective:
        case CrossEntropy():
            return kernels.CrossEntropy(sample)
        case SquaredError():
            return kernels.SquaredError(sample)
        case FigureOfMerit(steepness, margin):
            return kernels.FigureOfMerit(sample, steepness, margin)
        case CostSensitiveError(squared):
            regrets = np.ascontiguousarray(task.costs - np.diag(task.costs)[:, None])
            return kernels.CostSensitiveError(sample, regrets, squared)
        case CustomObjective(function):
            return kernels.Callback(sample, CheckedFunction(function, task, lambda: packed_rows(sample)[1:]))
        case SmoothMeasure(temperatures=[*_, temperature]) if not task.n_classes:
            return kernels.AbsoluteError(sample, _MAE_WIDTH * temperature)
        case SmoothMeasure(measure=measure, temperatures=[*_, temperature]):
            parts, gains, limits = smooth_form(measure).as_arrays()
            smooth = [part_kernel(part, sample, task, temperature) for part in parts]
            return kernels.SmoothFunction(sample, smooth, gains, limits)
    raise NotImplementedError(f"{objective!r} has no kernel")


def part_kernel(
    part: BuiltinMeasure, sample: _kernels.active.Sample, task: Task, temperature: float
) -> _kernels.active.SmoothPart:
    kernels, n_classes = _kernels.active, task.n_classes
    every_class = n_classes > 2 or part.kind == "balanced_accuracy"
    judged = np.array(range(n_classes) if every_class else [task.positive], dtype=np.int32)
    setting = part.arguments[0] if part.arguments else 1.0
    if part.kind in RANKING_FORMS:
        ranking = kernels.RankMeasure[RANKING_FORMS[part.kind]]
        return kernels.SmoothRanking(sample, ranking, temperature, judged, setting)
    if part.kind in TABLE_FORMS:
        costs = {"accuracy": np.eye(n_classes), "error": 1 - np.eye(n_classes)}.get(part.kind, task.costs)
        table = kernels.TableMeasure[TABLE_FORMS[part.kind]]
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
