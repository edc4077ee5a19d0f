"""The Python interface: one call from an image to its heads."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from mmdpd.formats.images import as_rgb
from mmdpd.heads import Heads
from mmdpd.pipeline.maps import Forward, TileMaps
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.pipeline.region import inside
from mmdpd.runtime.onnx_model import OnnxForward
from mmdpd.runtime.settings import is_onnx

if TYPE_CHECKING:
    from mmdpd.runtime.model_file import ModelFile

ImageLike = str | Path | np.ndarray | Image.Image


class Locator:
    """Finds the heads in an image: a path, a PIL image, or an RGB array of shape (H, W, 3).

    >>> heads = Locator()("crowd.jpg")
    >>> len(heads), heads.points, heads.scores

    Args:
        model_file: From `mmdpd export`, `finetune` or `adapt`. By default the bundled model.
        device: Such as "cpu" or "cuda:1". By default a GPU if there is one.
        fast: Enlarge only small images. It costs some of the smallest heads.
    """

    def __init__(
        self,
        model_file: "str | Path | ModelFile | None" = None,
        device: str | None = None,
        fast: bool = False,
    ) -> None:
        self.forward: Forward
        if isinstance(model_file, str | Path) and is_onnx(model_file):
            self.forward = onnx = OnnxForward(Path(model_file).expanduser(), device)
            pipeline = onnx.pipeline
        else:  # Only now is torch imported.
            from mmdpd.models.forward import TorchForward
            from mmdpd.runtime.model_file import ModelFile

            model = model_file if isinstance(model_file, ModelFile) else ModelFile.read(model_file)
            self.forward, pipeline = TorchForward(model.build_on(device)), model.pipeline
        self.pipeline: Pipeline = pipeline.faster() if fast else pipeline

    def __call__(self, image: ImageLike, region: ArrayLike | None = None) -> Heads:
        """The heads, in the upright image's pixels. A `region` is a polygon's x, y corners."""
        heads = self.pipeline.locate(as_rgb(image), self.forward)
        return heads if region is None else heads[inside(heads.points, region)]

    def maps(self, image: ImageLike) -> TileMaps:
        """The `confidence` and `threshold` maps, at most 4,096 pixels on the long side."""
        return self.pipeline.maps(as_rgb(image), self.forward)
