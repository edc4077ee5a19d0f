"""mmengine's Runner, with a short console log and a message for a part that can't be built."""

import logging
import re
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import wraps
from traceback import extract_tb
from typing import Any

from mmengine.logging import MMLogger
from mmengine.runner import Runner

from mmdpd.errors import InputError

UNBUILDABLE = (AssertionError, LookupError, TypeError, ValueError)
# mmengine logs these for every parameter or step, or about its own insides.
_NOISE = re.compile(r"paramwise_options|is skipped since|be deprecated in future|^Exp name")


def _explained(part: str, build: Callable) -> Callable:
    @wraps(build)
    def explained(runner: Runner, *args: Any, **kwargs: Any) -> Any:
        try:
            return build(runner, *args, **kwargs)
        except UNBUILDABLE as error:
            raise unbuildable(f"{runner.cfg.filename}: its {part}", error) from error

    return explained


def unbuildable(part: str, error: Exception) -> InputError:
    """What a part raises on its settings is the user's to mend, whichever library it is from."""
    place = extract_tb(error.__traceback__)[-1]
    return InputError(
        f"{part} can't be built. {type(error).__name__} at {place.filename}:{place.lineno}: {error}"
    )


class PlainSpokenRunner(Runner):
    """The environment, the config and the hooks go to the log file alone."""

    build_model = _explained("model", Runner.build_model)
    build_visualizer = _explained("visualizer", Runner.build_visualizer)
    build_optim_wrapper = _explained("optim_wrapper", Runner.build_optim_wrapper)
    build_param_scheduler = _explained("param_scheduler", Runner.build_param_scheduler)
    build_train_loop = _explained("train_cfg or train_dataloader", Runner.build_train_loop)
    build_val_loop = _explained("validation", Runner.build_val_loop)
    build_test_loop = _explained("test", Runner.build_test_loop)
    register_hooks = _explained("hooks", Runner.register_hooks)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._under_way = False
        try:
            super().__init__(*args, **kwargs)
        except BaseException:
            self.close()
            raise

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        logger.addFilter(lambda record: not _NOISE.search(str(record.msg)))
        console, *files = logger.handlers
        console.addFilter(lambda record: self._under_way or record.levelno > logging.INFO)
        for file in files:
            file.handleError = _raise  # A full disk would else print a traceback for every line.
        return logger

    def load_or_resume(self) -> None:
        self._under_way = True  # This is the last step of setting up.
        super().load_or_resume()

    def load_checkpoint(self, *args: Any, **kwargs: Any) -> Any:
        with redirect_stdout(None):  # mmengine prints its loader's name, whatever the log level.
            return super().load_checkpoint(*args, **kwargs)

    def close(self) -> None:
        """Let go of the log files, or Windows couldn't remove their folder."""
        if hasattr(self, "visualizer"):
            self.visualizer.close()
        # mmengine goes on using the last logger that it made.
        for file in self.logger.handlers[1:] if hasattr(self, "logger") else []:
            self.logger.removeHandler(file)
            with suppress(OSError):
                file.close()


def _raise(record: logging.LogRecord) -> None:
    raise  # What the handler has just caught.
