"""Small tuned results, each computed once, and a reader of pages."""

import base64
import dataclasses
import re
import warnings
from functools import cache
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

import fastboot as fb
from fastboot.measures import Predictions
from tests.simulated import table

AWKWARD = ["<script>alert(1)</script>", "_under $1 or $2^", "日本語\U00013000\x07", "very long " * 30]
TAGS = "html head meta title style body main section h1 h2 h3 small p pre ul li dl dt dd div table thead tbody tr th td"
# A Python repr, a negative zero, or a plural after 1.
AMISS = r"\w\(\w+=|np\.\w+\(|<\w+ object|\bnan\b|\bNone\b|-0\.0+(?!\d)|(?<![\d.,])1 (\w+ )?(model|network|row|fit)s"


class Read(HTMLParser):
    """A page's text, headings and figures' text. It must hold only plain elements, and refer to nothing outside."""

    def __init__(self, path):
        super().__init__()
        self.text, self.headings, self.figures = "", [], []
        self.feed(path.read_text("utf-8"))
        assert "url(" not in self.text
        assert not re.search(AMISS, self.text.partition("@page")[2].partition("Reproduce it")[0])

    def handle_starttag(self, tag, attributes):
        assert tag in [*TAGS.split(), "figure", "figcaption", "img"]
        if tag == "img":
            kind, _, content = dict(attributes)["src"].partition(",")
            assert kind == "data:image/svg+xml;base64"
            self.figures.append(" ".join(ElementTree.fromstring(base64.b64decode(content)).itertext()))

    def handle_data(self, data):
        self.text += data
        if self.lasttag == "h2" and data.strip():
            self.headings.append(data)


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
