import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from fastboot import _kernels
from fastboot._kernels import _cpu
from tests.kernels.problems import Case

LANES = {"avx512": 16, "avx2": 8, "baseline": 4, "scalar": 1, "portable16": 16}


def test_each_variant_has_its_own_width(variant):
    assert LANES[_kernels.variant] == variant.N_LANES


def test_results_from_arm_are_told_from_those_of_x86():
    names = [_kernels._instruction_set("baseline", machine) for machine in ("x86_64", "AMD64", "aarch64")]
    assert names == ["baseline", "baseline", "baseline-aarch64"]


def test_the_processor_is_read_as_numpy_reads_it():
    has = pytest.importorskip("numpy._core._multiarray_umath").__cpu_features__
    # Windows gets only the plain C build, so nothing is asked of the processor there.
    avx2 = platform.system() != "Windows" and has.get("AVX2", False) and has["FMA3"]
    avx512 = avx2 and all(has[f"AVX512{part}"] for part in ("F", "DQ", "VL", "BW"))
    assert _cpu.supported() == ["avx512"] * avx512 + ["avx2"] * avx2 + ["baseline", "scalar", "portable16"]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_variants_train_the_same_network_but_for_rounding(variant, monkeypatch, n_classes):
    def trained():
        case = Case(200, 6, (5,), n_classes)
        trainer = _kernels.active.Backprop(case.problem, 50, 0, False, 0, 0.1, 0.9, 32)
        case.start = case.train(trainer)[0]
        return case.start

    if len(_kernels.available()) == 1:
        pytest.skip("only one variant runs here")
    ours = trained()
    other = next(name for name in _kernels.available() if name != _kernels.variant)
    monkeypatch.setattr(_kernels, "active", _kernels.load(other))
    np.testing.assert_allclose(ours, trained(), atol=1e-4)


def test_only_the_chosen_variant_is_imported():
    last = _kernels.available()[-1]
    program = "import sys; from fastboot import _kernels; print(_kernels.variant, *sys.modules)"
    environment = os.environ | {"FASTBOOT_VARIANT": f" {last.upper()}"}
    chosen, *modules = subprocess.check_output(
        [sys.executable, "-c", program], env=environment, text=True
    ).split()
    assert chosen == last
    assert [name for name in LANES if f"fastboot._kernels._{name}" in modules] == [last]


def test_a_variant_that_the_processor_lacks_is_refused_before_it_is_imported(monkeypatch):
    last = _kernels.available()[-1]
    monkeypatch.setattr(_cpu, "supported", lambda: [last])
    monkeypatch.delitem(sys.modules, "fastboot._kernels._avx512", raising=False)
    with pytest.raises(ImportError, match=f"FASTBOOT_VARIANT is 'avx512'.*: {last}$"):
        _kernels.load("avx512")
    assert "fastboot._kernels._avx512" not in sys.modules


@pytest.mark.parametrize(
    ("built", "advice"), [([], "pip install -e"), (["fastboot._kernels._cpu"], "FASTBOOT_BUILD_VARIANTS")]
)
def test_a_missing_build_says_what_to_do(monkeypatch, built, advice):
    monkeypatch.setattr(_kernels, "find_spec", lambda name: name in built)
    with pytest.raises(ImportError, match=advice):
        _kernels.available()
