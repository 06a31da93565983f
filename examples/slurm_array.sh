#!/bin/bash
# Run a fastboot-nn command as a SLURM job array, then join the shards in one last job:
#
#     examples/slurm_array.sh 20 work tune loans.csv --target bad --out results
#
# That is 20 shards, which store their parts in the directory `work`; it must be on a disk that all nodes
# share. If jobs fail or run out of time, give the same line again: only what is left is done.
#
#SBATCH --job-name=fastboot
#SBATCH --cpus-per-task=4
#SBATCH --mem=2G
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail

if (($# < 3)); then
    echo "usage: $0 N_SHARDS DIRECTORY COMMAND [ARGUMENT]..." >&2
    exit 2
fi
n_shards=$1
command=(fastboot-nn "${@:3}" --checkpoint "$2")

# With exec, SLURM's SIGTERM goes to fastboot-nn itself. It takes its threads from SLURM_CPUS_PER_TASK.
case ${FASTBOOT_STAGE:-submit} in
submit)
    array=$(sbatch --parsable --export=ALL,FASTBOOT_STAGE=shard --array="0-$((n_shards - 1))" "$0" "$@")
    # afterany, not afterok: the last job also does whatever a failed shard left undone.
    sbatch --export=ALL,FASTBOOT_STAGE=join --dependency="afterany:${array%%;*}" "$0" "$@"
    ;;
shard)
    exec "${command[@]}" --shard "$SLURM_ARRAY_TASK_ID/$n_shards"
    ;;
join)
    exec "${command[@]}"
    ;;
*)
    echo "$0: FASTBOOT_STAGE is this script's own variable, but is set to '$FASTBOOT_STAGE'; unset it" >&2
    exit 2
    ;;
esac
