import math
from collections.abc import Sequence
from typing import Any

import torch
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.losses.supervised import supervised_terms
from mmdpd.models.targets import stack_targets
from mmdpd.registry import MODELS, own_scope

_TYPICAL_LOG_EXTENT = math.log(20)


@MODELS.register_module()
class IIMHead(BaseDecodeHead):
    """A confidence map, and the threshold that cuts it into a blob a head.

    Args:
        in_channels: Of the level that it reads, by default the first. Given a list, it reads so
            many levels, concatenated at the first one's size.
        decoder: Config of the part that gives a logit a pixel. By default IIM's.
        threshold: Config of the threshold learner, by default IIM's; or a fixed threshold.
        predict_extent: Also estimate how large heads look, which the automatic scale needs.
        base: `BaseDecodeHead`'s arguments. `loss_decode` is by default Eq. 21.
    """

    threshold: Any

    def __init__(
        self,
        in_channels: int | Sequence[int],
        decoder: dict | None = None,
        threshold: dict | float | None = None,
        predict_extent: bool = False,
        **base: Any,
    ) -> None:
        if base.get("num_classes", 2) != 2 or base.get("sampler"):
            raise InputError("IIMHead has two classes, background and head, and no pixel sampler.")
        defaults = dict(
            channels=1,
            num_classes=2,
            dropout_ratio=0,
            in_index=0,
            loss_decode=dict(type="ERMLoss", mse=1, l1=1),
            init_cfg=None,
        )
        if not isinstance(in_channels, int):
            defaults.update(in_index=list(range(len(in_channels))), input_transform="resize_concat")
        # The base class draws a classifier, which has no use here, and so mustn't shift a seed.
        with own_scope(), torch.random.fork_rng(devices=[]):
            super().__init__(in_channels, **{**defaults, **base, "out_channels": 2})
        del self.conv_seg

        shared = dict(in_channels=self.in_channels)
        threshold = dict(type="ThresholdLearner") if threshold is None else threshold
        self.learner_config = {**shared, **threshold} if isinstance(threshold, dict) else None
        with own_scope():
            self.decoder = MODELS.build(decoder or dict(type="DeconvDecoder"), default_args=shared)
            self.threshold = MODELS.build(self.learner_config) if self.learner_config else threshold
        self.extent = nn.Conv2d(self.in_channels, 1, 1) if predict_extent else None
        self.stride = getattr(self.decoder, "stride", 4)

    def forward(self, inputs: Tensor | Sequence[Tensor]) -> Maps:
        """The maps of a backbone's or a neck's levels, or of features already taken from them."""
        features = inputs if isinstance(inputs, Tensor) else self._transform_inputs(inputs)
        logits = self.decoder(self.dropout(features) if self.dropout else features).float()
        confidence = logits.sigmoid()
        if isinstance(self.threshold, nn.Module):
            threshold = self.threshold(features, confidence)
        else:
            threshold = torch.full_like(confidence, self.threshold)
        if self.extent is None:
            return Maps(logits, confidence, threshold)
        log_extent = self.extent(features).float() + _TYPICAL_LOG_EXTENT
        return Maps(logits, confidence, threshold, log_extent)

    def loss_by_feat(self, maps: Maps, samples: Sequence[SegDataSample]) -> dict[str, Tensor]:
        size_hw = samples[0].gt_sem_seg.shape
        targets = stack_targets(samples, size_hw)
        return supervised_terms(self.loss_decode, maps.resized(size_hw), targets)

    def predict_by_feat(self, maps: Maps, batch_img_metas: list[dict]) -> Tensor:
        return super().predict_by_feat(maps.class_logits(), batch_img_metas)
