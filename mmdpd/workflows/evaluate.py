"""Scoring a model on a user's labelled folder."""

from pathlib import Path
from typing import Any

from mmdpd.datasets.base import HeadDataset
from mmdpd.evaluation.matching import match
from mmdpd.formats.files import check_apart
from mmdpd.heads import Heads
from mmdpd.runtime.locator import Locator
from mmdpd.visualization.pictures import draw_matches, picture_name, save_picture
from mmdpd.workflows.scoring import Scene, score_dataset


def evaluate(locator: Locator, dataset: HeadDataset, show_dir: Path | None) -> dict[str, Any]:
    """The scores, and in `show_dir` a picture of each image's hits, misses and false alarms."""
    if show_dir:
        check_apart(show_dir, dataset.image_paths())

    def predict(scene: Scene) -> dict[str, Heads]:
        heads = locator(scene.image)
        if show_dir:
            assert scene.truth is not None and dataset.radius is not None
            matched = match(heads, scene.truth, dataset.radius)
            picture = draw_matches(scene.image, heads, scene.truth, matched)
            save_picture(show_dir / picture_name(scene.name), picture)
        return dict(scores=heads)

    return score_dataset(dataset, predict, locator.each)["scores"]
