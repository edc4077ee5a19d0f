"""What one model does on one domain."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mmdpd.evaluation.matching import Radius, match
from mmdpd.heads import Heads
from mmdpd.pipeline.maps import remembering
from mmdpd.runtime.locator import Locator
from mmdpd.visualization.pictures import draw_heads, draw_matches
from mmdpd.workflows.analysis.appearance import SIZE_EDGES, head_sizes
from mmdpd.workflows.analysis.domains import Domain
from mmdpd.workflows.analysis.gallery import Gallery, Outcome
from mmdpd.workflows.analysis.head_pixels import HeadPixels
from mmdpd.workflows.analysis.spread import Spread
from mmdpd.workflows.scoring import Scene

_CUTS = np.arange(1, 20) / 20  # The scores at which the precision-recall curve is drawn.
_OCTAVES = np.r_[0, SIZE_EDGES[3:-1:2], np.inf]
_DOUBT = 0.1  # A head whose score is within this of the least that is kept is a close call.


class Behaviour:
    def __init__(self, locator: Locator, domain: Domain) -> None:
        self.forward, self.radius = locator.forward, domain.radius
        self.pipeline = locator.pipeline.enlarged(domain.scale)
        # Blobs are cut by the threshold, so their curve ends there. Peaks go on below.
        self.candidates = replace(self.pipeline, min_score=min(self.pipeline.min_score, _CUTS[0]))
        self.scores = Spread(np.linspace(0, 1, 51))
        self.images, self.close_calls = 0, 0
        self.by_cut = np.zeros((2, len(_CUTS)), int)  # Found and predicted.
        self.by_size = np.zeros((2, len(_OCTAVES) - 1), int)  # Found and true.
        self.head_pixels = HeadPixels()
        self.worst = Gallery("badness")

    def add(self, scene: Scene) -> Outcome:
        forward = remembering(self.forward)
        candidates = self.candidates.locate(scene.image, forward)
        scores = np.asarray(candidates.scores)
        heads = candidates.scoring(self.pipeline.min_score)
        self.scores.add(np.asarray(heads.scores))
        self.images += 1
        if scene.truth is None or self.radius is None:
            cut = self.pipeline.min_score or 0.5
            close_calls = int(np.sum(np.abs(scores - cut) < _DOUBT))
            self.close_calls += close_calls
            facts = dict(image=scene.name, count=len(heads), close_calls=close_calls)
            draw = partial(draw_heads, scene.image, heads)
            return self._rank(close_calls, Outcome(heads, facts, len(heads), draw))
        scale = self.pipeline.best_scale(scene.image, forward)
        maps = self.pipeline.maps(scene.image, forward, scale)
        self.head_pixels.add(maps, scene.truth, scene.image.shape[1::-1], scale)
        matched = match(heads, scene.truth, self.radius)
        is_found = matched >= 0
        self._add_curves(candidates, scene.truth, is_found, self.radius)
        found = int(is_found.sum())
        missed, false = len(scene.truth) - found, len(heads) - found
        facts = dict(image=scene.name, found=found, missed=missed, false=false)
        draw = partial(draw_matches, scene.image, heads, scene.truth, matched)
        return self._rank(missed + false, Outcome(heads, facts, missed + false, draw))

    def summary(self, scores: dict[str, Any]) -> dict[str, Any]:
        """Figures for JSON, but for each worst image's `picture`, which is a JPEG's bytes."""
        shared = dict(
            heads_per_image=int(self.scores.counts.sum()) / self.images,
            head_scores=self.scores.summary(),
            worst=self.worst.entries,
        )
        if not scores:
            return {**shared, "close_calls_per_image": self.close_calls / self.images}
        true = scores["tp"] + scores["fn"]
        return {
            **shared,
            "scores": scores,
            "head_pixels": self.head_pixels.summary(),
            "precision_recall": [
                dict(score=cut, precision=100 * found / predicted, recall=100 * found / true)
                for cut, found, predicted in zip(_CUTS.tolist(), *self.by_cut.tolist(), strict=True)
                if predicted and true
            ],
            "recall_by_size": [
                dict(at_least=round(low), heads=heads, recall=100 * found / heads)
                for low, found, heads in zip(_OCTAVES[:-1], *self.by_size.tolist(), strict=True)
                if heads
            ],
        }

    def _add_curves(
        self, candidates: Heads, truth: Heads, is_found: np.ndarray, radius: Radius
    ) -> None:
        for index, cut in enumerate(_CUTS):
            kept = candidates.scoring(cut)
            self.by_cut[:, index] += np.sum(match(kept, truth, radius) >= 0), len(kept)
        sizes = head_sizes(truth).clip(0)
        for row, chosen in enumerate([sizes[is_found], sizes]):
            self.by_size[row] += np.histogram(chosen, _OCTAVES)[0]

    def _rank(self, badness: int, outcome: Outcome) -> Outcome:
        if badness:
            self.worst.offer(badness, outcome.entry)
        return outcome
