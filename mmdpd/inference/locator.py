"""The Python interface: one call from an image to its heads."""

from pathlib import Path

import numpy as np
from mmengine.device import get_device
from numpy.typing import ArrayLike
from PIL import Image

from mmdpd.errors import InputError
from mmdpd.formats.images import as_rgb
from mmdpd.heads import Heads
from mmdpd.inference.model_file import ModelFile
from mmdpd.models.forward import TorchForward
from mmdpd.pipeline.maps import TileMaps
from mmdpd.pipeline.region import inside

ImageLike = str | Path | np.ndarray | Image.Image


class Locator:
    """Finds the heads in an image: a path, a PIL image, or an RGB array of shape (H, W, 3).

    >>> heads = Locator()("crowd.jpg")
    >>> len(heads), heads.points, heads.scores

    Args:
        model_file: From `mmdpd export` or `mmdpd finetune`. By default the bundled model.
        device: Such as "cpu" or "cuda:1". By default a GPU if there is one.
    """

    def __init__(
        self, model_file: str | Path | ModelFile | None = None, device: str | None = None
    ) -> None:
        model = model_file if isinstance(model_file, ModelFile) else ModelFile.read(model_file)
        self.pipeline = model.pipeline
        network = model.build()
        try:
            network.to(device or get_device())
        except (AssertionError, RuntimeError) as error:
            raise InputError(f"The device {device!r} can't be used: {error}") from error
        self.forward = TorchForward(network)

    def __call__(self, image: ImageLike, region: ArrayLike | None = None) -> Heads:
        """The heads, in the upright image's pixels. A `region` is a polygon's x, y corners."""
        heads = self.pipeline.locate(as_rgb(image), self.forward)
        return heads if region is None else heads[inside(heads.points, region)]

    def maps(self, image: ImageLike) -> TileMaps:
        """The `confidence` and `threshold` maps, at most 4,096 pixels on the long side."""
        return self.pipeline.maps(as_rgb(image), self.forward)
