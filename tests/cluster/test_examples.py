"""The scripts in examples/. The Dask one is run in test_dask.py, which has a cluster."""

import os
import shlex
import shutil
import sys

import pytest

from tests.cluster.processes import COMMAND, ROOT, mpiexec, output, posix_only

pytestmark = posix_only
EXAMPLES = ROOT / "examples"

# Stands in for SLURM: runs each job at once, with its variables, and never starts shard 1.
SBATCH = """#!/bin/bash
set -eu
echo "$*" >> submitted
while [[ $1 == --* ]]; do
    case $1 in
    --export=ALL,*) export "${1#*,}" ;;
    --array=0-*) last=${1#*=0-} ;;
    esac
    shift
done
export SLURM_CPUS_PER_TASK=1
if [[ ${last:-} ]]; then
    for i in $(seq 0 "$last"); do
        [[ $i == 1 ]] || SLURM_ARRAY_TASK_ID=$i bash "$@" > "shard$i.out"
    done
    echo "41;cluster"
else
    bash "$@" > join.out 2> join.err
fi
"""


def test_the_mpi_script_prints_one_comparison():
    out = output(*mpiexec(3), sys.executable, EXAMPLES / "with_mpi.py")
    assert "auc" in out
    lines = [line for line in out.splitlines() if line.strip()]
    assert lines.count(lines[0]) == 1


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_slurm_script_survives_a_lost_shard(cli, tmp_path):
    for name, text in {
        "sbatch": SBATCH,
        "fastboot-nn": f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n',
    }.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    words = ["symmetry", "--draws", 64, "--resamples", 30]
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    output("bash", EXAMPLES / "slurm_array.sh", 3, "my work", *words, cwd=tmp_path, PATH=path, STAGE="test")
    assert "--dependency=afterany:41 " in (tmp_path / "submitted").read_text()
    assert (tmp_path / "shard2.out").read_text().startswith("Shard 2/3 is finished")
    assert "300 of 450 resamples are in the checkpoint" in (tmp_path / "join.err").read_text()
    assert (tmp_path / "join.out").read_text() == cli(*words)[1]
