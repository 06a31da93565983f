"""Every job that takes a table. The commands write their reports, and the longest studies have few resamples."""

from functools import partial

import fastboot as fb
from bench.jobs.clock import command

FEW = 20


def jobs(case):
    """Yield each job's name, the work from Python, and the work from the command."""
    X, y, model, studies = case.X, case.y, case.model, fb.experiments
    target, out, outcomes = ("--target", case.target), ("--out", case.folder / "out"), case.outcomes

    def trains(name, *words, columns=(case.target,)):
        return command(name, case.file_with(*columns), "--target", columns[0], *words, *out)

    def applies(name, *words, columns=(case.target,)):
        return command(name, case.model_file, case.file_with(*columns), *words)

    yield (
        "read_table",
        partial(fb.tables.read_table, case.file, target=case.target),
        command("info", case.file, *target),
    )
    yield "tune", partial(fb.tune, X, y), trains("tune")
    yield "tune, quick", partial(fb.tune, X, y, effort="quick"), trains("tune", "--effort", "quick")
    yield "tune, a quantity", partial(fb.tune, X, outcomes["quantity"]), trains("tune", columns=["quantity"])
    yield (
        "tune, a count",
        partial(fb.tune, X, outcomes["count"], task="count"),
        trains("tune", "--task", "count", columns=["count"]),
    )
    yield (
        "tune, censored times",
        partial(fb.tune, X, fb.Surv(outcomes["time"], outcomes["event"]), horizon=1),
        trains("tune", "--event", "event", "--horizon", 1, columns=["time", "event"]),
    )
    yield "predict", partial(model.predict_proba, X), applies("predict")
    yield "contributions", partial(model.contributions, X), applies("predict", "--reasons", 3)
    yield "validate", partial(fb.validate, model, X, y), applies("validate", *target, *out)
    yield (
        "validate, by 100 levels",
        partial(fb.validate, model, X.assign(branch=case.levels["branch"]), y, by="branch"),
        applies("validate", "--by", "branch", *target, *out, columns=[case.target, "branch"]),
    )
    yield "explain", partial(fb.explain, model, X, y), applies("explain", *target, *out)
    yield (
        "monitor",
        partial(fb.monitor, model, X.assign(month=case.levels["month"]), by="month"),
        applies("monitor", "--by", "month", *out, columns=["month"]),
    )
    yield "recalibrate", partial(model.recalibrate, X, y), applies("recalibrate", *target, *out)
    card = "--table", case.folder / "card.csv", "--points", 600, "--odds", 50, "--pdo", 20
    yield (
        "scorecard",
        partial(fb.deployment.scorecard, model, X, points=600, odds=50, pdo=20),
        command("export", case.model_file, "--rows", case.file, *card),
    )
    yield "assess", partial(fb.assess, X, y), trains("assess")
    yield "learning_curve", partial(studies.learning_curve, X, y), trains("learning-curve")
    yield (
        f"permutation_test, {FEW}",
        partial(studies.permutation_test, X, y, n_permutations=FEW),
        trains("permutation-test", "--permutations", FEW),
    )
    yield (
        f"stability, {FEW} linear",
        partial(studies.stability, X, y, n_resamples=FEW, models="linear"),
        trains("stability", "--resamples", FEW, "--models", "linear"),
    )
    yield (
        "internal_external, linear",
        partial(studies.internal_external, X, y, sites=case.levels["site"], models="linear"),
        trains("internal-external", "--sites", "site", "--models", "linear", columns=[case.target, "site"]),
    )
