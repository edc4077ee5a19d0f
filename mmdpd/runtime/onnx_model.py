"""Running an exported model through ONNX Runtime. Nothing here imports torch."""

import math
import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from mmdpd.errors import InputError
from mmdpd.pipeline.maps import TileMaps, by_tile
from mmdpd.runtime.settings import from_metadata, reading

INPUT = "tiles"  # 8-bit RGB of shape (B, H, W, 3). The outputs are the fields of `TileMaps`.


class OnnxForward:
    """An ONNX model file as a `forward`, with the `pipeline` that decodes it.

    Attributes:
        at_once: How many callers the cores are shared among: a divisor of the number asked for.
    """

    def __init__(self, path: Path, device: str | None = None, at_once: int = 1) -> None:
        import onnxruntime

        kind, _, index = (device or "").partition(":")
        has_gpu = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        gpu = [("CUDAExecutionProvider", dict(device_id=index or 0))] * (has_gpu and kind != "cpu")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It would keep a plan for every size of tile.
        if hasattr(os, "sched_getaffinity"):  # Left alone, it counts cores that it may not use.
            options.intra_op_num_threads = len(os.sched_getaffinity(0))
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():  # As torch heeds it.
            options.intra_op_num_threads = int(threads)
        self.at_once = 1 if gpu else math.gcd(at_once, options.intra_op_num_threads or 1)
        options.intra_op_num_threads //= self.at_once
        self.run_options = onnxruntime.RunOptions()
        self.run_options.log_severity_level = 4
        with reading(path, Exception):  # Its errors have no narrower base.
            providers = [*gpu, "CPUExecutionProvider"]
            self.session = onnxruntime.InferenceSession(path, options, providers)
            metadata = self.session.get_modelmeta().custom_metadata_map
            settings = from_metadata(metadata)
        self.pipeline, self.version = settings["pipeline"], settings["version"]
        # It falls back to the CPU without a word.
        self.on_gpu = "CUDAExecutionProvider" in self.session.get_providers()
        if kind not in ("", "cuda" if self.on_gpu else "cpu"):
            raise InputError(f"The device {device!r} can't be used by this ONNX Runtime.")

    def __call__(self, tiles: np.ndarray) -> list[TileMaps]:
        if self.version == 1:  # Its graph takes one tile.
            return [TileMaps(*self.session.run(None, {"image": tile})) for tile in tiles]
        # On a CPU, a batch is no faster than its tiles, and takes more memory.
        batches = [tiles] if self.on_gpu else tiles[:, None]
        names = [output.name for output in self.session.get_outputs()]
        outputs = (self.session.run(names, {INPUT: batch}, self.run_options) for batch in batches)
        return [maps for each in outputs for maps in by_tile(dict(zip(names, each, strict=True)))]

    def side_by_side[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
        """As `map`, for work that calls this model. Closing it cuts short what is under way."""
        with ThreadPoolExecutor(self.at_once) as pool:
            try:
                yield from pool.map(work, items, buffersize=self.at_once + 1)
            finally:
                self.run_options.terminate = True
                pool.shutdown(cancel_futures=True)
                self.run_options.terminate = False
