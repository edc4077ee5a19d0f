"""Running a sweep, a process a run, so that no failure takes the others with it."""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from threading import Thread
from traceback import format_exception

from mmdpd.errors import InputError
from mmdpd.process import tune_process
from mmdpd.workflows.study.plan import Run
from mmdpd.workflows.study.trial import complete


def sweep(runs: Sequence[Run]) -> Iterator[InputError]:
    """Complete each unfinished run, and yield an error for each that fails."""
    for number, run in enumerate(runs, 1):
        if not run.unscored:
            continue
        print(f"Run {number} of {len(runs)}: {run.config.work_dir}", file=sys.stderr)
        log = run.result_path.with_name("error.txt")
        log.unlink(missing_ok=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker) as worker:
            try:
                error = worker.submit(complete, run).exception()
            except KeyboardInterrupt:  # `kill` reaches this process alone, which would wait.
                worker.terminate_workers()
                raise
        if error:
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text("".join(format_exception(error)), "utf-8")
            cause = error if isinstance(error, InputError) else f"{error!r}."
            yield InputError(f"{run.config.work_dir}: failed. {cause} See {log}.")


def _start_worker() -> None:
    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)  # Or a killed sweep's run would go on beside the resumed one.

    multiprocessing.set_start_method(None, force=True)  # The config chooses that of the loaders.
    tune_process()
    Thread(target=follow_parent, daemon=True).start()
