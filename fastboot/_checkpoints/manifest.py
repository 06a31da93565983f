"""The file that says which run a checkpoint's batches belong to."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fastboot import _primitives
from fastboot._checkpoints.batch_files import checksum
from fastboot._checkpoints.settings import Description
from fastboot._checkpoints.version_1 import upgraded
from fastboot._version import __version__
from fastboot.exceptions import InputError

FORMAT, VERSION = "fastboot-checkpoint", 2
MANIFEST = "fastboot-checkpoint.json"


class Manifest(NamedTuple):
    """`run` is a checksum of the rest, which each of its batches repeats."""

    run: str
    release: str
    jobs: Description
    instruction_set: Any

    @classmethod
    def of(cls, jobs: Description) -> Manifest:
        run = _run({"release": __version__, "jobs": jobs})
        return cls(run, __version__, jobs, _primitives.instruction_set)

    def encode(self) -> bytes:
        header = {"format": FORMAT, "version": VERSION, "instruction_set": self.instruction_set}
        description = {"release": self.release, "jobs": self.jobs}
        return json.dumps(header | {"description": description}, indent=1, allow_nan=False).encode()

    @classmethod
    def read(cls, path: Path) -> Manifest:
        fault = f"has a damaged {path.name};" if path.exists() else f"holds batches but no {path.name};"
        with suppress(FileNotFoundError, LookupError, AttributeError, TypeError, ValueError, RecursionError):
            content = json.loads(path.read_bytes())
            version, stored = content["version"], content.get("description")
            if content["format"] == FORMAT and version in (1, VERSION):
                release, jobs = upgraded(stored) if version == 1 else (stored["release"], stored["jobs"])
                # Unpacking them checks their form.
                jobs = [[{**settings} for settings in (shared, *parts)] for shared, *parts in jobs or [[]]]
                return cls(_run(stored), str(release), jobs, content.get("instruction_set"))
            if content["format"] == FORMAT:
                fault = f"has format version {version!r:.20}, but this fastboot reads up to {VERSION}; upgrade it, or"
        raise InputError(f"checkpoint {path.parent} {fault} use another directory")


def _run(description: dict[str, Any]) -> str:
    return checksum(json.dumps(description, sort_keys=True).encode())
