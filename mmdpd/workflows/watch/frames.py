"""What watching gives for each frame."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from mmdpd.heads import Heads
from mmdpd.monitoring.monitor import Event


@dataclass(frozen=True, eq=False)
class WatchedFrame:
    """The people of one frame.

    Attributes:
        index: The frame's place in the video or folder, or among a stream's counted frames. From 0.
        time: Seconds since the first frame.
        clock: The date and time, if the source is live or its start was stated.
        heads: With sizes and scores. A head that was hidden in this frame has the score 0.
        ids: (N,) each head's track, from 1.
        zones: Each zone's count.
        events: The crossings, alerts and gaps that this frame completes.
        pixels: RGB, of shape (H, W, 3).
    """

    index: int
    time: float
    clock: datetime | None
    heads: Heads
    ids: np.ndarray
    zones: dict[str, int]
    events: list[Event]
    pixels: np.ndarray

    @property
    def boxes_xyxy(self) -> np.ndarray:
        assert self.heads.sizes is not None
        half = self.heads.sizes / 2
        return np.hstack([self.heads.points - half, self.heads.points + half])

    def to_supervision(self) -> Any:
        """As `supervision.Detections`, which needs `pip install supervision`.

        >>> supervision.BoxAnnotator().annotate(frame.pixels.copy(), frame.to_supervision())
        """
        from supervision import Detections

        return Detections(
            xyxy=self.boxes_xyxy,
            confidence=self.heads.scores,
            class_id=np.zeros(len(self.ids), int),
            tracker_id=self.ids,
            data={"class_name": np.full(len(self.ids), "head")},
        )


def clock_at(start: datetime | None, seconds: float) -> datetime | None:
    """The time that long after an aware `start`. If that is local time, it follows summer time."""
    if start is None:
        return None
    clock = start + timedelta(seconds=seconds)
    return clock.astimezone() if start.utcoffset() == start.astimezone().utcoffset() else clock


def written(clock: datetime | None) -> str | None:
    return clock.isoformat(timespec="milliseconds") if clock else None
