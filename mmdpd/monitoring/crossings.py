"""People who cross a line."""

from dataclasses import dataclass

import numpy as np

from mmdpd.formats.camera import inward
from mmdpd.monitoring.tracker import People

_MARGIN = 0.5  # Head sizes past the line, so that someone who stands on it crosses nothing.


@dataclass
class _Passage:
    place: tuple[float, float]  # Along the line, from 0 to 1, and across it, in pixels.
    is_in: bool
    went_through: bool = False  # Whether it last changed sides between the line's ends.


class LineCounter:
    """Takes each frame's people in turn, and says who has just crossed, and which way."""

    def __init__(self, ends: np.ndarray) -> None:
        span = ends[1] - ends[0]
        self.origin, self.axes = ends[0], np.column_stack([span / (span @ span), inward(ends)])
        self.passages: dict[int, _Passage] = {}

    def update(self, people: People) -> list[tuple[int, str]]:
        """Pairs of a track's id and "in" or "out"."""
        places = ((people.heads.points - self.origin) @ self.axes).tolist()
        margins = _MARGIN * people.heads.extents / np.sqrt(2)
        crossings, passages = [], {}
        for track, (along, across), margin in zip(
            people.ids.tolist(), places, margins, strict=True
        ):
            passage = self.passages.get(track) or _Passage((along, across), across > 0)
            was_along, was_across = passage.place
            if (across > 0) != (was_across > 0):
                met_at = was_along + (along - was_along) * was_across / (was_across - across)
                passage.went_through = 0 <= met_at <= 1
            if (across > 0) != passage.is_in and abs(across) > margin:
                passage.is_in = across > 0
                if passage.went_through:
                    crossings.append((track, "in" if passage.is_in else "out"))
            passage.place, passages[track] = (along, across), passage
        self.passages = passages
        return crossings
