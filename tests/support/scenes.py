"""Images, videos and stand-in networks for tests."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.pipeline.maps import TileMaps


def dots(points_xy, size_wh, radii=3):
    """White discs on black."""
    image = np.zeros((*size_wh[::-1], 3), np.uint8)
    for point, radius in zip(points_xy, np.broadcast_to(radii, len(points_xy)), strict=True):
        cv2.circle(image, [int(along) for along in point], int(radius), (255, 255, 255), -1)
    return image


def dot_maps(tile):
    confidence = ((tile[..., 2].astype(np.float32) - 104) / 151).clip(0)
    return TileMaps(confidence, np.full_like(confidence, 0.3))


def dot_finder(tiles):
    """A `forward` that is sure of what is bright."""
    return list(map(dot_maps, tiles))


def write_video(path, frames, rate=10, codec="libx264", matrix=None, format=None, **options):
    with av.open(str(path), "w", format, options=options) as container:
        stream = container.add_stream(codec, rate=rate)
        stream.codec_context.thread_count = 1
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if matrix is not None:
            (a, b), (c, d) = np.multiply(matrix, 2**16).tolist()
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 2**30])
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = index, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def texture(size_wh, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return cv2.resize(coarse, size_wh, interpolation=cv2.INTER_CUBIC)


def write_scenes(folder, camera, count, labels=True, split="test", name="{}"):
    """Generated scenes as a user's folder, with a table of points beside each image."""
    Path(folder).mkdir()
    for n, scene in enumerate(GeneratedCrowdDataset(camera, count, split=split)):
        Image.fromarray(scene["inputs"]).save(Path(folder, f"{name.format(n)}.png"))
        if labels:
            points = scene["data_samples"].gt_heads.points
            np.savetxt(
                Path(folder, f"{name.format(n)}.csv"), points, "%d", ",", header="x,y", comments=""
            )
