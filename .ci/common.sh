# shellcheck shell=bash
# Sourced by the scripts beside it. They work in a scratch folder, and leave the checkout's own build alone.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
read -ra tests <<<"${TESTS:-tests/kernels tests/measures/test_kernels.py}"
unset PYTHONPATH FASTBOOT_VARIANT FASTBOOT_BUILD_VARIANTS
export PIP_DISABLE_PIP_VERSION_CHECK=1

say() { printf '\n== %s\n' "$*"; }

# need PROGRAM PACKAGE...
need() {
    command -v "$1" >/dev/null && return
    local apt=(apt-get -qq)
    [[ $EUID == 0 ]] || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends "${@:2}" >/dev/null
}

# tools PACKAGE...: put these in an environment of their own, $scratch/tools.
tools() {
    "$python" -m venv --without-pip "$scratch/tools"
    "$python" -m pip --python "$scratch/tools/bin/python" install -q --no-compile "$@"
}

# test_kernels FOLDER VARIANTS PYTHON...: run the kernels' tests on the copy of the package in FOLDER.
# VARIANTS is a pattern for those that must be on offer, so that a run cannot pass on the wrong ones.
test_kernels() (
    cd "$1"
    cp -r "$root/tests" "$root/pyproject.toml" .
    found=$("${@:3}" -c 'from fastboot import _kernels; print(*_kernels.available(), sep=",")')
    echo "variants: $found"
    # shellcheck disable=SC2053
    [[ $found == $2 ]] || { echo "expected $2" >&2; exit 1; }
    # Captured at the level of sys only, or a sanitizer's report would die with the process.
    "${@:3}" -m pytest -q --capture=sys "${tests[@]}"
)
