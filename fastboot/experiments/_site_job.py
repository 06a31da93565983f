"""The job of `internal_external`: all of `tune`, screening included, without each site."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastboot._checkpoints import Results
from fastboot._checks import listing
from fastboot._codes import StopFlag, poll
from fastboot._data import Columns, Dataset, names_kept
from fastboot._model import Model
from fastboot._outcomes import Outcome, Survival
from fastboot._parallel import Execution, Footprint, Span
from fastboot._quiet import ignoring
from fastboot._storage import MODEL_FORMAT, StoredModel
from fastboot._training import shared_settings
from fastboot.assessment import GivenTable
from fastboot.exceptions import DataWarning, EstimateWarning, InputError
from fastboot.experiments._development import Development
from fastboot.experiments._sites import Sites, part_of
from fastboot.resampling import AllRows
from fastboot.tuning import develop

# While it tunes, a site holds its rows as given, as coded, and as the kernels pack them.
_COPIES_OF_TABLE = 4


class SiteModel(NamedTuple):
    """The `model` that was made without a site and the columns that it `left_out`, or else the `failure`."""

    model: Model | None
    left_out: dict[str, str]
    failure: str | None


def _require_same_outcome(part: Outcome, whole: Outcome) -> None:
    if isinstance(part, Survival) and isinstance(whole, Survival):
        if any(min(code, 2) != min(whole.event_codes[label], 2) for label, code in part.event_codes.items()):
            raise InputError("the labels of the events would be read in another way")
    elif len(part.classes) < len(whole.classes):
        raise InputError(f"no row is of the class {listing(np.setdiff1d(whole.classes, part.classes))}")


@dataclass(eq=False)
class SiteJob:
    """A `Job` whose resamples are the sites, and of each it keeps the model.

    dataset: the whole `table`, as screened. n_threads: those of each site.
    stores: whether models are returned as their files, for a checkpoint.
    """

    table: GivenTable
    dataset: Dataset
    sites: Sites
    development: Development
    seed: int
    n_threads: int
    stores: bool

    label, batch_limit, n_lanes = "sites", 1, 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sites.names), 1

    @property
    def footprint(self) -> Footprint:
        table = self.dataset.features.values.nbytes
        return Footprint(table, 0, _COPIES_OF_TABLE * table)

    @property
    def settings(self) -> list[dict[str, Any]]:
        table, plan = self.table, AllRows(len(self.sites.names), self.dataset.n_rows)
        data = {"data.times": self.dataset.rows.times, "data.sites": self.sites.numbers}
        # A column that the whole table's screening leaves out may be used without some site.
        reading = {"columns": Columns(table.X).names, "keep": names_kept(table.keep), "copies": table.copies}
        tuning = self.development._asdict()
        tuning |= tuning.pop("settings")
        return [shared_settings(self.dataset, plan, self.seed) | data | {"keeps": "models"}, reading | tuning]

    def independent_parts(self, parts: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [parts]

    def __call__(self, span: Span, flag: StopFlag) -> Results:
        results = {(0, name): np.empty(len(span.numbers), object) for name in ("model", "notes")}
        for position, site in enumerate(span.numbers):
            model, left_out, failure = self._without(site, flag)
            as_file = MODEL_FORMAT.bytes_of(model._stored("saved")) if model and self.stores else b""
            results[0, "model"][position] = as_file if self.stores else model
            results[0, "notes"][position] = json.dumps({"left_out": left_out, "failure": failure}).encode()
        return results

    def _without(self, site: int, flag: StopFlag) -> SiteModel:
        poll(flag)
        if not len(rows := self.sites.rows_without(site)):
            return SiteModel(None, {}, "every other row shares a group with it")
        execution = Execution(self.n_threads, flag=flag)
        try:
            # The whole table has been warned of, once.
            with ignoring(DataWarning), ignoring(EstimateWarning):
                request = self.development.request(part_of(self.table, rows))
                _require_same_outcome(request.dataset.outcome, self.dataset.outcome)
                tuned = develop(request, self.development.resampling, self.seed, execution)
        except InputError as refusal:
            # The whole table was taken, so the fault is this part's, and must not cost the other sites.
            return SiteModel(None, {}, f"without it, {refusal}")
        return SiteModel(tuned.model, tuned.left_out, None)

    def site_models(self, results: Results, n_threads: int | None) -> list[SiteModel]:
        def model_of(kept: Any) -> Model:
            stored: StoredModel = (
                MODEL_FORMAT.from_bytes(kept, "a model in the checkpoint")
                if self.stores
                else StoredModel(kept._blend, kept._rule, kept._coding, kept.seed, kept._provenance)
            )
            # It is known not to have seen its site, whose rows its digest might mistake for equal ones elsewhere.
            provenance = stored.provenance._replace(digest=None)
            return Model(stored.blend, stored.coding, stored.rule, stored.seed, n_threads, provenance)

        return [
            SiteModel(model_of(kept) if kept else None, **json.loads(notes))
            for kept, notes in zip(results[0, "model"], results[0, "notes"], strict=True)
        ]
