"""Checkpoints of format version 1, which knew a job by the private classes of release 0.1.0, as version 2."""

from collections.abc import Mapping

from fastboot._checkpoints.settings import Description, Settings, describe
from fastboot.measures import BuiltinMeasure

_PLANS = {
    "AllRows": "all rows",
    "EachUnit": "leave-one-out",
    "Draws": "draws",
    "Folds": "folds",
    "ThreeParts": "hold-out",
    "Listed": "listed",
}
# The new name of each path that begins so. Paths that follow from others are dropped.
_SHARED = {
    "seed": "seed",
    "dataset.features.inputs": "data.inputs",
    "dataset.rows.task.classes": "data.classes",
    "dataset.rows.targets": "data.targets",
    "dataset.rows.groups": "data.groups",
    "dataset.weights": "data.sample_weight",
    "dataset.rows.task.costs": "costs",
    "dataset.rows.task.positive": "positive",
    "plan.n_resamples": "n_resamples",
    "plan.members": "resampling.units",
    "plan.sizes": "resampling.strata",
    "plan.draws": "resampling.draws",
    "plan.replace": "resampling.replace",
    "plan.out_of_proportion": "resampling.changes_mix",
    "plan.shuffles.members": "resampling.units",
    "plan.shuffles.sizes": "resampling.strata",
    "plan.pattern": "resampling.parts",
    "plan.drawn": "resampling.drawn",
    "plan.tested": "resampling.held_out",
}
_LEARNER = {
    "network": "network",
    "trainer": "trainer",
    "objective": "objective",
    "mix.shares": "proportions",
    "mix.size": "size",
    "rule.name": "decision",
    "rule.shift": "decision.shift",
    "rule.measure": "decision.measure",
}


def upgraded(old: Settings) -> tuple[str, Description]:
    """Return the release and the description. One that is damaged raises LookupError, TypeError or ValueError."""
    jobs = []
    for path in (f"jobs[{j}]" for j in range(old["jobs.length"])):
        jobs.append(_job(_renamed(old, {f"{path}.training.": "", f"{path}.": ""}), old[path]))
    return old["numerics.fastboot_version"], describe(jobs, old["key"])


def _renamed(old: Settings, names: Mapping[str, str]) -> Settings:
    starts = tuple(names)
    found = ((path, next(filter(path.startswith, starts))) for path in old if path.startswith(starts))
    return {names[start] + path.removeprefix(start): old[path] for path, start in found}


def _job(old: Settings, kind: str) -> list[Settings]:
    columns = range(old["dataset.coding.columns.length"])
    shared = _renamed(old, _SHARED) | {
        "data.columns": [old[f"dataset.coding.columns[{i}].name"] for i in columns],
        "data.levels": [old[f"dataset.coding.columns[{i}].levels"] for i in columns],
        "resampling.kind": _PLANS[old["plan"]],
        "keeps": {"Training": None, "_ErrorCount": "errors"}[kind],
    }
    parts = [{"warm_start": start is not None} for start in old["starts"]]
    return [shared, *(part | _learner(_renamed(old, {f"recipes[{i}].": ""})) for i, part in enumerate(parts))]


def _learner(old: Settings) -> Settings:
    exact = {"objective.measure": "objective"} if old["objective"] == "ExactMeasure" else {}
    new = _renamed(old, exact | _LEARNER)
    for path in [path for path, value in new.items() if value == "BuiltinMeasure"]:
        new[path] = BuiltinMeasure(new.pop(f"{path}.kind"), tuple(new.pop(f"{path}.arguments")))
    # A custom measure kept its public attributes in private fields.
    for measure in [path.removesuffix("._given") for path, value in new.items() if value == "Traits"]:
        private = {path: new.pop(path) for path in list(new) if path.startswith(f"{measure}._")}
        for name in ("_name", "_given.direction", "_given.target", "_given.bounds", "_given.needs"):
            new[f"{measure}.{name.removeprefix('_given.').lstrip('_')}"] = private[f"{measure}.{name}"]
    return new
