"""The scores as an mmengine metric."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.evaluator import BaseMetric

from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.files import replacing
from mmdpd.formats.nwpu_text import format_line
from mmdpd.registry import METRICS


@METRICS.register_module()
class CrowdLocalizationMetric(BaseMetric):
    """F1, precision, recall and count errors, at the radius that each image's dataset states.

    Args:
        submission: A file to write the predictions to, in NWPU-Crowd's text format.
    """

    default_prefix = "crowd"

    def __init__(self, submission: str | None = None, prefix: str | None = None) -> None:
        # "gpu" gathers through the process group, on CPUs too. "cpu" would need a shared disk.
        super().__init__(collect_device="gpu", prefix=prefix)
        self.submission = submission

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            predicted, truth = sample["pred_heads"], sample["gt_heads"]
            tally = None if truth is None else Tally.of(predicted, truth, sample["radius"])
            line = format_line(sample["img_id"], predicted) if self.submission else ""
            self.results.append((tally, line))

    def compute_metrics(self, results: list) -> dict[str, float]:
        if self.submission:
            with replacing(Path(self.submission)) as scratch:
                scratch.write_text("".join(f"{line}\n" for _, line in results), "utf-8")
        tallies = [tally for tally, _ in results if tally is not None]
        return summarize(tallies) if tallies else {}
