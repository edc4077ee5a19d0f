#!/usr/bin/env bash
# Usage: [GPUS=8] [GPUS_PER_NODE=8] srun.sh PARTITION JOB_NAME SCRIPT [ARGUMENTS...]
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
read -ra extra <<<"${SRUN_ARGS:-}"
exec srun --partition "$1" --job-name "$2" --gres "gpu:$per_node" --ntasks "$gpus" \
    --ntasks-per-node "$per_node" --cpus-per-task "${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 \
    "${extra[@]}" "$(dirname "$0")/python.sh" -u "${@:3}"
