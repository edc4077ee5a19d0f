#!/usr/bin/env bash
# Runs $PYTHON, or else the active environment's Python, or else the one that `make` set up.
checkout_python="$(dirname "$0")/../.venv/bin/python"
# Conda's base is active in every shell of those who have conda, so it shows no choice.
if [[ -z ${PYTHON:-}${VIRTUAL_ENV:-} && ${CONDA_DEFAULT_ENV:-base} == base && -x $checkout_python ]]; then
    PYTHON=$checkout_python
fi
exec "${PYTHON:-python}" "$@"
