"""Small tuned results, each computed once."""

import dataclasses
import warnings
from functools import cache

import numpy as np

import fastboot as fb
from fastboot.measures import Predictions
from tests.simulated import table

AWKWARD = ["<script>alert(1)</script>", "_under $1 or $2^", "日本語\U00013000\x07", "very long " * 30]


@cache
def tuned(kind="two", **settings):
    X, y = table(240, 3, {"many": 4, "regression": 0}.get(kind, 2))
    if kind == "many":
        y = np.array(AWKWARD)[y]
    elif kind != "regression":
        y = np.array(["good", "bad"])[y]
        settings = {"costs": {"bad": 5}, **settings}
    if kind == "rarer in use":
        settings["prevalence"] = {"bad": 0.05, "good": 0.95}
    if kind == "fixed mix":
        settings["proportions"] = {"bad": 0.5}
    # So few resamples leave some rows unjudged.
    scheme = fb.resampling.Bootstrap(5, stratify=kind != "regression")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fb.exceptions.EstimateWarning)
        return fb.tune(X, y, hidden=2, resampling=scheme, n_threads=1, **settings)


def with_predictions(y, scores, **fields):
    """A result with other out-of-fold predictions, for sizes and cases that would take long to train."""
    predictions = Predictions(y, scores[None], **fields)
    held_out = {"_predictions": predictions, "_spread": scores * (1 - scores) / 4}
    classes = dict(enumerate(np.bincount(y, minlength=scores.shape[1]).tolist()))
    return dataclasses.replace(tuned(), classes=classes, positive=predictions.positive, **held_out)
