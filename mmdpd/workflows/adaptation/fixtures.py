"""Telling people from things that look like them, and never move: mannequins, posters, plants."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from mmdpd.heads import Heads
from mmdpd.workflows.adaptation.elapsed import Moment, Timeline

_LONG_SIDE = 1600  # Pixels. Every frame is held in memory.
_SAME_VIEW = 0.6  # The correlation of two frames' thumbnails.
_FEWEST_VIEWS = 5
_SAME_PATCH = 0.9  # The correlation of two frames at a head.
_STILL_SHARE = 0.6  # Of the other frames of its view. Passers-by hide it in some.
# Beyond this share of still heads, they are an audience.
_MOST_STILL = 0.35


class Glimpse:
    """What is kept of a frame to compare it with others."""

    def __init__(self, image: np.ndarray, moment: Moment | None = None) -> None:
        self.moment = moment
        self.zoom = min(1, _LONG_SIDE / max(image.shape))
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        size_wh = np.ceil(np.multiply(grey.shape[::-1], self.zoom)).astype(int).tolist()
        self.grey = cv2.GaussianBlur(
            cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA), (0, 0), 1
        )
        self.thumbnail = cv2.resize(self.grey, (64, 48), interpolation=cv2.INTER_AREA)


class View(NamedTuple):
    """The frames that show one scene.

    Attributes:
        frames: Their indices.
        fixtures: For each of their candidates, whether it has been there for a long time.
        in_doubt: How many sure heads kept still, in frames that show no long time passing.
    """

    frames: list[int]
    fixtures: list[np.ndarray]
    in_doubt: int


def find_fixtures(
    glimpses: Sequence[Glimpse], candidates: Sequence[Heads], sure_score: float
) -> list[View]:
    """The candidates at which the image stays the same, in each view that can show it."""
    thumbnails = _standardised(np.stack([glimpse.thumbnail for glimpse in glimpses]))
    shapes = np.array([glimpse.grey.shape for glimpse in glimpses])
    alike = (thumbnails @ thumbnails.T > _SAME_VIEW) & (shapes == shapes[:, None]).all(2)
    count, view_of = connected_components(alike)
    views = [np.flatnonzero(view_of == view).tolist() for view in range(count)]
    return [
        _in_view(frames, [glimpses[i] for i in frames], [candidates[i] for i in frames], sure_score)
        for frames in views
        if len(frames) > _FEWEST_VIEWS
    ]


def _in_view(
    frames: list[int], glimpses: Sequence[Glimpse], candidates: Sequence[Heads], sure_score: float
) -> View:
    greys, zoom = np.stack([glimpse.grey for glimpse in glimpses]), glimpses[0].zoom
    same = [_same_patches(greys, frame, heads, zoom) for frame, heads in enumerate(candidates)]
    still = [(rows.sum(1) - 1) / (len(frames) - 1) >= _STILL_SHARE for rows in same]
    sure = [np.asarray(heads.scores) >= sure_score for heads in candidates]
    if (np.concatenate(still) & np.concatenate(sure)).sum() > _MOST_STILL * sum(map(sum, sure)):
        return View(frames, [np.zeros_like(each) for each in still], 0)
    movers = [heads[s & ~t] for heads, s, t in zip(candidates, sure, still, strict=True)]
    timeline = Timeline([glimpse.moment for glimpse in glimpses], movers)
    fixtures = [each.copy() for each in still]
    for rows, is_fixture in zip(same, fixtures, strict=True):
        for head in np.flatnonzero(is_fixture):
            is_fixture[head] = timeline.is_long(np.flatnonzero(rows[head]))
    doubtful = np.concatenate(still) & np.concatenate(sure) & ~np.concatenate(fixtures)
    return View(frames, fixtures, int(doubtful.sum()))


def _same_patches(greys: np.ndarray, frame: int, heads: Heads, zoom: float) -> np.ndarray:
    """(heads, frames): whether each frame shows what this one does where each of its heads is."""
    same = np.zeros((len(heads), len(greys)), bool)
    centres = (heads.points * zoom).astype(int).clip(0, np.array(greys.shape[:0:-1]) - 1)
    reaches = (0.4 * zoom * heads.extents).astype(int).clip(3, 40)
    for index, ((x, y), reach) in enumerate(zip(centres, reaches, strict=True)):
        rows, columns = (slice(max(c - reach, 0), c + reach + 1) for c in (y, x))
        patches = _standardised(greys[:, rows, columns])
        same[index] = patches @ patches[frame] > _SAME_PATCH
    return same


def _standardised(images: np.ndarray) -> np.ndarray:
    """A row an image, such that the product of two rows is their correlation."""
    rows = images.reshape(len(images), -1).astype(np.float32)
    rows -= rows.mean(1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)
