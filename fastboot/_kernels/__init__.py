"""The compiled kernels. `active` is the fastest variant that this processor runs, or FASTBOOT_VARIANT."""

import importlib
import os
import platform
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING


def available() -> list[str]:
    """The variants that are built and that this processor can run, fastest first."""
    if not find_spec(f"{__name__}._cpu"):
        raise ImportError(
            f"fastboot was imported from {Path(__file__).parents[1]}, where its kernels are not built. If that is a "
            "source folder, run `pip install -e .` in it, or work from another folder to use an installed copy."
        )
    supported = importlib.import_module(f"{__name__}._cpu").supported()
    if usable := [name for name in supported if find_spec(f"{__name__}._{name}")]:
        return usable
    raise ImportError(
        "fastboot was built with no variant of its kernels that this processor runs. "
        "Install it again without FASTBOOT_BUILD_VARIANTS."
    )


def load(name: str) -> ModuleType:
    if name not in available():
        raise ImportError(
            f"FASTBOOT_VARIANT is {name!r}, but the variants that are built and that this processor runs are: "
            + ", ".join(available())
        )
    return importlib.import_module(f"{__name__}._{name}")


variant = os.environ.get("FASTBOOT_VARIANT", "").strip().lower() or available()[0]


def _instruction_set(variant: str, machine: str) -> str:
    """A name for the rounding of a result: one variant fuses multiply-adds on Arm, and not on x86-64."""
    return variant if machine.lower() in ("x86_64", "amd64") else f"{variant}-{machine.lower()}"


instruction_set = _instruction_set(variant, platform.machine())

if TYPE_CHECKING:
    from fastboot._kernels import _baseline as active
else:
    active = load(variant)

__all__ = ["active", "available", "instruction_set", "load", "variant"]
