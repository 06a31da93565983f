"""Build the kernels. Everything else about the package is in pyproject.toml.

Each `src_c/_NAME.pyx` becomes `fastboot._kernels._NAME`. The variants are one source compiled for
several instruction sets; FASTBOOT_BUILD_VARIANTS=a,b builds just those, which shortens an edit.
"""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("src_c")
AVX2 = ["-mavx2", "-mfma"]
# src_c/_cpu.pyx asks the processor for each feature that is named here.
VARIANT_FLAGS = {
    "baseline": ["-DLANES=4"],
    "avx2": ["-DLANES=8", *AVX2],
    "avx512": ["-DLANES=16", *AVX2, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"],
    # Plain C, for compilers without vector types.
    "scalar": ["-DLANES=1"],
    # Only for tests: the width of AVX-512, on any processor.
    "portable16": ["-DLANES=16", "-Wno-psabi"],
}
# The kernel that explains a model is built for any processor, and once more beside the avx2 variant.
WIDE_TERMS = "terms_avx2"
# Cython writes this module itself. It holds the code for memoryviews, which each of the others would compile again.
SHARED = "memoryviews"
# These hide NaN from the divergence check, undo the rounding step of `vec_exp`, or link in code that
# changes the whole process's arithmetic. No later flag undoes them all, so they are taken out.
UNSAFE_FLAGS = {
    "-Ofast",
    "-fassociative-math",
    "-fapprox-func",
    "-ffast-math",
    "-ffinite-math-only",
    "-ffp-model=aggressive",
    "-ffp-model=fast",
    "-fno-honor-infinities",
    "-fno-honor-nans",
    "-fno-signed-zeros",
    "-freciprocal-math",
    "-fsingle-precision-constant",
    "-funsafe-math-optimizations",
    "-mdaz-ftz",
}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
    # No kernel has a variable of the module that changes, and an object with buffers serves one thread at a time.
    "freethreading_compatible": True,
}
# Free-threaded Python has no stable ABI, so a build for it serves that version alone.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


def variants() -> list[str]:
    if asked := os.environ.get("FASTBOOT_BUILD_VARIANTS", "").replace(",", " ").split():
        if not set(asked) <= set(VARIANT_FLAGS):
            sys.exit(f"FASTBOOT_BUILD_VARIANTS has {asked}, but the variants are {list(VARIANT_FLAGS)}")
        return list(dict.fromkeys(asked))
    # The platform of the wheel, which in a cross-build is not that of this machine.
    target = sysconfig.get_platform()
    if target.startswith("win"):
        return ["scalar"]
    return (
        ["baseline", "avx2", "avx512"] if target.endswith(("x86_64", "amd64", "universal2")) else ["baseline"]
    )


def architecture_flags(flags: list[str]) -> list[str]:
    """A universal2 Python compiles each module for Intel and for Arm, unless it is told which. Arm has no AVX."""
    return (
        ["-arch", "x86_64"] if "-mavx2" in flags and sysconfig.get_platform().endswith("universal2") else []
    )


def extension(name: str) -> Extension:
    return Extension(
        f"fastboot._kernels._{name}",
        [str(SOURCES / f"_{name}.{'c' if name == SHARED else 'pyx'}")],
        include_dirs=[str(SOURCES)],
        # Cython tracks the files that are included, but not the headers.
        depends=[str(header) for header in sorted(SOURCES.rglob("*.h"))],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )


class BuildKernels(build_ext):
    """Runs Cython only when there is something to compile, and not for an sdist or for metadata."""

    def build_extensions(self) -> None:
        self.drop_unsafe_flags()
        translations = cythonize(
            self.extensions,
            build_dir="build/cython",
            compiler_directives=DIRECTIVES,
            nthreads=self.parallel,
            shared_utility_qualified_name=f"fastboot._kernels._{SHARED}",
        )
        for module, translation in zip(self.extensions, translations, strict=True):
            module.sources = translation.sources
            flags = self.flags(module.name.rpartition("._")[2])
            module.extra_link_args = architecture_flags(flags)
            module.extra_compile_args = flags + module.extra_link_args
        super().build_extensions()

    def flags(self, name: str) -> list[str]:
        variant_flags = VARIANT_FLAGS.get(name, [])
        if name.startswith("terms"):
            plain = "scalar" if self.compiler.compiler_type == "msvc" else "baseline"
            variant_flags = VARIANT_FLAGS["avx2" if name == WIDE_TERMS else plain]
        if self.compiler.compiler_type == "msvc":
            return ["/O2", "/fp:precise", "/std:c11", *variant_flags]
        # Only the variants fuse multiply-adds, so that a measure rounds alike on every processor.
        contraction = "-ffp-contract=fast" if variant_flags else "-ffp-contract=off"
        optimisation = [] if self.debug else ["-O3", "-g0"]
        return [*optimisation, contraction, "-fno-math-errno", "-fno-trapping-math", *variant_flags]

    def drop_unsafe_flags(self) -> None:
        """CFLAGS reach the linker as well as the compiler."""
        found = set()
        for tool in self.compiler.executables:
            if command := getattr(self.compiler, tool, None):
                found |= UNSAFE_FLAGS.intersection(command)
                setattr(self.compiler, tool, [word for word in command if word not in UNSAFE_FLAGS])
        if found:
            self.warn(f"ignoring {' '.join(sorted(found))}: the kernels need IEEE arithmetic")


# Cython's worker processes import this file again on systems that do not fork.
if __name__ == "__main__":
    names = [path.stem[1:] for path in sorted(SOURCES.glob("_*.pyx"))]
    built_once = [name for name in names if name not in VARIANT_FLAGS]
    if "avx2" not in variants():
        built_once.remove(WIDE_TERMS)
    setup(
        ext_modules=[extension(name) for name in [*variants(), *built_once, SHARED]],
        cmdclass={"build_ext": BuildKernels},
        options={
            "build_ext": {"parallel": min(os.cpu_count() or 1, 4)},
            "bdist_wheel": {"py_limited_api": "cp311" if STABLE_ABI else False},
        },
    )
