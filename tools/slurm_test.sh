#!/usr/bin/env bash
if (($# < 4)); then
    echo "Usage: [GPUS=8] $0 PARTITION JOB_NAME CONFIG CHECKPOINT [options of test.py]" >&2
    exit 2
fi
tools=$(dirname "$0")
exec "$tools/srun.sh" "$1" "$2" "$tools/test.py" "$3" "$4" --launcher slurm "${@:5}"
