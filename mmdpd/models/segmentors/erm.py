"""The one model that trains a locator, under every method."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import torch
from mmseg.structures import SegDataSample
from mmseg.utils import add_prefix
from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.models.layout import training_layout
from mmdpd.models.losses.supervised import supervised_terms
from mmdpd.models.precision import autocast
from mmdpd.models.segmentors.base import LocatorSegmentor
from mmdpd.models.segmentors.terms import Batch, Step, Term
from mmdpd.models.targets import as_samples, stack_targets
from mmdpd.registry import MODELS, TERMS, own_scope


@MODELS.register_module()
class ERM(LocatorSegmentor):
    """Supervised training of a locator, with any methods' terms added.

    Args:
        locator: Config of the network.
        loss: Config of the supervised loss, or a list. Without one, it is the head's `loss_decode`.
        test_cfg: The arguments of `Pipeline`.
        terms: Configs of methods, under any names. One that is None is left out.
        auxiliary_head: Config of one of MMSegmentation's decode heads, or a list.
        decode_head, pretrained, train_cfg: MMSegmentation's tools read or clear these. They set
            nothing.
    """

    def __init__(
        self,
        locator: dict,
        loss: dict | Sequence[dict] | None = None,
        test_cfg: dict | None = None,
        terms: Mapping[str, dict | None] | None = None,
        auxiliary_head: dict | Sequence[dict] | None = None,
        decode_head: dict | None = None,
        pretrained: str | None = None,
        train_cfg: dict | None = None,
    ) -> None:
        faults = {
            "set locator.head, not decode_head": decode_head not in (None, dict(type="IIMHead")),
            "set locator.backbone_weights, not pretrained": pretrained,
            "train_cfg has no settings": train_cfg,
            "set loss or locator.head.loss_decode, and not both": loss
            and "loss_decode" in locator.get("head", {}),
            "terms is a dict, as in terms=dict(irm=dict(type='IRM'))": isinstance(terms, Sequence),
        }
        if found := [fault for fault, is_so in faults.items() if is_so]:
            raise InputError(f"In the config's model, {found[0]}.")
        super().__init__(locator, test_cfg or {})
        with own_scope():
            self.erm_loss = _build_all(loss) or self.locator.head.loss_decode
            self.auxiliary_head = _build_all(auxiliary_head)
            self.terms = [self._add(config) for config in (terms or {}).values() if config]
        self.joined = list(dict.fromkeys(name for term in self.terms for name in term.joins))
        self.data_preprocessor.joined = self.joined
        self._has_added_terms = False

    def _add(self, config: dict) -> Term:
        term = TERMS.build(config, default_args=dict(locator=self.locator))
        for name, part in vars(term).items():
            if isinstance(part, nn.Module) and part is not self.locator:
                if hasattr(self, name):
                    raise InputError(f"Two of the model's methods have a `{name}`. Keep only one.")
                self.add_module(name, part)
        return term

    def forward(
        self,
        inputs: Tensor,
        data_samples: list[SegDataSample] | None = None,
        mode: str = "tensor",
        **from_hooks: dict,
    ) -> Any:
        if mode != "loss":
            return super().forward(inputs, data_samples, mode)
        images, targets = _as_batch(inputs, data_samples)
        batches = {name: _as_batch(**batch) for name, batch in from_hooks.items()}
        with autocast(inputs.device), training_layout(inputs.device):
            losses = self.loss(images, targets, **batches)
        if (self.terms or self.auxiliary_head) and not self._has_added_terms:
            raise InputError(
                f"{type(self).__name__}.loss doesn't call ERM's, so it would leave out the "
                "config's terms and auxiliary heads. Call super().loss, or make it a Term."
            )
        return losses

    def loss(
        self, images: Tensor, targets: dict[str, Tensor], **batches: Batch
    ) -> dict[str, Tensor]:
        """Named terms. Those with "loss" in their name are summed, and the rest only logged."""
        self._has_added_terms = True
        joining = {name: batches[name].images for name in self.joined if name in batches}
        crops = [images, *joining.values()]
        with ExitStack() as contexts:
            for term in self.terms:
                contexts.enter_context(term.while_encoding(self.locator))
            features, levels = self.locator.encode_levels(torch.cat(crops) if joining else images)
        for term in self.terms:
            features = term.change_features(self.locator, features, targets)
        maps, others = self.locator.decode(features), []
        if joining:
            maps, *others = _split(maps, [len(batch) for batch in crops])
            features, levels = features[: len(images)], [each[: len(images)] for each in levels]

        joined = dict(zip(joining, others, strict=True))
        step = Step(self.locator, images, targets, features, maps, batches, joined)
        losses = self.supervised_loss(maps, targets) | self.auxiliary_loss(levels, targets)
        for term in self.terms:
            losses |= term.losses(step)
        for factor in (term.factor() for term in self.terms):
            losses |= {name: factor * value for name, value in losses.items() if "loss" in name}
        return losses

    def supervised_loss(self, maps: Any, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        return supervised_terms(self.erm_loss, maps, targets)

    def auxiliary_loss(
        self, levels: Sequence[Tensor], targets: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        losses: dict[str, Tensor] = {}
        for number, head in enumerate(self.auxiliary_head or ()):
            losses |= add_prefix(head.loss(levels, as_samples(targets), None), f"aux_{number}")
        return losses


def _build_all(configs: dict | Sequence[dict] | None) -> Any:
    listed = [configs] if isinstance(configs, dict) else configs
    return nn.ModuleList(map(MODELS.build, listed)) if listed else None


def _as_batch(inputs: Tensor, data_samples: Any) -> Batch:
    return Batch(inputs.permute(0, 2, 3, 1), stack_targets(data_samples, inputs.shape[2:]))


def _split(maps: Any, sizes: list[int]) -> list[Any]:
    """A named tuple of batched maps, as one for each part of the batch."""
    fields = [[None] * len(sizes) if each is None else each.split(sizes) for each in maps]
    return [type(maps)(*part) for part in zip(*fields, strict=True)]
