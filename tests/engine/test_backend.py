"""The seam: one call trains many networks, each as if it were alone, and every job goes through it."""

import numpy as np
import pytest

import fastboot as fb
from fastboot._backend import Backend, Monitor, Resamples, Spec, Workspace
from fastboot._codes import Status, stop_flag
from fastboot._data import Features, read_dataset
from fastboot.objectives import CrossEntropy, SquaredError
from fastboot.resampling import Bootstrap
from fastboot.trainers import LBFGS, Backprop
from tests.simulated import counts_of, table

X, Y = table(90, n_classes=3)
DATASET = read_dataset(X, Y)
NETWORK = fb.Network((3,))
N_WEIGHTS = 3 * (X.shape[1] + 1) + 3 * 4


def backend():
    return Backend(DATASET, 5, stop_flag())


def resamples(seed=0, factors=(1, 1, 1)):
    counts = np.int32(counts_of(Bootstrap(4), Y, rng=seed))
    return Resamples(np.int64([7, 0, 2, 3]), counts, np.tile(np.float64(factors), (4, 1)))


def spec(trainer=None, **changes):
    return Spec(NETWORK, CrossEntropy(), trainer or LBFGS(8), resamples())._replace(**changes)


def alone(spec):
    return backend().train({0: spec})[0]


def assert_same(first, second):
    for name, array in first.arrays.items():
        np.testing.assert_array_equal(array, second.arrays[name], err_msg=name)


def test_no_network_depends_on_what_else_is_in_the_call(variant):
    masks = np.float32(np.random.default_rng(0).random((4, N_WEIGHTS)) < 0.7)
    masks[:, -9::4] = 1  # The outputs always have biases.
    specs = [
        spec(),
        spec(resamples=resamples(factors=(2, 1, 0.5))),
        spec(masks=masks),
        spec(Backprop(0.05, max_iter=2, batch_size=5), resamples=resamples(seed=1)),
        spec(network=fb.Network(()), objective=SquaredError()),
        spec(),
    ]
    together = backend().train(dict(enumerate(specs)))
    for member, networks in zip(specs, together.values(), strict=True):
        for b in range(4):
            by_itself = member._replace(
                resamples=member.resamples[[b]], masks=None if member.masks is None else masks[[b]]
            )
            assert_same(networks[[b]], alone(by_itself))
    assert len({networks.weights.tobytes() for networks in together.values()}) == 5
    np.testing.assert_array_equal(together[2].weights != 0, masks)


def test_a_start_from_an_earlier_spec_is_its_weights_with_the_output_biases_moved(variant):
    shifts = np.float32(np.arange(12).reshape(4, 3))
    first, moved, trained_on = (
        backend()
        .train({3: spec(), 5: spec(LBFGS(0), start=3, bias_shifts=shifts), 9: spec(start=3)})
        .values()
    )
    features = Features.of(X)
    np.testing.assert_allclose(moved.outputs(features), first.outputs(features) + shifts[:, None], atol=1e-5)
    assert_same(trained_on, alone(spec(start=first.weights)))
    assert (trained_on.loss < first.loss).all()


def test_after_a_divergence_or_a_stop_no_later_stage_is_begun(variant):
    wild = spec(Backprop(1e6), network=fb.Network((3,), "relu"))
    later = backend().train({0: wild, 1: wild._replace(trainer=LBFGS(), start=0)})[1]
    assert (later.status == Status.DIVERGED).all()
    assert np.isnan(later.weights).all()

    asked = []
    first, later = (
        backend().train({0: spec(), 1: spec(start=0)}, Monitor(lambda w: asked.append(w) or True, 2)).values()
    )
    np.testing.assert_array_equal(asked, first.weights)
    np.testing.assert_array_equal(later.weights, first.weights)
    assert (later.status.tolist(), later.n_iter.tolist()) == ([Status.STOPPED_EARLY] * 4, [0] * 4)


def test_workspaces_that_share_a_back_end_each_see_their_own_rows(variant):
    shared, networks = backend(), alone(spec())
    workspaces = [Workspace(shared, resamples(), b) for b in range(4)]
    for b in (2, 0, 3, 0):
        workspace, population = workspaces[b], networks.weights[[b]]
        assert_same(workspace.transform, networks.transform[[b]])
        expected = networks[[b]].outputs(Features.of(X[workspace.rows]))
        np.testing.assert_allclose(workspace.outputs(NETWORK, population), expected, atol=1e-6)
        assert workspace.losses(NETWORK, CrossEntropy(), population) == pytest.approx(
            networks.loss[b], rel=1e-6
        )


@pytest.mark.parametrize(
    ("job", "n_specs"),
    [
        (lambda **run: fb.tune(X, Y, costs={1: 3}, hidden=2, decay=1, **run), 5),
        (lambda **run: fb.compare(X, Y, {"a": None, "b": fb.Learner(objective="f1"), "c": None}, **run), 3),
        (lambda **run: fb.fit_networks(X, Y, fb.Learner(objective="auc"), **run), 1),
    ],
    ids=["tune", "compare", "stages"],
)
def test_jobs_reach_the_back_end_in_batches(monkeypatch, job, n_specs):
    calls, train = [], Backend.train

    def noting(self, specs, monitor=None):
        calls.extend(
            (len(specs), len(spec.resamples.numbers), type(spec.objective)) for spec in specs.values()
        )
        return train(self, specs, monitor)

    monkeypatch.setattr(Backend, "train", noting)
    monkeypatch.setattr("fastboot._parallel.dispatch.TaskQueue.size", lambda *_: 30)
    job(resampling=Bootstrap(30), n_threads=1)
    assert max(size for size, n, kind in calls if (n, kind) == (30, CrossEntropy)) >= n_specs
    assert (2, 30, fb.objectives.SmoothMeasure) in calls
