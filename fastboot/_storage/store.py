"""A checkpoint's directory. Files appear whole or not at all and never change, so writers need no locks."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fastboot import _kernels
from fastboot._faults import warn
from fastboot._files import atomic_write
from fastboot._storage.batch_files import Batch, BatchName, Span, checksum, decode, encode
from fastboot._storage.description import Description, difference
from fastboot.exceptions import FastbootWarning

FORMAT, FORMAT_VERSION = "fastboot-checkpoint", 1
MANIFEST = "fastboot-checkpoint.json"

# Finished batches wait in memory for a tenth of the time run so far, within these limits: little is lost to a
# kill, and a thousand shards do not flood a shared disk with files.
_LEAST_WAIT_SECONDS, _MOST_WAIT_SECONDS = 0.2, 60
_MOST_WAITING_BYTES = 2**24


class Store:
    """Opening it checks that the directory is this run's, or makes it so."""

    def __init__(self, directory: Path, description: Description) -> None:
        self.directory = directory
        if directory.exists() and not directory.is_dir():
            raise ValueError(f"checkpoint must be a directory, but {directory} is a file")
        # Listed first: the manifest is written before any batch, so a batch seen here has one.
        self.names = self._batch_names()
        if not (directory / MANIFEST).exists():
            if self.names:
                raise ValueError(
                    f"checkpoint {directory} holds batches but no {MANIFEST}; use another directory"
                )
            self._write_manifest(description)
        stored = self._checked_manifest(description)
        self.run = checksum(json.dumps(stored, sort_keys=True).encode())
        self.waiting: dict[tuple[int, str], list[Batch]] = {}
        self.waiting_bytes = 0
        self.opened = self.written = time.monotonic()

    def stored(self, spans: Sequence[Span]) -> Iterator[Batch]:
        """Yield the batches that touch `spans`, one for each job. Damaged ones are removed, with a warning."""
        damaged = []
        for name in self.names:
            job, start, stop = name.span
            if job < len(spans) and (stop <= spans[job].start or spans[job].stop <= start):
                continue
            path = self.directory / str(name)
            try:
                found = decode(name, path.read_bytes())
            except FileNotFoundError:
                continue  # Another process found it damaged.
            if found is None:
                damaged.append(path)
            elif found[1] != self.run:
                raise ValueError(
                    f"checkpoint {self.directory} holds {name}, which is from another run; remove it"
                )
            else:
                yield found[0]
        self._discard(damaged)

    def add(self, batch: Batch) -> None:
        self.waiting.setdefault((batch.job, batch.instruction_set), []).append(batch)
        self.waiting_bytes += batch.n_bytes

    def flush_if_due(self) -> None:
        now = time.monotonic()
        wait = min(max((now - self.opened) / 10, _LEAST_WAIT_SECONDS), _MOST_WAIT_SECONDS)
        if self.waiting and (now - self.written >= wait or self.waiting_bytes >= _MOST_WAITING_BYTES):
            self.flush()

    def flush(self) -> None:
        for (job, instruction_set), parts in list(self.waiting.items()):
            numbers = np.concatenate([part.numbers for part in parts])
            arrays = {name: np.concatenate([part.arrays[name] for part in parts]) for name in parts[0].arrays}
            name, content = encode(Batch(job, numbers, arrays, instruction_set), self.run)
            self._write(str(name), content)
            # Only now, so that a signal during the write leaves it for the last flush.
            del self.waiting[job, instruction_set]
        self.waiting_bytes, self.written = 0, time.monotonic()

    def _batch_names(self) -> list[BatchName]:
        names = os.listdir(self.directory) if self.directory.exists() else []
        return sorted(filter(None, map(BatchName.parse, names)))

    def _discard(self, damaged: list[Path]) -> None:
        for path in damaged:
            with suppress(OSError):
                path.unlink()
        if damaged:
            others = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
            message = f"checkpoint has a truncated or damaged batch, which is redone: {damaged[0]}{others}"
            warn(message, FastbootWarning)

    def _write_manifest(self, description: Description) -> None:
        manifest = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "instruction_set": _kernels.instruction_set,
            "description": description,
        }
        claim = self.directory / f".{os.urandom(12).hex()}.tmp"
        self._write(claim.name, json.dumps(manifest, indent=1, allow_nan=False).encode())
        try:
            _place_if_absent(claim, self.directory / MANIFEST)
        finally:
            claim.unlink(missing_ok=True)

    def _read_manifest(self) -> dict[str, Any]:
        path = self.directory / MANIFEST
        damaged = ValueError(f"checkpoint {self.directory} has a damaged {MANIFEST}; use another directory")
        try:
            manifest = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise damaged from None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise damaged
        if manifest.get("version") != FORMAT_VERSION:
            raise ValueError(
                f"checkpoint {self.directory} has format version {manifest.get('version')!r:.20}, but this "
                f"fastboot reads version {FORMAT_VERSION}; upgrade it, or use another directory"
            )
        if not isinstance(manifest.get("description"), dict):
            raise damaged
        return manifest

    def _checked_manifest(self, description: Description) -> Description:
        manifest = self._read_manifest()
        stored: Description = manifest["description"]
        if (found := difference(stored, description)) is None:
            return stored
        advice = "Repeat that run exactly, or use another directory"
        if (begun_on := manifest.get("instruction_set")) != _kernels.instruction_set:
            advice += (
                f". It was begun on {begun_on!s:.20} and this is {_kernels.instruction_set}, where a search may choose "
                "other settings; set the same FASTBOOT_VARIANT for all runs"
            )
        raise ValueError(f"checkpoint {self.directory} is from a run with {found}. {advice}")

    def _write(self, name: str, content: bytes) -> None:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            with atomic_write(self.directory / name) as file:
                file.write(content)
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot write to checkpoint {self.directory}: {error.strerror or error}. What was stored before "
                "is unharmed, and the same job will carry on from there",
            ) from error


def _place_if_absent(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except FileExistsError:
        pass
    except OSError:
        # This disk has no hard links. If two runs race here, each batch still says which it belongs to.
        if not target.exists():
            os.replace(source, target)
