"""Predictions as marked pictures and video, as maps, and as a plot."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mmdpd.formats.results import Writer
from mmdpd.formats.sources import Frame, Source
from mmdpd.formats.video import VideoWriter
from mmdpd.heads import Heads
from mmdpd.pipeline.maps import TileMaps
from mmdpd.visualization.pictures import draw_heads, draw_map, save_picture


class PictureWriter(Writer):
    """A marked picture of each image, and a marked video of each video."""

    name = "pictures"

    def __init__(self, folder: Path, regions: Sequence[ArrayLike]) -> None:
        super().__init__(folder)
        self.regions = regions
        self.video: VideoWriter | None = None

    def write(self, frame: Frame, heads: Heads) -> None:
        picture = draw_heads(frame.pixels, heads, self.regions)
        if frame.time is None:
            save_picture(self._file(frame), picture)
            return
        if self.video is None or frame.index == 0:
            self.close()
            size_wh = picture.shape[1], picture.shape[0]
            self.video = VideoWriter(self.path / f"{frame.source.stem}.mp4", size_wh)
        self.video.write(picture, frame.time)

    def has(self, frame: Frame) -> bool:
        return frame.time is None and self._file(frame).exists()

    def close(self) -> None:
        video, self.video = self.video, None
        if video is not None:
            video.close()

    def _file(self, frame: Frame) -> Path:
        return self.path / f"{frame.stem}.jpg"


class MapWriter(Writer):
    name = "maps"

    def __init__(self, folder: Path, maps: Callable[[np.ndarray], TileMaps]) -> None:
        super().__init__(folder)
        self.maps = maps

    def write(self, frame: Frame, heads: Heads) -> None:
        maps = self.maps(frame.pixels)
        for kind, values in (("confidence", maps.confidence), ("threshold", maps.threshold)):
            save_picture(self._file(frame, kind), draw_map(values))

    def has(self, frame: Frame) -> bool:
        return self._file(frame, "confidence").exists() and self._file(frame, "threshold").exists()

    def _file(self, frame: Frame, kind: str) -> Path:
        return self.path / f"{frame.stem}.{kind}.png"


class CountPlotWriter(Writer):
    """Count over time for each video, and count by position for the images."""

    name = "counts.png"

    def __init__(self, folder: Path) -> None:
        from mmdpd.visualization.plots import plot_counts  # matplotlib is slow to import.

        super().__init__(folder)
        self.plot = plot_counts
        self.videos: dict[Source, list[tuple[float, int]]] = defaultdict(list)
        self.images: list[tuple[float, int]] = []

    def write(self, frame: Frame, heads: Heads) -> None:
        if frame.time is None:
            self.images.append((len(self.images) + 1, len(heads)))
        else:
            self.videos[frame.source].append((frame.time, len(heads)))

    def close(self) -> None:
        videos = {source.name: counts for source, counts in self.videos.items()}
        panels = {"Time (s)": videos, "Image": {"images": self.images} if self.images else {}}
        if panels := {axis: lines for axis, lines in panels.items() if lines}:
            self.plot(self.path, panels)
