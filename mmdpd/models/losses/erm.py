import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.losses.dice import dice_loss
from mmdpd.models.losses.pixelwise import l1_loss, mse_loss
from mmdpd.registry import MODELS


@MODELS.register_module()
class ERMLoss(nn.Module):
    """The supervised terms, each with its weight. `mse=1, l1=1` is Eq. 21.

    Args:
        mse, bce, dice: On the confidence.
        l1: On the binary map. It is what trains the threshold learner.
        extent: L1 on the log extent, at the heads.
        dice_power: As for `dice_loss`.
    """

    def __init__(
        self,
        mse: float = 0,
        bce: float = 0,
        dice: float = 0,
        l1: float = 0,
        extent: float = 0,
        dice_power: int = 1,
    ) -> None:
        super().__init__()
        self.mse, self.bce, self.dice, self.l1, self.extent = mse, bce, dice, l1, extent
        self.dice_power = dice_power

    def forward(self, maps: Maps, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        mask, weight = targets["mask"], targets["weight"]
        losses = {}
        if self.mse:
            losses["loss_mse"] = self.mse * mse_loss(maps.confidence, mask, weight)
        if self.bce:
            bce = F.binary_cross_entropy_with_logits(maps.logits, mask, weight)
            losses["loss_bce"] = self.bce * bce
        if self.dice:
            losses["loss_dice"] = self.dice * dice_loss(
                maps.confidence, mask, weight, self.dice_power
            )
        if self.l1:
            losses["loss_l1"] = self.l1 * l1_loss(maps.binary, mask, weight)
        if self.extent and maps.log_extent is not None:
            if "log_extent" not in targets:
                raise InputError("The extent loss needs a pipeline that ends in PackTrainInputs.")
            losses["loss_extent"] = self.extent * _extent_loss(maps.log_extent, targets)
        return losses


def _extent_loss(log_extent: Tensor, targets: dict[str, Tensor]) -> Tensor:
    expected, on_head = (
        F.interpolate(targets[name], log_extent.shape[2:], mode="nearest-exact")
        for name in ("log_extent", "mask")
    )
    on_head = on_head * (expected != 0)
    return ((log_extent - expected).abs() * on_head).sum() / (on_head.sum() + 1)
