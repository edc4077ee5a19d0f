"""The Python interface: one call from an image to its heads."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from mmdpd.errors import InputError
from mmdpd.formats.images import as_rgb
from mmdpd.heads import Heads
from mmdpd.pipeline.fixed_camera import FixedCamera
from mmdpd.pipeline.maps import Forward, TileMaps
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.pipeline.region import check_on_image, inside
from mmdpd.runtime.names import bundled_graph, model_name, model_path
from mmdpd.runtime.onnx_model import OnnxForward
from mmdpd.runtime.retuned import retuned
from mmdpd.runtime.settings import is_onnx

if TYPE_CHECKING:
    from mmdpd.runtime.model_file import ModelFile

ImageLike = str | Path | np.ndarray | Image.Image


class Locator:
    """Finds the heads in an image: a path, a PIL image, or an RGB array of shape (H, W, 3).

    >>> heads = Locator()("crowd.jpg")
    >>> len(heads), heads.points, heads.sizes, heads.scores

    Args:
        model_file: "general" (the default), "large" or "shha"; or a file from `mmdpd export`,
            `finetune` or `adapt`.
        device: Such as "cpu" or "cuda:1". By default a GPU if there is one.
        fast: Look closely at less of an image. It costs some of the smallest heads.
        min_score: Drop weaker heads. By default the model's own setting.
        at_once: Have `each` work on up to this many images together, each on its share of the
            cores. That is quicker for many images, and slower for one. For ONNX on a CPU.
    """

    def __init__(
        self,
        # Quoted, or `inspect.signature` would look for a name that is imported only with torch.
        model_file: "str | Path | ModelFile | None" = None,  # noqa: UP037
        device: str | None = None,
        fast: bool = False,
        min_score: float | None = None,
        at_once: int = 1,
    ) -> None:
        if min_score is not None and not 0 < min_score <= 1:
            raise InputError(f"min_score is {min_score}. Give a number above 0, and at most 1.")
        self.forward: Forward
        if isinstance(model_file, str | Path | None) and (graph := _graph_of(model_file, device)):
            self.forward = onnx = OnnxForward(graph, device, at_once)
            self.path, pipeline = model_path(model_file), onnx.pipeline
        else:  # Only now is torch imported.
            from mmdpd.models.forward import TorchForward
            from mmdpd.runtime.model_file import ModelFile

            model = model_file
            if not isinstance(model, ModelFile):
                model = ModelFile.read(model_path(model))
            self.forward, pipeline = TorchForward(model.build_on(device)), model.pipeline
            self.path = model.source
        self.name = model_name(model_file if isinstance(model_file, str | None) else self.path)
        # Counts of tracked heads come out too low with a named model's later calibration.
        self._tracking_calibration = pipeline.calibration
        if isinstance(model_file, str | None):
            pipeline = retuned(pipeline, model_file)
        pipeline = replace(pipeline, min_score=min_score or pipeline.min_score)
        self.pipeline: Pipeline = pipeline.faster() if fast else pipeline

    def __call__(self, image: ImageLike, region: ArrayLike | None = None) -> Heads:
        """The heads, in the upright image's pixels. A `region` is a polygon's x, y corners."""
        pixels = _pixels_of(image)
        if region is not None:
            check_on_image(region, (pixels.shape[1], pixels.shape[0]), "The image")
        heads = self.pipeline.locate(pixels, self.forward)
        return heads if region is None else heads[inside(heads.points, region)]

    def each[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
        """As `map`, for a function that calls this locator, and `at_once` items at a time.

        >>> locator = Locator(at_once=4)
        >>> counts = [len(heads) for heads in locator.each(locator, paths)]
        """
        if isinstance(self.forward, OnnxForward) and self.forward.at_once > 1:
            yield from self.forward.side_by_side(work, items)
        else:
            yield from map(work, items)

    def maps(self, image: ImageLike) -> TileMaps:
        """The `confidence` and `threshold` maps, at most 4,096 pixels on the long side."""
        return self.pipeline.maps(_pixels_of(image), self.forward)

    def fixed_camera(self, min_score: float | None = None) -> FixedCamera:
        """A quicker call for the RGB frames of one camera, in their order.

        >>> locate = Locator().fixed_camera()
        >>> counts = [len(locate(frame)) for frame in frames]
        """
        pipeline = replace(self.pipeline, min_score=min_score or self.pipeline.min_score)
        return FixedCamera(replace(pipeline, calibration=self._tracking_calibration), self.forward)

    @property
    def identity(self) -> dict[str, Any]:
        """What results record of the model."""
        digest = hashlib.sha256(self.path.read_bytes()).hexdigest()
        return dict(name=self.name, sha256=digest, min_score=self.pipeline.min_score)


def _pixels_of(image: ImageLike) -> np.ndarray:
    try:
        return as_rgb(image)
    except InputError:
        from mmdpd.formats.containers import is_video  # Only a failure waits for FFmpeg.

        if isinstance(image, str | Path) and Path(image).is_file() and is_video(Path(image)):
            raise InputError(
                f"{image}: is a video, and a Locator takes one image. Use mmdpd.watch for it."
            ) from None
        raise


def _graph_of(model: str | Path | None, device: str | None) -> Path | None:
    """The ONNX file that runs a model, if any: its own, or on a CPU the 8-bit one of a name."""
    path = model_path(model)  # A missing one is refused before torch is imported.
    if is_onnx(model):
        return path
    graph = None if os.environ.get("MMDPD_PRECISION") else bundled_graph(model)
    return graph if graph and (device or _default_device()) == "cpu" else None


def _default_device() -> str:
    """Only torch can tell, but it takes seconds to import. So look for a GPU's driver first."""
    drivers = map(Path, ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg"))
    if not (
        sys.platform == "darwin" or shutil.which("nvidia-smi") or any(map(Path.exists, drivers))
    ):
        return "cpu"
    try:
        from mmengine.device import get_device
    except ImportError:  # An install for ONNX alone.
        return "cpu"
    return get_device()
