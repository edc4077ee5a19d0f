from typing import Any, Self

from mmengine.model import BaseModel
from mmengine.structures import BaseDataElement
from torch import Tensor

from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.models.forward import TorchForward
from mmdpd.models.layout import training_layout
from mmdpd.models.precision import autocast
from mmdpd.models.segmentors.locator import IIMLocator
from mmdpd.models.separation import separation
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.registry import MODELS


@MODELS.register_module()
class ERM(BaseModel):
    """Plain supervised training of a locator. Other methods inherit from it and extend `loss`.

    Args:
        locator: Config of the network.
        loss: Config of the supervised loss.
        test_cfg: The arguments of `Pipeline`.
    """

    def __init__(self, locator: dict, loss: dict, test_cfg: dict) -> None:
        super().__init__()
        self.locator: IIMLocator = MODELS.build(locator)
        self.erm_loss = MODELS.build(loss)
        self.pipeline = Pipeline(**test_cfg)
        self._frozen: TorchForward | None = None

    def forward(
        self, inputs: Any, data_samples: Any = None, mode: str = "tensor", **more: Any
    ) -> Any:
        if mode == "predict":
            return [self.predict(*pair) for pair in zip(inputs, data_samples, strict=True)]
        with autocast(inputs.device), training_layout(inputs.device):
            return (
                self.loss(inputs, data_samples, **more) if mode == "loss" else self.locator(inputs)
            )

    def loss(self, images: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        """Named terms. Those with "loss" in their name are summed; the rest are only logged."""
        return self.supervised_loss(self.locator(images), targets)

    def supervised_loss(self, maps: Maps, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        heads = targets["mask"] + 1e-9  # With no heads, the mean is over all pixels.
        threshold_on_heads = (maps.threshold.detach() * heads).sum() / heads.sum()
        logged = {"threshold": threshold_on_heads, **separation(maps, targets)}
        return {**self.erm_loss(maps, targets), **logged}

    def predict(self, image: Any, sample: BaseDataElement) -> BaseDataElement:
        self._frozen = self._frozen or TorchForward(self.locator)
        sample.pred_heads = self.pipeline.enlarged(sample.scale).locate(image, self._frozen)
        return sample

    def train(self, mode: bool = True) -> Self:
        # Every validation and test starts with `eval()`, and so copies the weights afresh.
        self._frozen = None
        return super().train(mode)
