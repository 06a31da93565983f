"""Few resamples and many workers: the parts of a resample, and the candidates to score, are shared out."""

import dataclasses
import threading

import numpy as np
import pytest

import fastboot as fb
from fastboot._data import read_dataset
from fastboot._parallel import Execution, Span
from fastboot._parallel.jobs import split_by_parts
from fastboot._training import Training, make_recipe
from fastboot.resampling import KFold, make_plan
from tests.cluster.jobs import table


def job(n_folds):
    dataset = read_dataset(*table())
    curves = fb.Network((8,), inputs="curves")
    learners = [fb.Learner(fb.Network(size, inputs="robust")) for size in ((), (4,), (4,))]
    learners += [fb.Learner(curves, fb.trainers.AdamW(max_iter=steps)) for steps in (400, 800)]
    recipes = [make_recipe(learner, dataset) for learner in learners]
    recipes[2] = dataclasses.replace(recipes[2], start=1)
    return Training(dataset, recipes, make_plan(KFold(n_folds), dataset, 0), 0)


def test_parts_that_share_work_stay_together_and_the_slowest_go_first():
    span = Span(0, 0, 2, (0, 1, 2, 3, 4))
    assert [one.parts for one in split_by_parts([span], [job(2)], 2)] == [(3, 4), (1, 2), (0,)]
    assert split_by_parts([span], [job(2)], 1) == [span]
    assert len(split_by_parts([span._replace(stop=8)], [job(8)], 2)) == 1


def test_they_give_the_same_bits_and_count_once(tmp_path, capsys):
    [whole] = Execution(1).run(job(2))
    for _ in range(2):
        [shared] = Execution(4, progress=True, checkpoint=tmp_path).run(job(2))
        assert shared.keys() == whole.keys()
        for key, array in whole.items():
            np.testing.assert_array_equal(shared[key], array)
    assert "2 of 2 resamples are in the checkpoint" in capsys.readouterr().err


@pytest.mark.parametrize(("n_items", "stays"), [(7, True), (2, False)])
def test_each_item_keeps_to_its_worker_unless_there_are_threads_to_spare(n_items, stays):
    def work(item, execution):
        inner = execution.gather(lambda start, stop, _: np.full(stop - start, threading.get_ident()), 9, 2)
        return item, bool((inner == threading.get_ident()).all())

    assert [*Execution(4).each(work, range(n_items))] == [(item, stays) for item in range(n_items)]
