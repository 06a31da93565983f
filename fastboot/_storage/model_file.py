"""The model file, as docs/formats.md specifies it. Every released version must stay readable for good."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fastboot._arrays import MAX_INPUTS
from fastboot._checks import listing
from fastboot._data import Coding, ColumnSummary, ErrorSummary, RecalibrationRecord, RowDigest
from fastboot._families import read_ensemble
from fastboot._npz import Arrays, Checked, require
from fastboot._outcomes import OUTCOMES
from fastboot._storage.versioned import FileKind
from fastboot._text import Interval
from fastboot._training import Blend, Fitted, Member
from fastboot._version import __version__
from fastboot.exceptions import InputError
from fastboot.measures import Rule, stored_measure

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
    "exposure_column",
    "event_column",
    "start_column",
    "event_spelling",
    "exposure_spelling",
    "left_out",
    "y_name",
)


class Provenance(NamedTuple):
    """What a model records of its training and of its estimated score. Version 1 held none of it.

    trained_for: the measure that its fits minimise, if they minimise one and not a loss.
    has_prevalence: whether its probabilities are for a stated prevalence, and not for the class shares of its rows.
    recalibrations, recalibration_digests: one of each for each call of `Model.recalibrate`.
    reference: the columns of the latest of those, which then take the place of `summaries` in measuring drift.
    """

    summaries: tuple[ColumnSummary, ...] = ()
    measure: str | None = None
    estimate: float | None = None
    interval: Interval | None = None
    score_summary: ColumnSummary | None = None
    errors: ErrorSummary | None = None
    digest: RowDigest | None = None
    trained_for: str | None = None
    has_prevalence: bool = False
    recalibrations: tuple[RecalibrationRecord, ...] = ()
    recalibration_digests: tuple[RowDigest, ...] = ()
    reference: tuple[ColumnSummary, ...] = ()


# A digest is too long for JSON, and is an array.
_DESCRIBED = tuple(name for name in Provenance._fields if "digest" not in name)


class StoredModel(NamedTuple):
    """All of a `Model` that a file holds. `rule` reads the blend's average."""

    blend: Blend
    rule: Rule
    coding: Coding
    seed: int
    provenance: Provenance


def model_arrays(model: StoredModel) -> Arrays:
    from fastboot._storage.model_description import ColumnEntry, MemberEntry, ModelEntry

    blend, rule, coding, seed, provenance = model
    outcome, shapes = rule.outcome, []
    fields, outcome_arrays = outcome.stored()
    arrays: Arrays = {}
    # A single member of networks is stored at the top level, as in version 1.
    is_plain = len(blend.members) == 1 and blend.heaviest.fitted.ensemble.networks is not None
    for number, (family, share, fitted) in enumerate(blend.members):
        shape, member_arrays = fitted.ensemble.to_file()
        if outcome.decision:
            member_arrays["offsets"] = fitted.rule.offsets
        if is_plain:
            fields |= {"family": family, **shape}
            arrays |= member_arrays
        else:
            shapes.append(MemberEntry(family=family, share=min(share, 1.0), **shape))
            arrays |= {f"member_{number}.{name}": array for name, array in member_arrays.items()}
    if outcome.decision:
        fields |= {
            "probabilities": bool(rule.probabilistic),
            "decision": "least_cost" if rule.by_risk else "largest",
            "rule": rule.name,
            "tuned_for": rule.measure.name if rule.measure else None,
        }
        arrays |= {"classes": outcome.decided_classes, "shift": rule.shifts[0]}
    arrays |= outcome_arrays
    if provenance.digest is not None:
        arrays["digest"] = provenance.digest.to_array()
    for number, digest in enumerate(provenance.recalibration_digests):
        arrays[f"recalibration_{number}.digest"] = digest.to_array()
    description = ModelEntry(
        written_by=__version__,
        seed=int(seed),
        task=outcome.task,
        match_by_name=coding.by_name,
        columns=tuple(ColumnEntry(**vars(code)) for code in coding.columns),
        members=tuple(shapes),
        has_digest=provenance.digest is not None,
        **{name: getattr(coding, name) for name in _OF_CODING},
        **{name: getattr(provenance, name) for name in _DESCRIBED},
        **fields,
    )
    return arrays | {"description": np.frombuffer(description.encode(), np.uint8)}


def model_from(arrays: Checked, version: int) -> StoredModel:
    from fastboot._storage.model_description import ModelEntry

    description = ModelEntry.decode(arrays.array("description", np.uint8, None).tobytes())
    require(description.seed < 2**64, "its seed is too large")
    coding, rule = _coding_from(description), _rule_from(description, arrays, version)
    parts: list[tuple[ShapeEntry, float, Checked]] = [
        (entry, entry.share, arrays.within(f"member_{i}.")) for i, entry in enumerate(description.members)
    ]
    require(parts or description.hidden is not None, "its description has neither 'hidden' nor 'members'")
    members = []
    for shape, share, member_arrays in parts or [(description, 1.0, arrays)]:
        ensemble = read_ensemble(shape, member_arrays, coding, rule.outcome, version)
        offsets = np.zeros((len(ensemble.status), rule.outcome.n_logits))
        if rule.outcome.decision:
            offsets = member_arrays.finite("offsets", np.float64, *offsets.shape)
        members.append(Member(shape.family, share, Fitted(ensemble, rule.corrected(offsets))))
    require(math.isclose(sum(member.share for member in members), 1), "its members' shares do not sum to 1")
    digest = RowDigest.from_array(arrays.array("digest", np.uint8, None)) if description.has_digest else None
    later_digests = tuple(
        RowDigest.from_array(arrays.array(f"recalibration_{number}.digest", np.uint8, None))
        for number in range(len(description.recalibrations))
    )
    require(not arrays.unread, f"it has arrays that do not belong: {listing(sorted(arrays.unread))}")
    for summaries in (description.summaries, description.reference):
        require(len(summaries) in (0, len(coding.columns)), "it has not a summary for each column")
    if (errors := description.errors) is not None:
        has_columns = all(factor.column < len(coding.columns) for factor in errors.factors)
        require(
            has_columns and (description.summaries or not errors.extrapolates), "its errors are not valid"
        )
    described = {name: getattr(description, name) for name in _DESCRIBED}
    provenance = Provenance(**described, digest=digest, recalibration_digests=later_digests)
    rule = replace(rule, name=description.rule or rule.name, measure=stored_measure(description.tuned_for))
    return StoredModel(Blend(tuple(members)), rule, coding, description.seed, provenance)


def _coding_from(description: ModelEntry) -> Coding:
    from fastboot._storage.model_description import codes_from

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
    require(description.task in OUTCOMES, f"its description has the unknown 'task' {description.task!r:.40}")
    fields = {name: getattr(description, name) for name in description.__struct_fields__}
    outcome = OUTCOMES[description.task].from_stored(fields, arrays, version)
    if not (decision := outcome.decision):
        return Rule.plain(outcome, True)
    if description.probabilities is None or description.decision is None:
        raise InputError("its description has no valid 'probabilities' or 'decision'")
    by_risk = description.decision == "least_cost"
    # Fixed costs of two classes are written as a shift.
    require(not (by_risk and decision.is_binary and decision.cost_columns is None), "its costs are not valid")
    shift = arrays.finite("shift", np.float64, outcome.n_logits)
    rule = Rule.plain(outcome, description.probabilities).shifted(shift)
    return replace(rule, name="min_risk" if by_risk else "threshold", by_risk=by_risk)


MODEL_FORMAT = FileKind("model", 3, model_arrays, model_from)
