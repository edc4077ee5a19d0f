"""Telling people from things that look like them, and never move: mannequins, posters, plants."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmdpd.heads import Heads

_LONG_SIDE = 1600  # Pixels. Every frame is held in memory.
_SAME_VIEW = 0.6  # The correlation of two frames' thumbnails.
_FEWEST_VIEWS = 5
_SAME_PATCH = 0.9  # The correlation of two frames at a head.
_STILL_SHARE = 0.6  # Of the other frames of its view. Passers-by hide it in some.
# Beyond this share of still heads, they are an audience, or the clip is too short to tell.
_MOST_STILL = 0.35


class Glimpse:
    """What is kept of a frame to compare it with others."""

    def __init__(self, image: np.ndarray) -> None:
        self.zoom = min(1, _LONG_SIDE / max(image.shape))
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        size_wh = np.ceil(np.multiply(grey.shape[::-1], self.zoom)).astype(int).tolist()
        self.grey = cv2.GaussianBlur(
            cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA), (0, 0), 1
        )
        self.thumbnail = cv2.resize(self.grey, (64, 48), interpolation=cv2.INTER_AREA)


def find_fixtures(
    glimpses: Sequence[Glimpse], candidates: Sequence[Heads], sure_score: float
) -> list[np.ndarray]:
    """For each frame's candidates, whether the image there stays the same from frame to frame."""
    thumbnails = _standardised(np.stack([glimpse.thumbnail for glimpse in glimpses]))
    same_view = thumbnails @ thumbnails.T > _SAME_VIEW
    shapes = [glimpse.grey.shape for glimpse in glimpses]
    views = [
        [j for j, other in enumerate(glimpses) if row[j] and j != i and other.grey.shape == shape]
        for i, (shape, row) in enumerate(zip(shapes, same_view, strict=True))
    ]
    still = [
        _is_still(glimpse, [glimpses[j] for j in view], heads)
        for glimpse, view, heads in zip(glimpses, views, candidates, strict=True)
    ]
    of_sure = [
        s[np.asarray(h.scores) >= sure_score] for s, h in zip(still, candidates, strict=True)
    ]
    for i, view in enumerate(views):
        sure = np.concatenate([of_sure[j] for j in (i, *view)])
        still[i] = still[i] & (sure.sum() <= _MOST_STILL * len(sure))
    return still


def _is_still(glimpse: Glimpse, others: Sequence[Glimpse], heads: Heads) -> np.ndarray:
    still = np.zeros(len(heads), bool)
    if len(others) >= _FEWEST_VIEWS:
        frames = np.stack([frame.grey for frame in (glimpse, *others)])
        centres = (heads.points * glimpse.zoom).astype(int).clip(0)
        reaches = (0.4 * glimpse.zoom * heads.extents).astype(int).clip(3, 40)
        for index, ((x, y), reach) in enumerate(zip(centres, reaches, strict=True)):
            rows, columns = (slice(max(c - reach, 0), c + reach + 1) for c in (y, x))
            patches = _standardised(frames[:, rows, columns])
            still[index] = np.mean(patches[1:] @ patches[0] > _SAME_PATCH) >= _STILL_SHARE
    return still


def _standardised(images: np.ndarray) -> np.ndarray:
    """A row an image, such that the product of two rows is their correlation."""
    rows = images.reshape(len(images), -1).astype(np.float32)
    rows -= rows.mean(1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)
