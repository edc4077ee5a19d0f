from torch import Tensor

from mmdpd.models.decode_heads.maps import Maps


def separation(maps: Maps, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """To log: the share of head pixels over the threshold, less that of the other pixels.

    Crops without heads have none. `GuardHook` stops a run that loses it.
    """
    heads = targets["mask"][..., ::2, ::2]  # A quarter of the pixels tell as much.
    if not heads.any():
        return {}
    others = targets["weight"][..., ::2, ::2] - heads
    passing = maps.confidence[..., ::2, ::2] >= maps.threshold[..., ::2, ::2]
    found, false = ((passing * part).sum() / (part.sum() + 1e-9) for part in (heads, others))
    return {"separation": found - false}
