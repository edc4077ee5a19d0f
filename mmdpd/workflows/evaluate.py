"""Scoring a model on a user's labelled folder."""

from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.datasets.base import HeadDataset
from mmdpd.formats.files import check_apart
from mmdpd.heads import Heads
from mmdpd.runtime.locator import Locator
from mmdpd.visualization.pictures import draw_matches, picture_name, save_picture
from mmdpd.workflows.scoring import score_dataset


def evaluate(locator: Locator, dataset: HeadDataset, show_dir: Path | None) -> dict[str, Any]:
    """The scores, and in `show_dir` a picture of each image's hits, misses and false alarms."""
    if show_dir:
        check_apart(show_dir, dataset.image_paths())

    def predict(image: np.ndarray, sample: Any) -> dict[str, Heads]:
        heads = locator(image)
        if show_dir:
            picture = draw_matches(image, heads, sample.gt_heads, sample.radius)
            save_picture(show_dir / picture_name(sample.img_id), picture)
        return dict(scores=heads)

    return score_dataset(dataset, predict)["scores"]
