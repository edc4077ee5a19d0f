"""Writing a model as ONNX, for images of any size."""

import logging
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxscript  # noqa: F401  The exporter needs it: better to fail here than half-way.
import torch
from onnxruntime import quantization
from torch.export import Dim

from mmdpd.errors import InputError
from mmdpd.formats.files import replacing
from mmdpd.models.forward import FrozenLocator
from mmdpd.pipeline.maps import TileMaps
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.runtime.onnx_model import INPUT
from mmdpd.runtime.settings import to_metadata

_CALIBRATION_SIDE = 384  # Of the middle of a tile. All activations are held in memory.
_TILES_AN_IMAGE = 20
_HEAD = "locator.head."  # It stays in fp32: in 8 bits, the top of a peak would be flat.


def export_onnx(model: ModelFile, path: Path, calibration: Iterable[np.ndarray] | None) -> None:
    """Write the model in fp32, or given images to calibrate on, with int8 convolutions."""
    network = FrozenLocator(model.build())
    multiple = model.pipeline.size_multiple
    # So large that no size inside the network is 1, which the exporter would take for a constant.
    example = torch.zeros(2, 448 // multiple * multiple, 480 // multiple * multiple, 3).byte()
    sides = {0: Dim("batch"), 1: multiple * Dim("rows"), 2: multiple * Dim("columns")}
    with _quietly():
        program = torch.onnx.export(
            network,
            (example,),
            input_names=[INPUT],
            output_names=list(network(example)),
            dynamic_shapes=(sides,),
        )
        assert program is not None
        graph = program.model_proto
        if calibration is not None:
            graph = _quantized(graph, _tiles(model, calibration))
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info):
        del part.metadata_props[:]  # The exporter's stack traces, with this machine's paths.
    onnx.helper.set_model_props(graph, to_metadata(model.pipeline))
    with replacing(path) as scratch:
        scratch.write_bytes(graph.SerializeToString())


def _tiles(model: ModelFile, images: Iterable[np.ndarray]) -> list[np.ndarray]:
    """The middles of the tiles that the pipeline shows the network, at each of its scales."""
    locator = Locator(model)
    tiles: list[np.ndarray] = []

    def record(batch: np.ndarray) -> list[TileMaps]:
        rows, columns = (_middle(side) for side in batch.shape[1:3])
        tiles.extend(batch[:, None, rows, columns].copy())
        return locator.forward(batch)

    for image in images:
        earlier = len(tiles)
        locator.pipeline.locate(image, record)
        tiles[earlier:] = tiles[earlier :: math.ceil((len(tiles) - earlier) / _TILES_AN_IMAGE)]
    if not tiles:
        raise InputError("None of the images to calibrate on could be read.")
    return tiles


def _middle(side: int) -> slice:
    start = max(side - _CALIBRATION_SIDE, 0) // 2
    return slice(start, start + _CALIBRATION_SIDE)


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, tiles: list[np.ndarray]) -> None:
        self.feeds = ({INPUT: tile} for tile in tiles)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def _quantized(graph: onnx.ModelProto, tiles: list[np.ndarray]) -> onnx.ModelProto:
    transformer = _downstream(graph, "locator.backbone.context.", "locator.backbone.join.")
    with TemporaryDirectory() as folder:
        quantization.quantize_static(
            graph,
            path := Path(folder, "int8.onnx"),
            _Reader(tiles),
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Resize", "Concat"],
            nodes_to_exclude=[*_downstream(graph, _HEAD), *transformer],
            per_channel=True,
            # With 8-bit weights, CPUs that lack VNNI would overflow.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        if transformer:  # Its values range too widely for steps that are fixed beforehand.
            quantization.quantize_dynamic(
                path, path, ["MatMul"], per_channel=True, reduce_range=True
            )
        return onnx.load(path)


def _downstream(graph: onnx.ModelProto, start: str, stop: str | None = None) -> list[str]:
    """The nodes from those with weights named `start`, up to those with weights named `stop`."""
    nodes: list[str] = []
    tensors: set[str] = set()
    for node in graph.graph.node:
        if stop and any(name.startswith(stop) for name in node.input):
            continue
        if any(name in tensors or name.startswith(start) for name in node.input):
            nodes.append(node.name)
            tensors.update(node.output)
    return nodes


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantizer log every step, and warn of their own insides."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
            yield
    finally:
        logging.disable(logging.NOTSET)
