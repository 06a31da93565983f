"""The kernels check their own arguments, whatever the Python layer does."""

from concurrent.futures import CancelledError

import numpy as np
import pytest

from fastboot._codes import Purpose, Status
from tests.kernels.problems import Case

REFUSALS = (ValueError, TypeError, OverflowError)


def calls(kernels):
    """Each entry point, with arguments that are right."""
    case = Case(20, 3, (2,), 3)
    n, weights = case.network.n_weights, np.stack([case.start] * 2)
    y, rows, counts = case.y.astype(float), np.arange(20, dtype=np.int32), np.ones((2, 20), np.int32)
    center, scale = np.zeros((2, 4)), np.ones((2, 4))
    outputs = np.zeros((2, 20, 3), np.float32)
    sizes, draws = np.int32([15, 5]), np.int32([4, 5])
    strata = kernels.Strata(rows, sizes, draws, 20, False)
    trainer = kernels.LBFGS(case.problem, 3, 0, False, 0)
    scorer = kernels.Scorer(case.network, weights, center, scale, case.X, case.stop)
    masks, factors = np.ones((2, n), np.float32), np.ones((2, 3))

    def train(*arrays):
        kernels.train([kernels.Spec(trainer, *arrays[:4], None, *arrays[4:])], 0, None, 0)

    return [
        (kernels.Strata, rows, sizes, draws, 20, False),
        (strata.indices, 0, 0, 0, np.zeros((2, 9), np.int32)),
        (strata.counts, 0, 0, 0, counts.copy()),
        (kernels.find_copies, case.X, y, rows.copy()),
        (kernels.Sample, case.X, y, case.row_weights, rows, 3, case.stop),
        (case.sample.load, case.counts, case.factors, case.center, case.scale),
        (case.sample.read, rows.copy(), np.zeros(20, np.float32), np.zeros(20, np.float32)),
        (case.problem.set_mask, np.ones(n, np.float32)),
        (case.problem.loss, case.start, case.start.copy()),
        (case.problem.outputs, weights, outputs),
        (train, np.int64([0, 1]), counts, factors, masks, weights, np.zeros((2, 3), np.float32)),
        (kernels.Scorer, case.network, weights, center, scale, case.X, case.stop),
        (scorer.outputs, counts, outputs),
        (kernels.RowScorer(scorer).outputs, case.X[:1], np.zeros((2, 1, 3), np.float32)),
    ]


def test_an_array_of_the_wrong_type_or_too_short_is_refused(variant):
    for function, *arguments in calls(variant):
        function(*arguments)
        for i, array in enumerate(arguments):
            if isinstance(array, np.ndarray):
                for wrong in ("text", array.astype(np.complex64), array[None], array[..., :0].copy()):
                    with pytest.raises(REFUSALS):
                        function(*arguments[:i], wrong, *arguments[i + 1 :])


def test_wild_values_are_refused_or_harmless(variant):
    n_refused = 0
    for value in (-1, 0, 2**31 - 1, np.nan, np.inf):
        for which, (_, *template) in enumerate(calls(variant)):
            for i in [i for i, array in enumerate(template) if isinstance(array, np.ndarray)]:
                function, *arguments = calls(variant)[which]
                if arguments[i].dtype.kind == "f" or (arguments[i].dtype == np.int32 and np.isfinite(value)):
                    arguments[i] = np.full_like(arguments[i], value)
                    try:
                        function(*arguments)
                    except REFUSALS:
                        n_refused += 1
    # Among them: members, sizes, draws, copies and targets.
    assert n_refused >= 10


@pytest.mark.parametrize(
    "sizes", [(), (3,), (3, 0, 1), (3, -1, 1), (2**40, 2**40), (2**20, 2**20, 1), (3, 2**70)]
)
def test_impossible_networks(variant, sizes):
    with pytest.raises(REFUSALS):
        variant.Network(sizes, 0)


def test_parts_that_do_not_match(variant):
    case = Case(20, 3, (2,), 3)
    for sizes in [(4, 3), (3, 1)]:
        with pytest.raises(ValueError, match="network's"):
            variant.Problem(variant.Network(sizes, 0), case.problem.objective, 0)
    short = variant.Callback(case.sample, lambda outputs: (0.0, outputs[1:]))
    with pytest.raises(ValueError, match="objective's gradient"):
        case.kernel(case.start, variant.Problem(case.network, short, 0))


def test_the_stop_flag_ends_training_without_a_result(variant):
    case = Case(20, 3, (2,), 2)

    def ask_to_stop(_):
        case.stop[0] = 1

    with pytest.raises(CancelledError):
        case.train(variant.Backprop(case.problem, 10**9, 0, False, 0, 0.1, 0, 0), ask_to_stop, 5)


def test_a_packing_that_was_cancelled_is_not_taken_for_whole(variant):
    case = Case(20, 3, (2,), 2)
    before = case.kernel(case.start)[0]
    case.stop[0] = 1
    with pytest.raises(CancelledError):
        case.sample.load(np.int32([1, 0] * 10), case.factors, case.center, case.scale)
    case.stop[0] = 0
    case.sample.load(case.counts, case.factors, case.center, case.scale)
    assert case.kernel(case.start)[0] == before


def test_specs_that_do_not_match(variant):
    def spec(case, n, origin=None):
        drawn = np.arange(n), np.tile(case.counts, (n, 1)), np.ones((n, 2))
        trainer = variant.LBFGS(case.problem, 3, 0, False, 0)
        return variant.Spec(trainer, *drawn, np.ones_like(case.start[None]), origin, None, None)

    small, large = Case(20, 3, (2,), 2), Case(20, 3, (4,), 2)
    for make in (
        lambda: [spec(small, 2), spec(small, 1)],
        lambda: [spec(small, 2), None],
        lambda: [spec(large, 2, origin=spec(small, 2))],
        lambda: [spec(small, 2, origin=spec(small, 1))],
    ):
        with pytest.raises(REFUSALS):
            variant.train(make(), 0, None, 0)


def test_python_and_the_kernels_number_things_alike(variant):
    for plain, compiled in ((Status, variant.Status), (Purpose, variant.Purpose)):
        assert {member.name: member.value for member in plain} == {
            member.name: member.value for member in compiled if member.name != "RUNNING"
        }
