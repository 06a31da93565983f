"""Every kind of learner and scheme must pickle, need no key, and not depend on how its resamples are cut."""

import numpy as np
import pytest

import fastboot as fb
from fastboot import objectives, resampling, structure, trainers
from fastboot.measures import get_measure
from tests.cluster.jobs import table

SMALL = fb.Network(hidden=(2,))
GENETIC = trainers.Genetic(population_size=6, max_iter=3)
SETTINGS = {
    "backprop": {"trainer": trainers.Backprop(batch_size=1, max_iter=5)},
    "noise reaction": {"trainer": trainers.NoiseReaction(max_iter=5)},
    "genetic": {"trainer": GENETIC, "objective": "precision, recall>=0.5"},
    "goals": {"trainer": GENETIC, "objective": "goals(recall>=0.9, precision>=0.6)"},
    "smooth": {"objective": "0.7*auc + 0.3*f1"},
    "figure of merit": {"objective": objectives.FigureOfMerit()},
    "tuned": {"decision": get_measure("f1"), "size": 30},
    "early stopping": {"trainer": trainers.EarlyStopping("auc")},
    "pruning": {"trainer": structure.Pruning()},
    "growing": {"trainer": structure.Growing()},
    "unit choice": {"trainer": structure.UnitChoice()},
}
SCHEMES = [
    resampling.KFold(2, 2, stratify=True),
    resampling.HoldOut(0.2, 0.2, 4),
    resampling.LeaveOneOut(),
    resampling.ClassProportions({True: 0.5}, n_resamples=4),
]
CASES = {
    name: (fb.Learner(SMALL, **settings), resampling.Bootstrap(4)) for name, settings in SETTINGS.items()
}
CASES |= {type(scheme).__name__: (fb.Learner(SMALL), scheme) for scheme in SCHEMES}


@pytest.mark.parametrize("name", CASES)
def test_a_shard_in_another_process_joins_to_the_same_bits(name, pool, tmp_path):
    learner, scheme = CASES[name]
    X, y = table()

    def answers(**keywords):
        fits = fb.fit_networks(X, y, learner, resampling=scheme, **keywords)
        return np.column_stack([fits.loss, fits.predict(X), fits.layers[0][0].reshape(len(fits), -1)])

    with pytest.raises(fb.ShardFinished):
        answers(executor=pool, checkpoint=fb.Checkpoint(tmp_path, shard=(1, 2)))
    np.testing.assert_array_equal(answers(checkpoint=tmp_path), answers(n_threads=1))
