"""The scores as an mmengine metric."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmengine.evaluator import BaseMetric

from mmdpd.errors import InputError
from mmdpd.evaluation.matching import Radius, has_radii
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.files import replacing
from mmdpd.formats.nwpu_text import format_line
from mmdpd.heads import Heads
from mmdpd.registry import METRICS

_POINT_RADIUS = 8
_LEAST_AREA = dict(pred=3, gt=1)  # Of a blob, in pixels.


@METRICS.register_module()
class CrowdLocalizationMetric(BaseMetric):
    """F1, precision, recall and count errors, of a locator or of any two-class segmentor.

    A segmentor's heads are the 4-connected blobs of class 1 with 3 pixels or more, as IIM's are.
    A dataset of masks has a head for each blob of its mask.

    Args:
        submission: A file to write the predictions to, in NWPU-Crowd's text format.
        radius: In place of the one that each image's dataset states, or else of 8 pixels.
    """

    default_prefix = "crowd"

    def __init__(
        self, submission: str | None = None, prefix: str | None = None, radius: Radius | None = None
    ) -> None:
        # "gpu" gathers through the process group, on CPUs too. "cpu" would need a shared disk.
        super().__init__(collect_device="gpu", prefix=prefix)
        self.submission, self.radius = submission, radius

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            predicted = heads_of(sample, "pred")
            truth = heads_of(sample, "gt")
            assert predicted is not None
            tally = (
                None if truth is None else Tally.of(predicted, truth, self._radius(sample, truth))
            )
            name = sample.get("img_id") or Path(sample.get("img_path") or "").stem
            line = format_line(name, predicted) if self.submission else ""
            self.results.append((tally, line))

    def _radius(self, sample: dict, truth: Heads) -> Radius:
        radius = self.radius or sample.get("radius", _POINT_RADIUS)
        if isinstance(radius, str) and not has_radii(truth):
            raise InputError(
                f"{sample.get('img_path')}: its heads have no sizes, so there is no {radius} "
                "radius. Give CrowdLocalizationMetric a radius in pixels."
            )
        return radius

    def compute_metrics(self, results: list) -> dict[str, float]:
        if self.submission:
            with replacing(Path(self.submission)) as scratch:
                scratch.write_text("".join(f"{line}\n" for _, line in results), "utf-8")
        tallies = [tally for tally, _ in results if tally is not None]
        return summarize(tallies) if tallies else {}


def heads_of(sample: dict, kind: str) -> Heads | None:
    """The sample's "pred" or "gt" heads, or else the centroids of that mask's blobs."""
    if f"{kind}_heads" in sample or f"{kind}_sem_seg" not in sample:
        return sample.get(f"{kind}_heads")
    labels = sample[f"{kind}_sem_seg"]["data"][0].cpu().numpy()
    if ((labels > 1) & (labels != 255)).any():
        raise InputError(
            f"{sample.get('img_path')}: its {kind}_sem_seg has more than two classes. "
            "CrowdLocalizationMetric needs 0 for background and 1 for head."
        )
    blobs = (labels == 1).astype(np.uint8)
    _, _, stats, centroids = cv2.connectedComponentsWithStats(blobs, connectivity=4)
    return Heads(centroids[1:][stats[1:, cv2.CC_STAT_AREA] >= _LEAST_AREA[kind]])
