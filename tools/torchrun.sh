#!/usr/bin/env bash
# Usage: torchrun.sh PROCESSES SCRIPT [ARGUMENTS...]
# Several nodes: set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
processes=$1
shift

if [[ ${NNODES:-1} == 1 && -z ${PORT:-}${MASTER_PORT:-} ]]; then
    meeting=(--standalone --local-addr 127.0.0.1) # On a free port, so that runs can share a machine.
else
    meeting=(--nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}"
        --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-${MASTER_PORT:-29500}}")
fi
exec "$(dirname "$0")/python.sh" -m torch.distributed.run "${meeting[@]}" \
    --nproc-per-node "$processes" "$@"
