"""The file of `Fits`, as docs/formats.md specifies it: a model's arrays, and each network's status and resample."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastboot._codes import Status
from fastboot._data import Coding, Fingerprint
from fastboot._npz import Arrays, Checked, require
from fastboot._storage.model_file import Provenance, StoredModel, model_arrays, model_from
from fastboot._storage.versioned import FileKind
from fastboot._training import Blend, Fitted
from fastboot.exceptions import InputError

# For each version, that of the model file whose arrays it holds.
_MODEL_VERSIONS = {1: 2, 2: 3}


class StoredFits(NamedTuple):
    """All of a `Fits` that a file holds. `draws` are those of `resampling.ResampleMatrix`.

    origins: the (release, instruction set) of each batch.
    """

    fitted: Fitted
    coding: Coding
    seed: int
    draws: NDArray[np.signedinteger]
    fingerprint: Fingerprint
    origins: set[tuple[str, str]]


def _arrays_of(fits: StoredFits) -> Arrays:
    networks, rule = fits.fitted.ensemble.networks, fits.fitted.rule
    assert networks is not None
    # A model's weights are finite. The status tells which were NaN.
    finite = Fitted(replace(networks, weights=np.nan_to_num(networks.weights)), rule)
    plain = replace(rule, offsets=np.zeros_like(rule.offsets[:1]), shifts=np.zeros_like(rule.shifts[:1]))
    model = StoredModel(Blend.single(finite), plain, fits.coding, fits.seed, Provenance())
    return model_arrays(model) | {
        "shifts": rule.shifts,
        "status": networks.status,
        "n_iter": networks.n_iter,
        "loss": networks.loss,
        "draws": fits.draws,
        "fingerprint": np.array(fits.fingerprint),
        "origins": np.array(sorted(fits.origins), str).reshape(-1, 2),
    }


def _fits_from(arrays: Checked, version: int) -> StoredFits:
    status = arrays.array("status", np.int8, None)
    n = len(status)
    require(np.isin(status, list(Status)).all(), "'status' holds an unknown value")
    n_iter, loss = arrays.array("n_iter", np.int32, n), arrays.array("loss", np.float64, n)
    shifts, draws = arrays.finite("shifts", np.float64, n, None), arrays.array("draws", None, n, None)
    require(
        draws.dtype in (np.int8, np.int16, np.int32) and draws.size and draws.min() >= -1,
        "'draws' is not valid",
    )
    fingerprint, origins = arrays.array("fingerprint", None, 3), arrays.array("origins", None, None, 2)
    require(fingerprint.dtype.kind == origins.dtype.kind == "U", "its checksums or origins are not text")

    blend, rule, coding, seed, _ = model_from(arrays, _MODEL_VERSIONS[version])
    [(_, _, fitted), *others] = blend.members
    networks, offsets = fitted.ensemble.networks, fitted.rule.offsets
    if others or networks is None or offsets.shape != shifts.shape:
        raise InputError("it has not one network for each resample")
    networks.weights[status == Status.DIVERGED] = np.nan
    networks = replace(networks, status=status, n_iter=n_iter, loss=loss)
    fitted = Fitted(networks, replace(rule, offsets=offsets, shifts=shifts))
    return StoredFits(
        fitted, coding, seed, draws, Fingerprint(*fingerprint.tolist()), set(map(tuple, origins.tolist()))
    )


FITS_FORMAT = FileKind("fits", 2, _arrays_of, _fits_from)
