"""What a method is: terms that are added to the loss of one shared pass."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from torch import Tensor

from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.segmentors.locator import IIMLocator


class Batch(NamedTuple):
    """8-bit RGB crops of shape (B, H, W, 3), and their maps, of which `weight` is 0 on padding."""

    images: Tensor
    targets: dict[str, Tensor]


@dataclass(frozen=True)
class Step:
    """One training step's pass through the locator.

    Attributes:
        images, targets, features, maps: Of the labelled crops.
        batches: The further batches that hooks gave this step, by name.
        joined: The maps of those that went through the pass too.
    """

    locator: IIMLocator
    images: Tensor
    targets: dict[str, Tensor]
    features: Tensor
    maps: Maps
    batches: dict[str, Batch]
    joined: dict[str, Maps]


class Term:
    """A method's part in a training step. A subclass overrides what it needs.

    Its attributes that are modules become the model's, under the same names.

    Attributes:
        joins: The names of hooks' batches that go through the pass with the labelled crops.
        waits_for_switch: It does nothing until `MomentumHook` starts the second phase.
    """

    joins: ClassVar[tuple[str, ...]] = ()
    waits_for_switch: ClassVar[bool] = False

    def __init__(self, locator: IIMLocator) -> None:
        """`locator` is the one to be trained, for a term that needs a copy or its sizes."""

    def while_encoding(self, locator: IIMLocator) -> AbstractContextManager:
        """A context around the backbone and the neck, in which to hook their layers."""
        return nullcontext()

    def change_features(
        self, locator: IIMLocator, features: Tensor, targets: dict[str, Tensor]
    ) -> Tensor:
        """What the head is to see. The labelled crops come first, and then any that joined."""
        return features

    def losses(self, step: Step) -> dict[str, Tensor]:
        """Named terms. Those with "loss" in their name are summed, and the rest only logged."""
        return {}

    def factor(self) -> float:
        """What the step's whole loss is multiplied by."""
        return 1
