#!/usr/bin/env bash
if (($# < 3)); then
    echo "Usage: $0 CONFIG CHECKPOINT PROCESSES [options of test.py]" >&2
    exit 2
fi
tools=$(dirname "$0")
exec "$tools/torchrun.sh" "$3" "$tools/test.py" "$1" "$2" --launcher pytorch "${@:4}"
