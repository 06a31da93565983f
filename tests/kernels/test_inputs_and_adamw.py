"""Lookups and the mini-batch kernel against their float64 twins."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fastboot as fb
from fastboot._backend import Backend, Resamples, Spec, Workspace
from fastboot._codes import stop_flag
from fastboot._data import read_dataset
from fastboot.network import Layout
from fastboot.objectives import usual_loss
from fastboot.trainers import AdamW
from tests import twin
from tests.kernels import adamw_twin

SEED, NUMBER = 3, 5


def mixed_table(n_rows, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "skewed": rng.lognormal(size=n_rows),
            "town": rng.zipf(1.3, n_rows).clip(0, 300).astype(str),
            "gappy": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
            "few": rng.integers(4, size=n_rows),
            "ward": rng.choice(["a", "b", "c", None], n_rows),
            "sex": rng.choice(["f", "m"], n_rows),
        }
    )
    signal = np.log(X.skewed) + (X.ward == "a") + rng.normal(size=n_rows)
    return X, signal.rank().to_numpy(int) * n_classes // (n_rows + 1) if n_classes else signal.to_numpy()


class Case:
    def __init__(self, network, n_classes, n_rows=400, n_tables=1):
        rng = np.random.default_rng(1)
        X, y = mixed_table(n_rows, n_classes)
        X = X.join([mixed_table(n_rows, 0, seed)[0].add_suffix(str(seed)) for seed in range(1, n_tables)])
        self.dataset = dataset = read_dataset(X, y, sample_weight=rng.uniform(0.5, 2, n_rows))
        counts, factors = (
            rng.integers(3, size=(1, n_rows), dtype=np.int32),
            rng.uniform(0.5, 2, (1, n_classes)),
        )
        self.backend, self.network = Backend(dataset, SEED, stop_flag(), network.inputs), network
        self.resample, self.layout = (
            Resamples(np.array([NUMBER]), counts, factors),
            Layout.of(network, dataset),
        )
        self.workspace = Workspace(self.backend, self.resample)
        self.start = rng.normal(0, 0.2, self.layout.n_weights).astype(np.float32)

        rows, learnt = self.workspace.rows, self.workspace.transform
        center, scale = learnt.center[0], learnt.scale[0]
        if self.layout.inputs:
            columns = self.layout.inputs.columns
            self.inputs, *kinds = adamw_twin.dense_inputs(
                columns, dataset.features.values, center, scale, learnt.knots[0]
            )
        else:
            self.inputs = twin.standardise(dataset.inputs, counts[0] * dataset.weights)
            kinds = dataset.coding.owners, *np.zeros((2, dataset.n_inputs), bool)
        draws = np.bincount(dataset.copies, counts[0])[dataset.copies[rows]].astype(int)
        self.weights = np.bincount(dataset.copies, counts[0] * dataset.weights)[dataset.copies[rows]]
        self.data = SimpleNamespace(
            **dict(zip(("owners", "is_ramp", "is_level"), kinds, strict=True)),
            inputs=self.inputs[rows],
            center=center[:-1],
            targets=y[rows] if n_classes else (y[rows] - center[-1]) / scale[-1],
            shares=self.weights / self.weights.sum() * (factors[0, y[rows]] if n_classes else 1),
            draws=draws,
            n_classes=n_classes,
        )

    def train(self, *trainers, **settings):
        loss = usual_loss(self.dataset.outcome)
        specs = [Spec(self.network, loss, trainer, self.resample, **settings) for trainer in trainers]
        return [networks.weights[0] for networks in self.backend.train(dict(enumerate(specs))).values()]


SHAPES = [((), "tanh", 2), ((5,), "logistic", 0), ((70, 19), "relu", 3), ((33,), "tanh", 2)]
# Eight tables side by side have more lookups than a vector or a group holds.
each_shape = pytest.mark.parametrize(
    ("hidden", "activation", "n_classes", "n_tables"),
    [*((*shape, 1) for shape in SHAPES), ((64,), "tanh", 2, 8)],
)


@each_shape
@pytest.mark.parametrize("inputs", ["robust", "curves"])
def test_lookups_give_the_outputs_and_the_gradient_of_dense_inputs(
    variant, inputs, hidden, activation, n_classes, n_tables
):
    case = Case(fb.Network(hidden, activation, 0.7, inputs=inputs), n_classes, 900, n_tables)
    data, sizes, total = case.data, case.layout.sizes, case.weights.sum()
    objective = "cross_entropy" if n_classes else "squared_error"
    loss, gradient = twin.loss_and_gradient(
        case.start,
        sizes,
        activation,
        data.inputs,
        data.targets,
        data.shares * total,
        n_classes,
        objective,
        0.7,
    )
    found = np.empty_like(case.start)
    found_loss = case.backend.problem(case.network, usual_loss(case.dataset.outcome)).loss(case.start, found)
    assert found_loss == pytest.approx(loss * data.shares.sum(), rel=1e-5)
    np.testing.assert_allclose(found, gradient * data.shares.sum(), atol=1e-5)

    networks = case.workspace.networks(case.network, case.start[None])
    expected = twin.forward(twin.unpack(sizes, case.start), activation, case.inputs)[-1][None]
    expected = expected if n_classes else networks.transform.in_target_units(expected)
    np.testing.assert_allclose(networks.outputs(case.dataset.features), expected, atol=1e-4)


@pytest.mark.parametrize("inputs", ["robust", "curves"])
def test_inputs_are_centred_on_the_drawn_rows(variant, inputs):
    case = Case(fb.Network(inputs=inputs), 2)
    np.testing.assert_allclose(case.weights @ case.data.inputs / case.weights.sum(), 0, atol=1e-12)
    assert np.average(case.data.inputs[:, 0] ** 2, weights=case.weights) == pytest.approx(1)


@each_shape
@pytest.mark.parametrize("inputs", ["standard", "robust", "curves"])
@pytest.mark.parametrize(("batch_size", "dropout", "masked"), [(37, 0.2, False), (350, 0.0, True)])
def test_adamw_follows_its_twin(
    variant, inputs, hidden, activation, n_classes, n_tables, batch_size, dropout, masked
):
    case = Case(fb.Network(hidden, activation, 0.5, inputs=inputs), n_classes, n_tables=n_tables)
    trainer = AdamW(0.004, 22, batch_size, dropout=dropout, gain_rate=7, ramp_rate=0.6)
    mask = (np.random.default_rng(2).random(len(case.start)) > 0.3 * masked).astype(np.float32)
    for _, biases in case.layout.layers(mask):
        biases[:] = 1
    start = case.start * mask
    [found] = case.train(trainer, start=start[None], masks=mask[None])
    expected = adamw_twin.adamw(
        start, mask, case.layout.sizes, activation, 0.5, trainer, case.data, SEED, NUMBER
    )
    # Adam takes a full step along a gradient that is only rounding, so a few weights may differ by more.
    assert np.quantile(np.abs(found - expected), 0.99) < 1e-3 * np.abs(expected - start).mean()
    assert not found[mask == 0].any()


def test_a_run_that_is_read_on_the_way_gives_the_bits_of_separate_runs(variant):
    network, trainers = (
        fb.Network((9, 4), inputs="curves"),
        [AdamW(max_iter=n) for n in (0, 3, 8, 30, 13, 31)],
    )
    together = Case(network, 3).train(*trainers)
    for trainer, weights in zip(trainers, together, strict=True):
        np.testing.assert_array_equal(weights, Case(network, 3).train(trainer)[0])
    assert len({weights.tobytes() for weights in together}) == len(trainers)


def test_a_run_is_not_carried_on_at_another_mix_or_mask(variant):
    network, short, long = fb.Network((4,), inputs="curves"), AdamW(max_iter=5), AdamW(max_iter=9)
    used, fresh = Case(network, 2), Case(network, 2)
    mask = (np.arange(len(used.start)) > 0).astype(np.float32)[None]
    used.train(short)
    np.testing.assert_array_equal(used.train(long, masks=mask), fresh.train(long, masks=mask))
    used.train(short)
    used.resample = fresh.resample = replace(used.resample, factors=np.array([[3.0, 0.2]]))
    np.testing.assert_array_equal(used.train(long), fresh.train(long))


def test_shapes_that_would_corrupt_memory_are_refused(variant):
    for columns in (
        [[0, 0, 1, -1, 0]],
        [[0, 0, 0, 3, 0]],
        [[0, 0, 1, 0, 0]],
        [[1, 0, 1, 2, 3]],
        [[0, 0, 0, 0]],
    ):
        with pytest.raises(ValueError, match=r"range|looked up|length"):
            variant.Inputs(np.array(columns, np.int32))
    inputs, ones = variant.Inputs(np.array([[0, 0, 1, 3, 0]], np.int32)), np.ones(4)
    with pytest.raises(ValueError, match="first layer"):
        variant.Network((4, 1), 0, inputs)
    rows = np.ones((4, 1)), ones, ones, np.arange(4, dtype=np.int32), 0, stop_flag(), inputs
    with pytest.raises(ValueError, match="order"):
        variant.Sample(*rows, np.array([[0, 1, 2, 4]], np.int32))
    sample = variant.Sample(*rows, np.array([[0, 1, 2, 3]], np.int32))
    with pytest.raises(ValueError, match="different inputs"):
        variant.Problem(variant.Network((5, 1), 0), variant.SquaredError(sample), 0)
    problem = variant.Problem(variant.Network((5, 1), 0, inputs), variant.SquaredError(sample), 0)
    with pytest.raises(ValueError, match="columns"):
        variant.Descent(problem, np.array([0, 0, 3], np.int32), 0.1, 8, 0, 1, 1)
