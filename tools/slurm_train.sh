#!/usr/bin/env bash
if (($# < 3)); then
    echo "Usage: [GPUS=8] [GPUS_PER_NODE=8] $0 PARTITION JOB_NAME CONFIG [options of train.py]" >&2
    exit 2
fi
tools=$(dirname "$0")
exec "$tools/srun.sh" "$1" "$2" "$tools/train.py" "$3" --launcher slurm "${@:4}"
