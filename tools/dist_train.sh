#!/usr/bin/env bash
if (($# < 2)); then
    echo "Usage: $0 CONFIG PROCESSES [options of train.py]" >&2
    exit 2
fi
tools=$(dirname "$0")
exec "$tools/torchrun.sh" "$2" "$tools/train.py" "$1" --launcher pytorch "${@:3}"
