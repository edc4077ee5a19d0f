"""Small runs for tests."""

import os
import subprocess
import sys
from pathlib import Path

from mmdpd.config import load_config

ROOT = Path(__file__).parents[2]
# The demo config, cut down to a second or so. The DPD phase is steps 4 to 6.
TINY = {
    "train_cfg.max_iters": 6,
    "train_cfg.validations": 2,
    "train_dataloader.dataset.count": 4,
    "train_dataloader.dataset.pipeline.1.size": 64,
    "val_dataloader.dataset.count": 1,
    "log_level": "WARNING",
}


def tiny_config(work_dir, **options):
    return load_config("dpd_demo", {**TINY, "work_dir": str(work_dir), **options})


def as_flags(options):
    return ["--cfg-options", *(f"{key}={value}" for key, value in options.items())]


def shell(*command, cwd=ROOT, **variables):
    """Runs a program as a user would, with this folder's plugins importable."""
    env = {**os.environ, "PYTHON": sys.executable, "PYTHONPATH": str(Path(__file__).parent)}
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=env | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=600,
    )
