#!/usr/bin/env bash
# Usage: torchrun.sh PROCESSES SCRIPT [ARGUMENTS...]
# Several nodes: set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
processes=$1
shift
if [[ ! $processes =~ ^([0-9]+|auto|cpu|gpu)$ ]]; then
    echo "'$processes' is no number of processes. Give that before any option." >&2
    exit 2
fi
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} # Or torchrun does, with a warning.

if [[ ${NNODES:-1} == 1 && -z ${PORT:-}${MASTER_PORT:-} ]]; then
    meeting=(--standalone --local-addr 127.0.0.1) # On a free port, so that runs can share a machine.
else
    meeting=(--nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}"
        --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-${MASTER_PORT:-29500}}")
fi
# A process that fails says why. torchrun's own traceback would push that off the screen.
torchrun='from torch.distributed import run
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
try: run.main()
except ChildFailedError: raise SystemExit(1)'
exec "$(dirname "$0")/python.sh" -c "$torchrun" "${meeting[@]}" --nproc-per-node "$processes" "$@"
