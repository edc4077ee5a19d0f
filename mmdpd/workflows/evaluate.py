"""Scoring a model on a user's labelled folder."""

from pathlib import Path
from typing import Any

from mmdpd.datasets.base import HeadDataset
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.files import check_apart
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
from mmdpd.visualization.pictures import draw_matches, picture_name, save_picture


def evaluate(locator: Locator, dataset: HeadDataset, show_dir: Path | None) -> dict[str, Any]:
    """The scores, and in `show_dir` a picture of each image's hits, misses and false alarms."""
    if show_dir:
        check_apart(show_dir, dataset.image_paths())
    tallies = []
    with progress_bar() as bar:
        for index in bar.track(range(len(dataset)), description="Scoring"):
            image, sample = dataset[index].values()
            heads = locator(image)
            tallies.append(Tally.of(heads, sample.gt_heads, sample.radius))
            if show_dir:
                picture = draw_matches(image, heads, sample.gt_heads, sample.radius)
                save_picture(show_dir / picture_name(sample.img_id), picture)
    return {**summarize(tallies), "radius": dataset.radius}
