"""A checkpoint's directory. Files appear whole or not at all and never change, so writers need no locks."""

import os
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from fastboot._checkpoints.batch_files import Batch, BatchName, decode, encode
from fastboot._checkpoints.manifest import MANIFEST, Manifest
from fastboot._checkpoints.settings import Description, data_and_seed, difference, holds_all, same_parts
from fastboot._faults import warn
from fastboot._files import atomic_write
from fastboot.exceptions import FastbootWarning, InputError

# Finished batches wait in memory for a tenth of the time run so far, within these limits: little is lost to a
# kill, and a thousand shards do not flood a shared disk with files.
_LEAST_WAIT_SECONDS, _MOST_WAIT_SECONDS = 0.2, 60
_MOST_WAITING_BYTES = 2**24


class Store:
    """Opening it checks that the directory can serve this run, or makes it so.

    A directory serves one study: a run, and others that only add or leave out resamples and parts. If another release
    began it, defaults may have changed since, and any settings will do. Each later run adds a manifest and batches
    under a prefix of its own, and takes from the others what it asks for.
    """

    def __init__(self, directory: Path, jobs: Description) -> None:
        self.directory, self.current = directory, Manifest.of(jobs)
        if directory.exists() and not directory.is_dir():
            raise InputError(f"checkpoint must be a directory, but {directory} is a file")
        # Listed first: a manifest is written before its batches, so a batch seen here has one.
        files = os.listdir(directory) if directory.exists() else []
        self.names = sorted(filter(None, map(BatchName.parse, files)))
        if not self.names:
            self._claim("")
        prefixes = sorted({"", *(name.prefix for name in self.names)})
        self.manifests = {prefix: Manifest.read(directory / (prefix + MANIFEST)) for prefix in prefixes}
        self.prefix = self._prefix_of_this_run()
        self.damaged: list[Path] = []
        self.waiting: dict[Hashable, list[Batch]] = {}
        self.waiting_bytes = 0
        self.opened = self.written = time.monotonic()

    def stored(self, wanted: Sequence[range]) -> Iterator[Batch]:
        """Yield what any run has stored of each job's `wanted` resamples. Damaged files are removed, with a warning."""
        n_used = Counter[str]()
        uses = cache(self._uses)
        for name in self.names:
            read = cache(partial(self._batch, name))
            for job, pairs in uses(name.prefix, name.job).items():
                touches = name.first < wanted[job].stop and wanted[job].start <= name.last
                if touches and (batch := _wanted_of(read(), job, wanted[job], pairs)):
                    n_used[name.prefix] += len(batch.numbers) * len({part for part, _ in batch.results})
                    yield batch
        self._discard_damaged()
        for prefix, manifest in self.manifests.items():
            is_other_release = manifest.release != self.current.release
            if is_other_release and (change := difference(manifest.jobs, self.current.jobs)):
                message = (
                    f"checkpoint {self.directory} holds a run of fastboot {manifest.release} with {change}. "
                    f"A default may have changed. Of its fits, the {n_used[prefix]:,} that are still asked for are "
                    "used, and the rest are left untouched"
                )
                warn(message, FastbootWarning)

    def add(self, batch: Batch) -> None:
        self.waiting.setdefault((batch.job, batch.instruction_set, *batch.results), []).append(batch)
        self.waiting_bytes += batch.n_bytes

    def flush_if_due(self) -> None:
        now = time.monotonic()
        wait = min(max((now - self.opened) / 10, _LEAST_WAIT_SECONDS), _MOST_WAIT_SECONDS)
        if self.waiting and (now - self.written >= wait or self.waiting_bytes >= _MOST_WAITING_BYTES):
            self.flush()

    def flush(self) -> None:
        for key, batches in list(self.waiting.items()):
            first, numbers = batches[0], np.concatenate([batch.numbers for batch in batches])
            results = {
                name: np.concatenate([batch.results[name] for batch in batches]) for name in first.results
            }
            self._claim(self.prefix)
            run = self.manifests.get(self.prefix, self.current).run
            name, content = encode(first._replace(numbers=numbers, results=results), self.prefix, run)
            self._write(str(name), content)
            # Only now, so that a signal during the write leaves it for the last flush.
            del self.waiting[key]
        self.waiting_bytes, self.written = 0, time.monotonic()

    def _prefix_of_this_run(self) -> str:
        """Refuse a directory that cannot serve this run."""
        first, current = self.manifests[""], self.current
        begun_here = first.release == current.release
        change = difference(data_and_seed(first.jobs), data_and_seed(current.jobs))
        if begun_here and not change:
            if not (change := difference(first.jobs, current.jobs)):
                return ""
            earlier = [manifest.jobs for manifest in self.manifests.values()]
            if any(holds_all(jobs, current.jobs) or holds_all(current.jobs, jobs) for jobs in earlier):
                change = None
        if not change:
            return f"{current.run}."
        advice = "A run may add resamples or learners; for any other change, use another directory"
        if "data.groups is None there" in change:
            advice += ". Duplicate rows count as groups, unless copies='apart' (--copies apart), as in release 0.1.0"
        if begun_here and first.instruction_set != current.instruction_set:
            advice += (
                f". It was begun on {first.instruction_set!s:.20} and this is {current.instruction_set}, where a "
                "search may choose other settings; set the same FASTBOOT_VARIANT for all runs"
            )
        raise InputError(f"checkpoint {self.directory} is from a run with {change}. {advice}")

    def _uses(self, prefix: str, stored_job: int) -> dict[int, list[tuple[int, int]]]:
        """For each job here that can use a stored one, the pairs (its part, the stored part) that agree."""
        stored = self.manifests[prefix].jobs[stored_job : stored_job + 1]
        return {
            job: pairs
            for old in stored
            for job, new in enumerate(self.current.jobs)
            if (pairs := same_parts(old, new))
        }

    def _batch(self, name: BatchName) -> Batch | None:
        path, manifest = self.directory / str(name), self.manifests[name.prefix]
        try:
            found = decode(name, path.read_bytes())
        except FileNotFoundError:
            return None  # Another process found it damaged.
        if found is None:
            self.damaged.append(path)
        elif found[1] != manifest.run:
            raise InputError(
                f"checkpoint {self.directory} holds {name}, which is from another run; remove it"
            )
        return found and found[0]._replace(release=manifest.release)

    def _discard_damaged(self) -> None:
        for path in self.damaged:
            with suppress(OSError):
                path.unlink()
        if self.damaged:
            others = f" and {len(self.damaged) - 1} more" if len(self.damaged) > 1 else ""
            message = (
                f"checkpoint has a truncated or damaged batch, which is redone: {self.damaged[0]}{others}"
            )
            warn(message, FastbootWarning)

    def _claim(self, prefix: str) -> None:
        """Write this run's manifest, unless one is there first."""
        if not (path := self.directory / (prefix + MANIFEST)).exists():
            claim = self.directory / f".{os.urandom(12).hex()}.tmp"
            self._write(claim.name, self.current.encode())
            try:
                _place_if_absent(claim, path)
            finally:
                claim.unlink(missing_ok=True)

    def _write(self, name: str, content: bytes) -> None:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            atomic_write(self.directory / name, content)
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot write to checkpoint {self.directory}: {error.strerror or error}. What was stored before "
                "is unharmed, and the same job will carry on from there",
            ) from error


def _wanted_of(stored: Batch | None, job: int, wanted: range, pairs: list[tuple[int, int]]) -> Batch | None:
    """What `job` asks for of a stored batch, if anything."""
    if stored is None:
        return None
    kept = (wanted.start <= stored.numbers) & (stored.numbers < wanted.stop)
    if not kept.any():
        return None
    results = {
        (i, key[1]): stored.results[key][kept] for i, k in pairs for key in stored.results if key[0] == k
    }
    return stored._replace(job=job, numbers=stored.numbers[kept], results=results) if results else None


def _place_if_absent(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except FileExistsError:
        pass
    except OSError:
        # This disk has no hard links. If two runs race here, each batch still says which it belongs to.
        if not target.exists():
            os.replace(source, target)
