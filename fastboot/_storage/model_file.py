"""The model file, as docs/formats.md specifies it. Every released version must stay readable for good."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastboot._arrays import MAX_CLASSES, MAX_INPUTS, Doubles
from fastboot._checks import listing
from fastboot._data import Coding, ColumnSummary, ErrorSummary, RowDigest
from fastboot._families import Ensemble, read_ensemble
from fastboot._families.stored_arrays import Arrays, Checked, require
from fastboot._outcomes import REGRESSION, Task
from fastboot._storage.versioned import FileKind
from fastboot._text import Interval
from fastboot._version import __version__
from fastboot.exceptions import InputError
from fastboot.measures import Rule

if TYPE_CHECKING:
    from fastboot._storage.model_description import ModelEntry, ShapeEntry

# What a `Coding` and the description call by the same names.
_OF_CODING = (
    "target",
    "missing",
    "not_missing",
    "spellings",
    "target_spelling",
    "weight_column",
    "group_column",
    "left_out",
)
_BOUNDS = {None: (-math.inf, math.inf), "never_negative": (0.0, math.inf), "never_positive": (-math.inf, 0.0)}


class Provenance(NamedTuple):
    """What a model remembers of its making. Version 1 held none of it."""

    summaries: tuple[ColumnSummary, ...] = ()
    measure: str | None = None
    estimate: float | None = None
    interval: Interval | None = None
    score_summary: ColumnSummary | None = None
    errors: ErrorSummary | None = None
    digest: RowDigest | None = None


# The digest is too long for JSON, and is an array.
_DESCRIBED = tuple(name for name in Provenance._fields if name != "digest")


class StoredMember(NamedTuple):
    """`offsets` (n, n_outputs) correct each fit for its mix."""

    family: str | None
    share: float
    ensemble: Ensemble
    offsets: Doubles


class StoredModel(NamedTuple):
    """`rule` reads the blend of the members' averages."""

    members: list[StoredMember]
    rule: Rule
    coding: Coding
    seed: int
    provenance: Provenance


def model_arrays(model: StoredModel) -> Arrays:
    from fastboot._storage.column_entry import ColumnEntry
    from fastboot._storage.model_description import MemberEntry, ModelEntry

    members, rule, coding, seed, provenance = model
    task, written = rule.task, [member.ensemble.to_file() for member in members]
    shapes = [{"family": member.family, **shape} for member, (shape, _) in zip(members, written, strict=True)]
    # A single member that has layers is described at the top level, as in version 1.
    plain = len(members) == 1 and "hidden" in shapes[0]
    description = ModelEntry(
        written_by=__version__,
        seed=int(seed),
        task=task.name,  # type: ignore[arg-type]
        match_by_name=coding.by_name,
        **{name: getattr(coding, name) for name in _OF_CODING},
        columns=tuple(ColumnEntry(**vars(code)) for code in coding.columns),
        **{name: getattr(provenance, name) for name in _DESCRIBED},
        **(shapes[0] if plain else {}),
    )
    if not plain:
        description.members = tuple(
            MemberEntry(share=min(member.share, 1.0), **shape)
            for member, shape in zip(members, shapes, strict=True)
        )
    arrays: Arrays = {}
    for number, member in enumerate(members):
        own = written[number][1] | ({"offsets": member.offsets} if task.n_classes else {})
        arrays |= {("" if plain else f"member_{number}.") + name: array for name, array in own.items()}
    if task.n_classes:
        description.positive, description.probabilities = int(task.positive), bool(rule.probabilistic)
        description.decision = "least_cost" if rule.by_risk else "largest"
        arrays |= {"classes": task.classes, "shift": rule.shifts[0], "costs": task.costs}
    elif 0 in task.bounds:
        description.sign = "never_negative" if task.bounds[0] == 0 else "never_positive"
    if task.cost_columns is not None:
        arrays["cost_columns"] = task.cost_columns
    if provenance.digest is not None:
        description.has_digest = True
        arrays["digest"] = provenance.digest.to_array()
    arrays["description"] = np.frombuffer(description.encode(), np.uint8)
    return arrays


