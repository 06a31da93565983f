"""A longer run that resumes a shorter one has the bits of one that began afresh."""

import pickle

import numpy as np
import pytest

import fastboot as fb
from fastboot._data import read_dataset
from fastboot._families import BLENDABLE, read_effort
from fastboot._parallel import Execution
from fastboot._training import Mix, Recipe, Training, train
from fastboot.measures import Rule
from fastboot.resampling import KFold, make_plan

LOANS, RNG = fb.tables.example_table(400), np.random.default_rng(0)
TARGETS = {
    "two classes": LOANS.y,
    "three classes": RNG.choice([*"abc"], 400),
    "quantity": LOANS.true_probability + RNG.normal(size=400),
    "censored": fb.Surv(RNG.exponential(size=400), RNG.integers(0, 3, 400)),
}


def job(dataset, path, lengths, saved=None):
    recipes = [Recipe(Mix(), Rule.plain(dataset.outcome, True), path.family_at(n)) for n in lengths]
    runs = {} if saved is None else {recipes[0].family.shared_work: saved}
    return Training(dataset, recipes, make_plan(KFold(3), dataset, 0), 0, saved=runs)


def arrays(training, n_threads=1):
    return train(Execution(n_threads), training)[0][-1].arrays


def paths(dataset, family, monotone=None):
    return BLENDABLE[family].paths(dataset, monotone, read_effort("normal", dataset.n_rows))


@pytest.mark.parametrize("family", ["additive", "deep", "trees"])
@pytest.mark.parametrize("target", TARGETS)
def test_resuming_changes_no_bit(target, family):
    dataset = read_dataset(LOANS.X, TARGETS[target])
    for path in paths(dataset, family, {"amount": 1} if target == "quantity" else None):
        saved = {}
        # The last is shorter than what is saved, and so must begin again.
        for lengths in ([5, 18], [31], [40, 70], [12]):
            resumed = arrays(job(dataset, path, lengths, saved), n_threads=2)
            np.testing.assert_equal(resumed, arrays(job(dataset, path, lengths[-1:])))
        assert saved.keys() == {0, 1, 2}


@pytest.mark.parametrize(("family", "name"), [("deep", "weights"), ("trees", "leaves")])
def test_the_saved_run_is_what_goes_on(family, name):
    dataset = read_dataset(LOANS.X, LOANS.y)
    path, saved = paths(dataset, family)[0], {}
    arrays(job(dataset, path, [20], saved))
    saved[0], saved[1] = saved[1], saved[0]
    swapped, fresh = arrays(job(dataset, path, [40], saved))[name], arrays(job(dataset, path, [40]))[name]
    assert [np.array_equal(*pair) for pair in zip(swapped, fresh, strict=True)] == [False, False, True]


def test_other_processes_are_not_sent_the_saved_runs():
    dataset = read_dataset(LOANS.X, LOANS.y)
    training = job(dataset, paths(dataset, "trees")[0], [20], {})
    arrays(training)
    assert all(training.saved.values())
    assert not pickle.loads(pickle.dumps(training)).saved
