#!/usr/bin/env python
"""Write the 8-bit ONNX graph through which a CPU runs one of the shipped models.

The graph holds no copy of the weights. It points into the model file beside it, and derives its
own from those in a few operations, which ONNX Runtime does once, on loading.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from mmdpd.config import load_config
from mmdpd.engine.testing import build_dataset
from mmdpd.process import tune_process
from mmdpd.runtime.model_file import ModelFile
from mmdpd.runtime.names import NAMED
from mmdpd.runtime.onnx_export import export_onnx

SMALLEST = 256  # Values. A smaller tensor costs less than a pointer to it.
IMAGES_A_SET = 2  # Of each held-out set, to calibrate on.


class Stored:
    """The tensors of a safetensors file, and where in it they lie."""

    def __init__(self, path: Path) -> None:
        self.path, self.tensors = path, load_file(path)
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            self.header, self.start = json.loads(file.read(length)), 8 + length

    def pointer(self, name: str, new_name: str, shape: tuple[int, ...]) -> TensorProto:
        first, last = self.header[name]["data_offsets"]
        kind = helper.np_dtype_to_tensor_dtype(self.tensors[name].dtype)
        tensor = TensorProto(name=new_name, data_type=kind, dims=shape, data_location="EXTERNAL")
        place = dict(location=self.path.name, offset=self.start + first, length=last - first)
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor

    def origin(self, values: np.ndarray) -> tuple[str, np.ndarray] | None:
        """The tensor that equals these values or rounds to them, and each row's step in that."""
        rows = values.reshape(len(values), -1).astype(np.float32)
        for name in (name for name, tensor in self.tensors.items() if tensor.size == rows.size):
            theirs = self.tensors[name].reshape(rows.shape).astype(np.float32)
            if values.dtype != np.int8:
                if np.array_equal(theirs, rows):
                    return name, np.ones(())
            elif values.ndim > 1:
                largest = np.abs(theirs).argmax(1, keepdims=True)
                with np.errstate(all="ignore"):
                    steps = np.take_along_axis(theirs / rows, largest, 1)
                    if (np.abs(theirs / steps - rows) <= 0.51).all():
                        return name, steps[0].reshape(()) if np.ptp(steps) == 0 else steps[:, 0]
        return None


def derive(graph: onnx.GraphProto, tensor: TensorProto, stored: Stored) -> None:
    """Put the operations that make a tensor in its place, if the model file has its origin."""
    values = numpy_helper.to_array(tensor)
    is_transposed = values.ndim == 2  # As the exporter leaves a linear layer's weights.
    values = values.T if is_transposed else values
    if values.size < SMALLEST or not (origin := stored.origin(values)):
        return
    name, steps = origin
    graph.initializer.append(stored.pointer(name, f"{tensor.name}0", values.shape))
    operations = [("Cast", [], dict(to=TensorProto.FLOAT))]
    if values.dtype == np.int8:
        more = {f"{tensor.name}/": steps, f"{tensor.name}+": np.zeros_like(steps, np.int8)}
        graph.initializer.extend(numpy_helper.from_array(v, key) for key, v in more.items())
        operations.append(("QuantizeLinear", [*more], dict(axis=0)))
    if is_transposed:
        operations.append(("Transpose", [], {}))
    names = [*(f"{tensor.name}{number}" for number in range(len(operations))), tensor.name]
    for number, (kind, more, settings) in enumerate(operations):
        node = helper.make_node(kind, [names[number], *more], [names[number + 1]], **settings)
        graph.node.insert(number, node)
    graph.initializer.remove(tensor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of a shipped model, and so of its config")
    args = parser.parse_args()
    tune_process()
    held_out = map(build_dataset, load_config(args.name).held_out)
    images = (dataset[index]["inputs"] for dataset in held_out for index in range(IMAGES_A_SET))
    with TemporaryDirectory() as folder:
        export_onnx(ModelFile.read(args.name), whole := Path(folder, "whole.onnx"), images)
        model = onnx.load(whole)
    stored = Stored(NAMED[args.name])
    for tensor in list(model.graph.initializer):
        if tensor.data_type in (TensorProto.INT8, TensorProto.FLOAT):
            derive(model.graph, tensor, stored)
    del model.graph.value_info[:]
    stored.path.with_suffix(".onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