def model_from(arrays: Checked, version: int) -> StoredModel:
    from fastboot._storage.model_description import ModelEntry

    description = ModelEntry.decode(arrays.array("description", np.uint8, None).tobytes())
    require(description.seed < 2**64, "its seed is too large")
    coding, rule = _coding_from(description), _rule_from(description, arrays, version)
    parts: list[tuple[ShapeEntry, float, Checked]] = [
        (one, one.share, arrays.within(f"member_{i}.")) for i, one in enumerate(description.members)
    ]
    require(parts or description.hidden is not None, "its description has neither 'hidden' nor 'members'")
    members = []
    for shape, share, own in parts or [(description, 1.0, arrays)]:
        ensemble = read_ensemble(shape, own, coding, rule.task)
        size = len(ensemble.status), rule.task.n_outputs
        offsets = own.finite("offsets", np.float64, *size) if rule.task.n_classes else np.zeros(size)
        members.append(StoredMember(shape.family, share, ensemble, offsets))
    require(math.isclose(sum(member.share for member in members), 1), "its members' shares do not sum to 1")
    digest = RowDigest.from_array(arrays.array("digest", np.uint8, None)) if description.has_digest else None
    require(not arrays.unread, f"it has arrays that do not belong: {listing(sorted(arrays.unread))}")
    require(len(description.summaries) in (0, len(coding.columns)), "it has not a summary for each column")
    if (errors := description.errors) is not None:
        has_columns = all(factor.column < len(coding.columns) for factor in errors.factors)
        require(
            has_columns and (description.summaries or not errors.extrapolates), "its errors are not valid"
        )
    provenance = Provenance(**{name: getattr(description, name) for name in _DESCRIBED}, digest=digest)
    return StoredModel(members, rule, coding, description.seed, provenance)


def _coding_from(description: ModelEntry) -> Coding:
    from fastboot._storage.column_entry import codes_from

    coding = Coding(
        codes_from(description.columns),
        description.match_by_name,
        **{name: getattr(description, name) for name in _OF_CODING},
    )
    n_given, left_out = len(coding.names) + len(coding.left_out), coding.left_out
    require(
        len(set(left_out)) == len(left_out) and max(left_out, default=0) < n_given,
        "its description has no valid 'left_out'",
    )
    require(coding.target_spelling.decimal in (".", ","), "the decimal mark of its target is not valid")
    require(coding.n_inputs <= MAX_INPUTS, f"it has {coding.n_inputs:,} inputs")
    return coding


def _rule_from(description: ModelEntry, arrays: Checked, version: int) -> Rule:
    if description.task == REGRESSION:
        return Rule.plain(Task(np.empty(0), np.empty((0, 0)), 0, bounds=_BOUNDS[description.sign]), True)
    classes, by_risk = arrays.array("classes", None, None), description.decision == "least_cost"
    n_classes, positive, probabilistic = len(classes), description.positive, description.probabilities
    require(2 <= n_classes <= MAX_CLASSES, f"it has {n_classes:,} classes")
    finite = classes.dtype.kind != "f" or np.isfinite(classes).all()
    require(finite and (classes[:-1] < classes[1:]).all(), "its classes are not distinct and in order")
    if positive is None or positive >= n_classes or probabilistic is None or description.decision is None:
        raise InputError("its description has no valid 'positive', 'probabilities' or 'decision'")
    costs, columns = 1 - np.eye(n_classes), None
    if version > 1 and "cost_columns" in arrays.unread:
        columns = arrays.array("cost_columns", np.int32, n_classes, n_classes)
        numeric = [i for i, column in enumerate(description.columns) if column.levels is None]
        require(np.isin(columns, [-1, *numeric]).all(), "its cost_columns are not valid")
    if by_risk or version > 1:
        costs = arrays.finite("costs", np.float64, n_classes, n_classes)
        require(
            (n_classes > 2 or not by_risk or columns is not None) and (costs >= 0).all() and costs.any(),
            "its costs are not valid",
        )
    task = Task(classes, costs, positive, columns)
    rule = Rule.plain(task, probabilistic).shifted(arrays.finite("shift", np.float64, task.n_outputs))
    return replace(rule, name="min_risk" if by_risk else "threshold", by_risk=by_risk)


MODEL_FORMAT = FileKind("model", 3, model_arrays, model_from)
