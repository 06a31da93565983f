"""The paper's experiment at 64 draws, end to end: drawing, training, and errors on all patterns."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from bench.peers import with_sklearn
from fastboot.experiments import symmetry, symmetry_table


def with_scikit_learn(n_resamples):
    X, y = symmetry_table()
    rng, means = np.random.default_rng(0), []
    for mix in range(4, 64, 4):
        errors = []
        for b in range(n_resamples):
            rows = np.r_[rng.choice(np.flatnonzero(y), mix), rng.choice(np.flatnonzero(~y), 64 - mix)]
            counts = np.bincount(rows, minlength=64)
            model = with_sklearn.fit(
                X - 0.5, y, counts, hidden_layer_sizes=6, solver="lbfgs", alpha=0, random_state=b
            )
            errors.append((model.predict(X - 0.5) != y).sum())
        means.append(np.mean(errors))
    return means


@pytest.fixture
def nnet():
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(nnet)"]).returncode:
        yield None
        return
    script = Path(__file__).parent / "peers" / "symmetry.R"
    with subprocess.Popen(["Rscript", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as r:

        def run(n_resamples):
            print(n_resamples, file=r.stdin, flush=True)
            return [float(word) for word in r.stdout.readline().split()]

        yield run


@pytest.mark.parametrize("n_resamples", [100, 2000])
def test_the_papers_experiment(n_resamples, versus, nnet):
    """The paper trains 100 networks a mix, and 2000 place its minimum. The peers' loops are timed on fewer."""

    def ours():
        return [row.mean_errors for row in symmetry(64, n_resamples=n_resamples, n_threads=1).rows]

    peers = {"scikit-learn": lambda: with_scikit_learn(10)}
    if nnet:
        peers["R nnet"] = lambda: nnet(100)
    errors = {name: round(float(np.mean(run())), 1) for name, run in {"ours": ours, **peers}.items()}
    assert max(errors.values()) < 1.3 * min(errors.values())
    targets = {"scikit-learn": 550, "R nnet": 110}
    versus(
        ours,
        peers,
        scale={"scikit-learn": n_resamples / 10, "R nnet": n_resamples / 100},
        targets=targets,
        mean_errors=errors,
    )
