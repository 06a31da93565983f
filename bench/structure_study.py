"""The figures on structure in docs/evidence.md. Run as `python -m bench.structure_study`."""

import numpy as np

import fastboot as fb
from fastboot._text import text_table
from fastboot.structure import Evolution, Growing, Pruning, UnitChoice, sizes
from fastboot.trainers import EarlyStopping
from tests.real_tables import FOLDER
from tests.structure.cases import symmetry

TARGETS = {"breast_cancer_wisconsin": "diagnosis", "haberman": "survival", "german_credit": "risk"}
TRAINERS = [EarlyStopping(), UnitChoice(), Growing(), Pruning(), Evolution()]
N_NOISE = 20
N_SEEDS = 100


def padded_table(name):
    import pandas as pd

    X = pd.read_csv(FOLDER / f"{name}.csv")
    y = X.pop(TARGETS[name])
    noise = np.random.default_rng(0).normal(size=(len(X), N_NOISE))
    return X.join(pd.DataFrame(noise).add_prefix("noise_")), y


def padded_rows(name):
    """Each trainer's size and held-out cross-entropy, and its paired difference from the plain fit."""
    X, y = padded_table(name)
    scheme = fb.resampling.KFold(10, n_repeats=2, stratify=True)
    learners = {
        "plain": fb.Learner(),
        **{type(trainer).__name__: fb.Learner(trainer=trainer) for trainer in TRAINERS},
    }
    versus = fb.compare(X, y, learners, ["cross_entropy", "auc"], resampling=scheme)
    for label, learner in learners.items():
        weights = np.median(sizes(fb.fit_networks(X, y, learner, resampling=scheme)).weights)
        cells = [name, label, f"{weights:g}"]
        for measure in ("cross_entropy", "auc"):
            if label == "plain":
                cells.append(f"{versus[label][measure].estimate:.3f}")
            else:
                gap = versus.difference(label, "plain", measure)
                cells.append("{:+.3f} ({:+.3f}, {:+.3f})".format(gap.estimate, *gap.interval))
        yield cells


def growing_rows():
    X, y = symmetry()
    for decay in (0.01, 0):
        learner = fb.Learner(fb.Network((10,), decay=decay), Growing("error", validation=0))
        models = [fb.fit(X, y, learner, rng=seed) for seed in range(N_SEEDS)]
        units = [sizes(model).hidden[0, 0] for model in models if (model.predict(X) == y).all()]
        yield [
            f"{decay:g}",
            f"{len(units)} of {N_SEEDS}",
            f"{min(units)}, {np.median(units):g}, {max(units)}",
        ]


if __name__ == "__main__":
    print(text_table(["decay", "solved", "units: least, median, most"], list(growing_rows())), end="\n\n")
    rows = [row for name in TARGETS if (FOLDER / f"{name}.csv").exists() for row in padded_rows(name)]
    print(text_table(["table", "trainer", "weights", "cross-entropy", "AUC"], rows))
