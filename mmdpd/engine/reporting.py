"""Hooks that show a run to a person."""

from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmdpd.datasets.transforms.loading import read_rgb
from mmdpd.evaluation.matching import match
from mmdpd.evaluation.metric import heads_of
from mmdpd.progress import progress_bar
from mmdpd.registry import HOOKS
from mmdpd.visualization.pictures import draw_heads, draw_matches, picture_name, save_picture


@HOOKS.register_module()
class ProgressBarHook(Hook):
    """A progress bar for training and testing, for runs whose log is quiet."""

    @master_only
    def before_train(self, runner: Runner) -> None:
        self._start("Training", runner.max_iters, runner.iter)

    @master_only
    def before_test(self, runner: Runner) -> None:
        self._start("Testing", len(runner.test_dataloader), 0)

    @master_only
    def _after_iter(self, runner: Runner, batch_idx: int, mode: str = "", **_: Any) -> None:  # type: ignore[override]
        if mode != "val":
            self.bar.advance(self.task)

    @master_only
    def after_train(self, runner: Runner) -> None:
        self.bar.stop()

    after_test = after_train

    def _start(self, title: str, total: int, done: int) -> None:
        self.bar = progress_bar()
        self.task = self.bar.add_task(title, total=total, completed=done)
        self.bar.start()


class MatchPictureHook(Hook):
    """Saves each test image, with its hits, misses and false alarms, in `folder` if that is set."""

    folder: Path | None = None

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if self.folder is None:
            return
        for image, sample in zip(data_batch["inputs"], outputs, strict=True):
            if not isinstance(image, np.ndarray):  # A pipeline has changed it.
                image = read_rgb(runner.test_dataloader.dataset.get_data_info(sample.sample_idx))
            predicted = heads_of(sample.to_dict(), "pred")
            assert predicted is not None
            if sample.gt_heads is None:
                picture = draw_heads(image, predicted)
            else:
                matched = match(predicted, sample.gt_heads, sample.radius)
                picture = draw_matches(image, predicted, sample.gt_heads, matched)
            save_picture(self.folder / picture_name(sample.img_id), picture)
