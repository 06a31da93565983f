"""What setup.py asks of the compiler on platforms that the tests do not run on."""

import _osx_support
import runpy
import sys
import sysconfig
from pathlib import Path
from unittest import mock

import pytest

SETUP = Path(__file__).parents[2] / "setup.py"


@pytest.fixture
def setup(monkeypatch):
    if not SETUP.exists():
        pytest.skip("needs the source")
    # Only a build needs these.
    for name in ("Cython", "Cython.Build", "setuptools", "setuptools.command.build_ext"):
        monkeypatch.setitem(sys.modules, name, mock.Mock(build_ext=object))
    for name in ("FASTBOOT_BUILD_VARIANTS", "ARCHFLAGS"):
        monkeypatch.delenv(name, raising=False)
    return runpy.run_path(str(SETUP))


def test_a_universal2_python_builds_the_avx_kernels_for_intel_alone(setup, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_platform", lambda: "macosx-10.13-universal2")
    monkeypatch.setattr(_osx_support, "_get_system_version_tuple", lambda: (14, 0))
    targets = {}
    for name in setup["variants"]():
        flags = setup["architecture_flags"](setup["VARIANT_FLAGS"][name])
        command = _osx_support.compiler_fixup(["clang", "-arch", "arm64", "-arch", "x86_64"], flags) + flags
        targets[name] = {"arm64", "x86_64"} & set(command)
    assert targets == {"baseline": {"arm64", "x86_64"}, "avx2": {"x86_64"}, "avx512": {"x86_64"}}


@pytest.mark.parametrize(("platform", "n_variants"), [("macosx-14.0-arm64", 1), ("linux-x86_64", 3)])
def test_other_platforms_name_no_architecture(setup, monkeypatch, platform, n_variants):
    monkeypatch.setattr(sysconfig, "get_platform", lambda: platform)
    assert [setup["architecture_flags"](setup["VARIANT_FLAGS"][name]) for name in setup["variants"]()] == [
        []
    ] * n_variants
