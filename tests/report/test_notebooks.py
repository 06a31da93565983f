"""Each result is a table in a notebook, with the cells that it prints."""

from xml.etree import ElementTree

import numpy as np
import pytest

import fastboot as fb
from tests.report.cases import AWKWARD, tuned
from tests.simulated import table

X, CODES = table(200)
Y = np.array(AWKWARD[:2])[CODES]
LINEAR, FOLDS = fb.Learner(fb.Network(hidden=())), fb.resampling.KFold(3, stratify=True)
RESULTS = {
    "tune": lambda: tuned("many"),
    "scores": lambda: tuned().scores,
    "assess": lambda: fb.assess(X, Y, LINEAR, resampling=FOLDS),
    "compare": lambda: fb.compare(X, Y, dict.fromkeys(AWKWARD[:2], LINEAR), resampling=FOLDS),
    "validate": lambda: fb.validate(fb.fit(X, Y, LINEAR), X, Y, "auc"),
    "explain": lambda: fb.explain(fb.fit(X, Y, LINEAR), X, Y),
    "learning_curve": lambda: fb.experiments.learning_curve(X, Y, LINEAR, resampling=FOLDS),
    "permutation_test": lambda: fb.experiments.permutation_test(X, Y, LINEAR, n_permutations=3),
    "pareto_front": lambda: fb.experiments.pareto_front(X, Y, population_size=8, max_iter=2),
    "symmetry": lambda: fb.experiments.symmetry(64, n_resamples=2),
    "optimal_proportions": lambda: fb.optimal_proportions(dict(zip(AWKWARD, [56, 8], strict=False)), 40),
    "optimal_draws": lambda: fb.theory.optimal_draws([56, 8], 64),
    "sizes": lambda: fb.structure.sizes(fb.fit(X, Y)),
    "card in bins": lambda: fb.deployment.scorecard(fb.fit(X, Y), X, Y),
    "scorecard": lambda: fb.deployment.scorecard(fb.fit(X, Y, fb.Learner(fb.Network((), inputs="curves")))),
}


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.filterwarnings("ignore::fastboot.exceptions.FastbootWarning")
def test_it_shows_what_it_prints(name):
    result = RESULTS[name]()
    shown = ElementTree.fromstring(result._repr_html_())
    assert {element.tag for element in shown.iter()} <= {
        "div",
        "p",
        "pre",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert len(shown.findall(".//td")) > 3
    assert " ".join(shown.itertext()).split() == str(result).split()
