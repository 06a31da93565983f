import numpy as np
import pytest

import fastboot as fb
from bench.peers import with_sklearn
from fastboot._data import read_dataset
from tests.real_tables import table_path

TABLES = {
    "german_credit": ("risk", {"bad": 5}, 10.0),
    "mammography": ("finding", {"calcification": 10}, 1.0),
}
SCHEME = fb.resampling.Bootstrap(10)


def ours(table, decay, trainer):
    learner = fb.Learner(fb.Network(8, decay=decay), trainer)
    return fb.fit_networks(table.X, table.y, learner, resampling=SCHEME, n_threads=1)


def scikit_learn(table, decay):
    """A loop of L-BFGS fits with default stopping, on our resamples and scaling; it gives the penalised losses."""
    inputs = read_dataset(table.X, table.y).inputs
    start = ours(table, decay, fb.trainers.LBFGS(max_iter=0))
    counts = [np.bincount(rows, minlength=len(inputs)) for rows in SCHEME.indices(table.y)]
    settings = {"hidden_layer_sizes": 8, "solver": "lbfgs", "alpha": decay}
    return lambda: [
        with_sklearn.fit(
            (inputs - start.center[b]) / start.scale[b], table.y, counts[b], random_state=b, **settings
        ).loss_
        for b in range(SCHEME.n_resamples)
    ]


@pytest.mark.parametrize("trainer", [fb.trainers.LBFGS, fb.trainers.ConjugateGradient])
@pytest.mark.parametrize("name", TABLES)
def test_time_to_the_same_loss(name, trainer, versus):
    """We get the fewest iterations, in steps of 10%, whose mean loss is within 0.1% of the peer's."""
    target, _, decay = TABLES[name]
    table = fb.tables.read_table(table_path(f"{name}.csv"), target=target)
    peer = scikit_learn(table, decay)
    goal = np.mean(peer())
    tries = (trainer(max_iter=round(20 * 1.1**step), tol=0) for step in range(50))
    enough = next(tried for tried in tries if ours(table, decay, tried).loss.mean() <= 1.001 * goal)
    targets = {"scikit-learn": 15} if trainer is fb.trainers.LBFGS else {}
    versus(
        lambda: ours(table, decay, enough),
        {"scikit-learn": peer},
        rounds=3,
        targets=targets,
        iterations=enough.max_iter,
    )


@pytest.mark.parametrize("name", TABLES)
def test_tune_against_200_fits(name, versus):
    target, costs, decay = TABLES[name]
    table = fb.tables.read_table(table_path(f"{name}.csv"), target=target)
    versus(
        lambda: fb.tune(table.X, table.y, costs=costs, n_threads=1),
        {"200 scikit-learn fits": scikit_learn(table, decay)},
        rounds=2,
        scale={"200 scikit-learn fits": 200 / SCHEME.n_resamples},
        targets={"200 scikit-learn fits": 1},
    )
