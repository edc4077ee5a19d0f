"""The weights that IIM's authors released, for their VGG-16 and HRNet-W48 networks."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor

from mmdpd.errors import InputError

Statistics = tuple[tuple[float, ...], tuple[float, ...]]

# The mean and deviation of RGB, from 0 to 1, that they trained with on each dataset.
_STATISTICS: dict[str, Statistics] = dict(
    shha=((0.4108249, 0.3706350, 0.3596821), (0.2785806, 0.2692514, 0.2715637)),
    shhb=((0.4520169, 0.4472497, 0.4319819), (0.2324205, 0.2249258, 0.2218402)),
    qnrf=((0.4135260, 0.3785202, 0.3716169), (0.2848495, 0.2770464, 0.2815098)),
    jhu=((0.4296840, 0.4371049, 0.4219789), (0.2355494, 0.2325684, 0.2355950)),
    nwpu=((0.4461396, 0.4095157, 0.3950840), (0.2882057, 0.2781446, 0.2835024)),
)
_STATISTICS["fdst"] = _STATISTICS["shhb"]

# The start of one of their names, as a pattern, and of ours. The first that matches is taken.
_EITHER = {
    r"Extractor\.(de_pred|last_layer)\.([01])\.": r"head.decoder.0.\2.",
    r"Extractor\.(de_pred|last_layer)\.3\.": "head.decoder.1.",
    r"Extractor\.(de_pred|last_layer)\.5\.": "head.decoder.3.",
    r"Binar\.Threshold_Module\.7\.": "head.threshold.projection.",
    r"Binar\.Threshold_Module\.": "head.threshold.convolutions.",
}
_VGG = {
    **{
        rf"Extractor\.layer{stage}\.{index}\.": f"backbone.trunk.features.{start + index}."
        for stage, (start, stop) in enumerate([(0, 23), (23, 33), (33, 43)], 1)
        for index in range(stop - start)
    },
    r"Extractor\.neck\.lateral_convs\.(\d)\.conv\.": r"backbone.fpn.laterals.\1.0.",
    r"Extractor\.neck\.lateral_convs\.(\d)\.bn\.": r"backbone.fpn.laterals.\1.1.",
    r"Extractor\.neck\.fpn_convs\.(\d)\.conv\.": r"backbone.fpn.outputs.\1.0.",
    r"Extractor\.neck\.fpn_convs\.(\d)\.bn\.": r"backbone.fpn.outputs.\1.1.",
}
_HRNET = {r"Extractor\.": "backbone."}
_UNUSED = ("Binar.weight", "Binar.bias")


def statistics(dataset: str) -> Statistics:
    """The mean and deviation, from 0 to 255, that the weights trained on a dataset expect."""
    if (found := _STATISTICS.get(str(dataset).lower())) is None:
        raise InputError(f"released_for is {dataset!r}, and none of {', '.join(_STATISTICS)}.")
    mean, std = (tuple(255 * value for value in rgb) for rgb in found)
    return mean, std


def is_released(weights: Mapping[str, Tensor]) -> bool:
    return any(str(name).startswith("Extractor.") for name in weights)


def converted(weights: Mapping[str, Tensor], dataset: str | None, source: object) -> dict:
    """Their weights as an `IIMLocator`'s. Names that aren't theirs are left as they are."""
    if dataset is None:
        raise InputError(
            f"{source}: these are IIM's released weights, which expect the colours of the dataset "
            "that they were trained on. Name it with --cfg-options model.locator.released_for="
            f"NAME, one of {', '.join(_STATISTICS)}."
        )
    theirs = {name.replace(".module.", ".", 1): value for name, value in weights.items()}
    renames = _EITHER | (_VGG if "Extractor.de_pred.0.weight" in theirs else _HRNET)
    ours = {_renamed(name, renames): v for name, v in theirs.items() if name not in _UNUSED}
    # Our decoder's first convolution has no bias, which the BN after it can stand in for.
    bias, mean = "head.decoder.0.0.bias", "head.decoder.0.1.running_mean"
    if bias in ours and mean in ours and ours[bias].shape == ours[mean].shape:
        ours[mean] = ours[mean] - ours.pop(bias)
    ours["mean"], ours["std"] = map(torch.tensor, statistics(dataset))
    return ours


def _renamed(name: str, renames: Mapping[str, str]) -> str:
    for theirs, ours in renames.items():
        if re.match(theirs, name):
            return re.sub(theirs, ours, name, count=1)
    return name
