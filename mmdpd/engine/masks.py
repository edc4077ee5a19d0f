from typing import Any

import torch
from mmengine.evaluator import Evaluator
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import PixelData
from mmseg.engine import SegVisualizationHook

from mmdpd.datasets.masks import draw_mask
from mmdpd.evaluation.metric import CrowdLocalizationMetric
from mmdpd.registry import HOOKS


@HOOKS.register_module()
class MaskHook(Hook):
    """Gives whole images true and predicted masks, if a metric or a hook of mmseg's will read them.

    Scoring heads needs neither, and is faster without.
    """

    def before_val_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        _add_masks(runner, runner.val_evaluator, data_batch)

    def before_test_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        _add_masks(runner, runner.test_evaluator, data_batch)


def _add_masks(runner: Runner, evaluator: Evaluator, batch: dict) -> None:
    is_drawn = any(isinstance(hook, SegVisualizationHook) and hook.draw for hook in runner.hooks)
    if not is_drawn and all(isinstance(m, CrowdLocalizationMetric) for m in evaluator.metrics):
        return
    for image, sample in zip(batch["inputs"], batch["data_samples"], strict=True):
        if sample.pop("heads_only", False) and sample.gt_heads is not None:
            mask = draw_mask(sample.gt_heads, image.shape[1::-1])
            sample.gt_sem_seg = PixelData(data=torch.from_numpy(mask[None]).long())
