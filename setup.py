"""Build the kernels. Everything else about the package is in pyproject.toml.

Each `src_c/_NAME.pyx` becomes `fastboot._kernels._NAME`. The variants are one source compiled for
several instruction sets; FASTBOOT_BUILD_VARIANTS=a,b builds just those, which shortens an edit.
"""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("src_c")
VARIANT_FLAGS = {
    "baseline": ["-DLANES=4"],
    "avx2": ["-DLANES=8", "-mavx2", "-mfma"],
}
# No -ffast-math: it would hide NaN from the divergence check, and change the whole process's arithmetic.
FLAGS = ["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-fno-trapping-math"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def variants() -> list[str]:
    if asked := os.environ.get("FASTBOOT_BUILD_VARIANTS"):
        return asked.split(",")
    return list(VARIANT_FLAGS) if platform.machine().lower() in ("x86_64", "amd64") else ["baseline"]


def extension(name: str) -> Extension:
    return Extension(
        f"fastboot._kernels._{name}",
        [str(SOURCES / f"_{name}.pyx")],
        include_dirs=[str(SOURCES)],
        depends=[str(header) for header in sorted(SOURCES.glob("*.h"))],
        extra_compile_args=FLAGS + VARIANT_FLAGS.get(name, []),
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


built_once = [path.stem[1:] for path in sorted(SOURCES.glob("_*.pyx")) if path.stem[1:] not in VARIANT_FLAGS]
setup(
    ext_modules=cythonize(
        [extension(name) for name in variants() + built_once],
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
