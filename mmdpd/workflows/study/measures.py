"""All that a sweep measures on one target, from one pass of the network over each image."""

from dataclasses import replace
from typing import Any

import numpy as np

from mmdpd.datasets.base import HeadDataset
from mmdpd.heads import Heads
from mmdpd.pipeline.decoders import Components, Split
from mmdpd.pipeline.maps import Forward, TileMaps, remembering
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.runtime.locator import Locator
from mmdpd.workflows.analysis.head_pixels import HeadPixels
from mmdpd.workflows.scoring import Scene, score_dataset

_SHIFTS = [step / 20 for step in range(-4, 7)]


def measure(locator: Locator, dataset: HeadDataset) -> dict[str, Any]:
    """The fields of a `Result`'s target, but for its `dataset`."""
    head_pixels = HeadPixels()

    def predict(scene: Scene) -> dict[float | str, Heads]:
        _, image, truth = scene
        assert truth is not None
        own, forward = locator.pipeline.enlarged(dataset.scale), remembering(locator.forward)
        scale = own.best_scale(image, forward)
        head_pixels.add(own.maps(image, forward, scale), truth, image.shape[1::-1], scale)
        split = replace(own, decoder=Split()) if own.decoder == Components() else own
        return {
            "split": split.locate(image, forward),
            **{shift: _shifted(own, image, forward, shift) for shift in _SHIFTS},
        }

    scores = score_dataset(dataset, predict)
    best = max(sorted(_SHIFTS, key=abs), key=lambda shift: scores[shift]["f1"])
    return dict(
        scores=scores[0],
        split=scores["split"],
        shifted={**scores[best], "shift": best},
        uncertainty=head_pixels.summary()["uncertainty"],
    )


def _shifted(pipeline: Pipeline, image: np.ndarray, forward: Forward, shift: float) -> Heads:
    """The heads under a higher or lower threshold. For peaks, that is the least score."""
    if pipeline.decoder.gives_candidates:
        least = max(pipeline.min_score + shift, min(pipeline.min_score, 0.01))
        return replace(pipeline, min_score=least).locate(image, forward)

    def shifted(tiles: np.ndarray) -> list[TileMaps]:
        return [maps._replace(threshold=maps.threshold + shift) for maps in forward(tiles)]

    return pipeline.locate(image, shifted)
