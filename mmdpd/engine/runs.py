"""Starting a Runner, and training with it."""

import errno
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from pathlib import Path
from uuid import uuid4

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.runner import Runner

from mmdpd.engine.checkpoints import best_checkpoint, latest_checkpoint
from mmdpd.engine.distributed import detect_launcher, process_group
from mmdpd.engine.loading import loading_no_code
from mmdpd.engine.momentum import MomentumHook
from mmdpd.engine.runner import PlainSpokenRunner
from mmdpd.errors import InputError
from mmdpd.formats.files import holding
from mmdpd.methods.method import has_second_phase
from mmdpd.registry import HOOKS


@contextmanager
def running(config: Config, launcher: str | None = None) -> Iterator[Runner]:
    """A Runner in its process group. It logs to stderr, as stdout is for results."""
    config = _for_runner(config, launcher or detect_launcher())
    work_dir = Path(config.work_dir)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        stack.enter_context(_naming_a_full_disk(work_dir))
        stack.enter_context(loading_no_code())
        settings = config.get("env_cfg", {}).get("dist_cfg", {})
        stack.enter_context(process_group(config.launcher, **settings))
        if is_main_process():
            stack.enter_context(holding(work_dir, "run"))
        yield stack.enter_context(closing(PlainSpokenRunner.from_cfg(config)))


def train(config: Config, launcher: str | None = None) -> Path | None:
    """Run a config. The main process gets the checkpoint to use: the best, or else the last."""
    work_dir = Path(config.work_dir)
    if config.get("resume"):
        # With nothing to resume, a run starts as it otherwise would, so a queue can always ask.
        latest = latest_checkpoint(work_dir)
        config.resume = latest is not None
        config.load_from = str(latest) if latest else config.get("load_from")
    if config.get("load_from") and "locator" in config.model:
        config.model.locator.backbone_weights = None
    with running(config, launcher) as runner:
        runner.train()
        if runner.rank != 0:
            return None
        return best_checkpoint(runner, work_dir) or latest_checkpoint(work_dir)


def _for_runner(config: Config, launcher: str) -> Config:
    settings = config.to_dict()
    # mmengine shares a logger and a message hub between runs of one name in one process.
    settings.update(launcher=launcher, experiment_name=f"run_{uuid4().hex[:8]}")
    if "name" in (settings.get("visualizer") or {}):
        settings["visualizer"]["name"] = settings["experiment_name"]
    settings["default_hooks"] = {
        "guard": dict(type="mmdpd.GuardHook"),
        **(settings.get("default_hooks") or {}),
    }
    hooks = [*settings["default_hooks"].values(), *(settings.get("custom_hooks") or ())]
    if has_second_phase(settings.get("model", {})) and not any(map(_is_momentum_hook, hooks)):
        settings["default_hooks"].setdefault("momentum", dict(type="mmdpd.MomentumHook"))
    for name in ("momentum", "target", "masks"):  # mmengine takes None only for its own hooks.
        if settings["default_hooks"].get(name) is None:
            settings["default_hooks"].pop(name, None)
    source = Path(config.filename or "config.py")
    if source.parent.resolve() == Path(config.work_dir).resolve():
        # The Runner saves the config in the work dir under its own name, which is the user's file.
        source = source.with_suffix(".resolved.py")
    # Formatting is slow, is done for every checkpoint, and turns Ctrl-C into a SyntaxError.
    return Config(settings, config.text or "\n", source, format_python_code=False)


def _is_momentum_hook(config: dict | None) -> bool:
    kind = (config or {}).get("type")
    kind = HOOKS.get(kind) if isinstance(kind, str) else kind
    return isinstance(kind, type) and issubclass(kind, MomentumHook)


@contextmanager
def _naming_a_full_disk(work_dir: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f"{error.filename or work_dir}: the disk is full. Make room and try again. Saved "
            "checkpoints are whole, and `mmdpd train --resume` goes on from the last."
        ) from error
