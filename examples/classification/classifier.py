"""A ResNet classifier under mmdpd's adaptation losses, and the LeCo supplement's diagnostics."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.evaluator import BaseMetric
from mmengine.model import BaseModel
from torch import Tensor, nn

from mmdpd.methods import StrongView
from mmdpd.methods.adaptation.responses import Responses
from mmdpd.models.backbones.pooling import speed_up_pools
from mmdpd.models.backbones.pretrained import load_pretrained
from mmdpd.models.precision import autocast
from mmdpd.pipeline.maps import IMAGENET_MEAN, IMAGENET_STD
from mmdpd.registry import MODELS

BOTTLENECK = 256


class Classifier(BaseModel):
    def __init__(self, classes: int, depth: int, weights: str | None, adaptation: dict) -> None:
        super().__init__()
        resnet = dict(type="ResNet", depth=depth, out_indices=(3,), frozen_stages=1)
        self.backbone = MODELS.build(resnet).to(memory_format=torch.channels_last)
        speed_up_pools(self.backbone)
        self.bottleneck = nn.Sequential(
            nn.Linear(self.backbone.feat_dim, BOTTLENECK), nn.BatchNorm1d(BOTTLENECK), nn.ReLU()
        )
        self.head = nn.Linear(BOTTLENECK, classes)
        self.weights = weights
        self.adaptation = MODELS.build(adaptation)
        self.strong_view = StrongView([dict(type="ColourJitter"), dict(type="CameraDamage")])

    def init_weights(self) -> None:
        if self.weights:
            load_pretrained(self.backbone, self.weights)

    def respond(self, images: Tensor) -> Responses:
        mean, std = (torch.tensor(v, device=images.device) for v in (IMAGENET_MEAN, IMAGENET_STD))
        with autocast(images.device):
            [maps] = self.backbone(((images - mean) / std).permute(0, 3, 1, 2))
            features = self.bottleneck(maps.mean((2, 3)))
            return Responses(self.head(features).float(), features)

    def forward(
        self, inputs: Tensor, labels: Tensor, mode: str, unlabelled: dict | None = None
    ) -> Any:
        source = self.respond(inputs)
        if mode == "predict":
            responses = source.logits.softmax(1).cpu()
            return [dict(response=r, label=int(y)) for r, y in zip(responses, labels, strict=True)]
        losses = {"loss_source": F.cross_entropy(source.logits, labels)}
        if unlabelled is None:
            return losses
        weak, strong = unlabelled["inputs"], None
        if self.adaptation.needs_strong_view:
            strong = self.respond(self.strong_view(weak)).logits
        return losses | self.adaptation(source, self.respond(weak), strong)


def class_variances(responses: Tensor, labels: Tensor) -> tuple[float, float]:
    """The mean deviation of responses within a class, and that of the classes' centres."""
    classes = [responses[labels == label] for label in labels.unique()]
    within = torch.stack([members.std(0, correction=0) for members in classes])
    centres = torch.stack([members.mean(0) for members in classes])
    return within.mean().item(), centres.std(0, correction=0).mean().item()


class Smoothness(BaseMetric):
    default_prefix = "target"

    def process(self, data_batch: Any, data_samples: Any) -> None:
        self.results.extend(data_samples)

    def compute_metrics(self, results: list) -> dict[str, float]:
        responses = torch.stack([result["response"] for result in results])
        labels = torch.tensor([result["label"] for result in results])
        intra, inter = class_variances(responses, labels)
        right = 100.0 * (responses.argmax(1) == labels)
        worst = min(right[labels == label].mean().item() for label in labels.unique())
        return dict(accuracy=right.mean().item(), worst=worst, intra=intra, inter=inter)
