"""Starting a Runner, and training with it."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from uuid import uuid4

from mmengine.config import Config
from mmengine.runner import Runner

from mmdpd.engine.checkpoints import BEST, LAST
from mmdpd.engine.distributed import detect_launcher, process_group
from mmdpd.errors import InputError

# mmengine logs these for every parameter, or about its own insides.
_NOISE = re.compile(r"paramwise_options|is skipped since|be deprecated in future")
_MISTAKE = re.compile(r"[\w.]+ is not in the .*? registry|\S+__init__\(\) (got an unexp|missing).*")


@contextmanager
def running(config: Config, launcher: str | None = None) -> Iterator[Runner]:
    """A Runner in its process group. It logs to stderr, as stdout is for results."""
    config.launcher = launcher or detect_launcher()
    # mmengine shares a logger and a message hub between runs of one name in one process.
    config.experiment_name = f"run_{uuid4().hex[:8]}"
    source = Path(config.filename or "")
    if source.parent.resolve() == Path(config.work_dir).resolve():
        # The Runner saves the config in the work dir under its own name, which is the user's file.
        object.__setattr__(config, "_filename", str(source.with_suffix(".resolved.py")))
    with redirect_stdout(sys.stderr), process_group(config.launcher), _config_errors(source):
        runner = Runner.from_cfg(config)
        runner.logger.addFilter(_is_worth_logging)
        yield runner


def train(config: Config, launcher: str | None = None) -> Path | None:
    """Run a config. The main process gets the checkpoint to use: the best, or else the last."""
    work_dir = Path(config.work_dir)
    if config.resume:
        # With nothing to resume, a run starts as it otherwise would, so a queue can always ask.
        config.resume = (work_dir / LAST).exists()
        config.load_from = str(work_dir / LAST) if config.resume else config.load_from
    if config.load_from:
        config.model.locator.backbone_weights = None
    with running(config, launcher) as runner:
        runner.train()
    if runner.rank != 0:
        return None
    return work_dir / (BEST if config.get("val_cfg") else LAST)


@contextmanager
def _config_errors(source: Path) -> Iterator[None]:
    """A misspelt type or setting is the user's to mend. Any other error keeps its traceback."""
    try:
        yield
    except (KeyError, TypeError) as error:
        if not (mistake := _MISTAKE.search(str(error))):
            raise
        raise InputError(f"{source}: {mistake[0]}. Check the spelling.") from error


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return not _NOISE.search(str(record.msg))
