"""mypy does not read the templates, so these pages take every branch of them, and a stale name fails here."""

import dataclasses
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import BaseLoader, nodes
from sklearn.dummy import DummyClassifier

import fastboot as fb
from fastboot.report import _render, page_bytes
from tests.report.cases import Read, tuned
from tests.simulated import table

# Each is markup in HTML, in an attribute or in Jinja.
ODD = """<u a='1'>&lt;"{{ 7*6 }}{% if"""
COLUMNS, LABELS = [f"{ODD} {n}" for n in range(32)], np.array([f"{n} {ODD}" for n in range(7)])
LINEAR, FOLDS = fb.Learner(fb.Network(hidden=())), fb.resampling.KFold(3, 2)


def rows(n_classes=2, n_columns=3, n_rows=200):
    X, y = table(n_rows, n_columns, n_classes)
    return pd.DataFrame(X, columns=COLUMNS[:n_columns]), LABELS[y] if n_classes else y


def tune_pages(folder):
    X, y = rows(n_columns=17)
    frame = X.assign(**{ODD: y, "subject": np.arange(200) // 2, "constant": 1})
    frame.loc[0, ODD] = None
    frame.to_csv(path := folder / "a&b <c>.csv", index=False)
    read = fb.tables.read_table(path, target=ODD, groups="subject")
    stated = {"monotone": {COLUMNS[0]: 1}, "prevalence": {LABELS[1]: 0.1}, "costs": {LABELS[1]: 4}}
    result = fb.tune(read.X, read.y, groups=read.groups, models=["linear", "additive"], **stated)
    yield "tune of a file", result, {"table": read, "folder": Path(ODD)}
    checked = fb.validate(result.model, read.X + 0.01, read.y, groups=read.groups)
    yield "validate on a file", checked, {"table": read}
    yield "tune of a blend", fb.tune(*rows(), measure="f1"), {}
    yield "tune of two classes", dataclasses.replace(tuned(), weighted=True, by_time=True, n_copies=3), {}
    yield "tune with a budget", tuned(size=100), {}
    yield "tune of many classes", tuned("many"), {}
    yield "tune of a quantity", tuned("regression"), {}
    X, y = rows(7)
    plain = {"hidden": (), "decay": 1.0, "proportions": "natural"}
    yield "tune of seven classes", fb.tune(X, y, **plain), {}
    yield "tune of no use", fb.tune(X, y, learner=DummyClassifier()), {}


def model_pages(folder):
    X, y = rows()
    model, new, later = fb.fit(X[:100], y[:100], LINEAR), X[100:], y[100:]
    grouped = new.assign(site=LABELS[np.arange(100) % 2])
    options = {"by": "site", "groups": np.arange(100) // 2, "against": new[COLUMNS[0]].to_numpy()}
    yield "validate against a score", fb.validate(model, grouped, later, **options), {}
    one_class = later == LABELS[0]
    yield "validate on one class", fb.validate(model, grouped[one_class], later[one_class], by="site"), {}
    yield "explain", fb.explain(model, new, later), {}
    X, y = rows(0)
    grouped = X.assign(site=np.arange(200) % 2)
    yield "validate a quantity", fb.validate(fb.fit(X[:100], y[:100], LINEAR), grouped, y, by="site"), {}
    X, y = rows(3)
    yield "validate many classes", fb.validate(fb.fit(X[:100], y[:100], LINEAR), X[100:], y[100:]), {}
    X, y = rows(n_columns=32)
    yield "scorecard of many columns", fb.deployment.scorecard(fb.fit(X, y, LINEAR), X, y), {}
    yield "explain many columns", fb.explain(fb.tune(X, y, hidden=(), decay=1.0).model, X), {}


def life_pages(folder):
    X, y = rows(n_rows=600)
    X[ODD] = LABELS[np.arange(600) % 2]
    model, new = fb.fit(X[:200], y[:200], LINEAR), X[200:].assign(month=LABELS[np.arange(400) // 200])
    moved = model.recalibrate(new, y[200:])
    yield "recalibrate", moved.recalibrations[0], {}
    yield "monitor one period", fb.monitor(moved, new), {}
    new.loc[500:, [ODD, COLUMNS[0]]] = LABELS[2], np.nan
    yield "monitor", fb.monitor(model, new, by="month"), {}


def outcome_pages(folder):
    X, y = rows(n_columns=5)
    rng, rates = np.random.default_rng(0), np.exp(X[COLUMNS[0]].to_numpy() / 2)
    counts, X = rng.poisson(rates), X.assign(**{ODD: LABELS[np.arange(200) % 3]})
    yield "tune of counts", fb.tune(X, counts, task="count", models="linear"), {}
    yield "validate a tariff", fb.validate(rates, X, counts, task="count", against=rates**2), {}
    yield "validate with no column", fb.validate(rates, np.ones((200, 1)), counts, task="count"), {}
    ends = fb.Surv(rng.exponential(1 / rates), rng.integers(0, 3, 200))
    yield "tune of competing events", fb.tune(X, ends, horizon=1, models="linear"), {}
    yield "validate labels", fb.validate(y[::-1], X, y), {}


def study_pages(folder):
    X, y = rows()
    yield "assess", fb.assess(X, y, LINEAR, ["auc", "brier"], resampling=FOLDS), {}
    yield "assess with no interval", fb.assess(X, y, LINEAR, resampling=fb.resampling.Bootstrap(1)), {}
    yield "compare", fb.compare(X, y, dict.fromkeys(LABELS[:2].tolist(), LINEAR), resampling=FOLDS), {}
    yield "learning curve", fb.experiments.learning_curve(X, y, LINEAR, resampling=FOLDS), {}
    yield (
        "stability",
        fb.experiments.stability(X.assign(**{ODD: y[::-1]}), y, n_resamples=2, models="linear"),
        {},
    )
    yield "stability of a quantity", fb.experiments.stability(*rows(0), n_resamples=2, models="linear"), {}
    # Of four sites, the second has no events and the third ends before the horizon.
    sites = np.arange(len(y)) % 4
    ends = fb.Surv(np.linspace(0.1, 3, len(y)) / np.where(sites == 2, 9, 1), (sites != 1) & (y == y[0]))
    by_site = fb.experiments.internal_external(X, ends, sites=LABELS[sites], horizon=1, hidden=(), decay=1)
    yield "internal-external", by_site, {}
    halves = fb.experiments.internal_external(X, y, sites=np.where(y == y[0], sites, 0), hidden=(), decay=1)
    yield "internal-external with sites of one class", halves, {}
    yield "permutation test", fb.experiments.permutation_test(X, y, LINEAR, n_permutations=3), {}
    yield "symmetry", fb.experiments.symmetry(64, n_resamples=2), {}
    stopped = fb.trainers.LBFGS(max_iter=1)
    yield "symmetry unfitted", fb.experiments.symmetry(64, n_resamples=1, hidden=1, trainer=stopped), {}
    yield "proportions", fb.optimal_proportions(dict(zip(LABELS.tolist(), [56, 8], strict=False)), 40), {}


def pages(folder):
    """Each page's name and bytes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fb.exceptions.FastbootWarning)
        results = [*tune_pages(folder), *model_pages(folder), *outcome_pages(folder), *study_pages(folder)]
        results += life_pages(folder)
    given = [f"{ODD} {n}" for n in range(4)]
    for name, result, options in results:
        yield name, page_bytes(result, options.get("table"), f"run  {ODD}", given, options.get("folder"))


class Tracing(BaseLoader):
    """Loads the templates with a call at the head of each branch, which strikes it off `unreached`."""

    def __init__(self, loader):
        self.loader, self.unreached = loader, set()

    def reach(self, branch):
        self.unreached.discard(branch)
        return True

    def load(self, environment, name, globals=None):
        tree = environment.parse(self.loader.get_source(environment, name)[0])

        def call(node, part):
            self.unreached.add(branch := f"{name}:{node.lineno} {type(node).__name__}.{part} #{number}")
            return nodes.Call(nodes.Name("reach", "load"), [nodes.Const(branch)], [], None, None)

        for number, node in enumerate(list(tree.find_all(nodes.Node))):  # noqa: B007
            if isinstance(node, nodes.If | nodes.For | nodes.Macro | nodes.CallBlock):
                for part in ("body", "else_"):
                    if statements := getattr(node, part, None):
                        statements.insert(0, nodes.ExprStmt(call(node, part)))
            elif isinstance(node, nodes.CondExpr | nodes.And | nodes.Or):
                for part in ("expr1", "expr2", "right"):
                    if expression := getattr(node, part, None):
                        setattr(node, part, nodes.And(call(node, part), expression))
        code = environment.compile(tree.set_lineno(1).set_environment(environment), name)
        return environment.template_class.from_code(environment, code, {**globals, "reach": self.reach})


def unsaved(plot, result, **options):
    """Saving a figure takes most of a page's time, and other tests do it."""
    plot(result, fb.plots.file_axes(), **options)
    return b"<svg/>"


def test_every_branch_renders_and_users_text_stays_text(tmp_path, monkeypatch):
    environment = _render._environment.__wrapped__()
    templates = environment.list_templates()
    environment.loader = tracing = Tracing(environment.loader)
    environment.globals["reach"] = tracing.reach
    for name in templates:
        environment.get_template(name)
    monkeypatch.setattr(_render, "_environment", lambda: environment)
    monkeypatch.setattr(fb.plots, "svg", unsaved)
    for name, content in pages(tmp_path):
        (tmp_path / "r.html").write_bytes(content)
        text = Read(tmp_path / "r.html").text
        assert f"run  {ODD}" in text, name
        assert f"{ODD} 3." in text, name
        assert text.count("Groups") < 2, name
        # Escaped twice, it would show an entity that it does not hold.
        assert not re.search(r"&(?!lt;)#?\w+;|&lt;u", text), name
    assert not sorted(tracing.unreached)
