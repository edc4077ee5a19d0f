"""All that a sweep measures on one target, from one pass of the network over each image."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mmdpd.datasets.base import HeadDataset
from mmdpd.heads import Heads
from mmdpd.pipeline.decoders import Components, Split
from mmdpd.pipeline.density import OTM, STEERER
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
        return _variants(own, image, forward)

    scores = score_dataset(dataset, predict)
    measured = dict(
        scores=scores[0],
        split=scores.get("split", scores[0]),
        uncertainty=head_pixels.summary()["uncertainty"],
    )
    if len(scores) == 1:
        return measured
    best = max(sorted(_SHIFTS, key=abs), key=lambda shift: scores[shift]["f1"])
    return measured | dict(shifted={**scores[best], "shift": best})


def _variants(pipeline: Pipeline, image: np.ndarray, forward: Forward) -> dict[float | str, Heads]:
    """The heads under each shift of the threshold, which for peaks is the least score."""
    decoder = pipeline.decoder
    if decoder.gives_candidates:
        floor = min(pipeline.min_score, 0.01)
        leasts = {shift: max(pipeline.min_score + shift, floor) for shift in _SHIFTS}
        heads = replace(pipeline, min_score=min(leasts.values())).locate(image, forward)
        return {shift: heads.scoring(least) for shift, least in leasts.items()}
    if isinstance(decoder, OTM | STEERER):  # They have no use for the threshold.
        return {0: pipeline.locate(image, forward)}

    def shifted(shift: float, maps: TileMaps) -> Heads:
        return decoder(maps._replace(threshold=maps.threshold + shift))

    decoders: dict[float | str, Any] = {shift: partial(shifted, shift) for shift in _SHIFTS}
    if decoder == Components():
        decoders["split"] = Split()
    return dict(zip(decoders, pipeline.locate_with(decoders.values(), image, forward), strict=True))
