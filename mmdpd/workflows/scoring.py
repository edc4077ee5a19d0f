"""The loop that predicts and scores, wherever there is no Runner."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from mmdpd.datasets.base import HeadDataset
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.heads import Heads
from mmdpd.progress import progress_bar

Name = TypeVar("Name")


def score_dataset(
    dataset: HeadDataset, predict: Callable[[np.ndarray, Any], Mapping[Name, Heads]]
) -> dict[Name, dict[str, Any]]:
    """The scores of each prediction that `predict` makes of an image and its data sample."""
    tallies = defaultdict(list)
    with progress_bar() as bar:
        for index in bar.track(range(len(dataset)), description="Scoring"):
            image, sample = dataset[index].values()
            for name, heads in predict(image, sample).items():
                tallies[name].append(Tally.of(heads, sample.gt_heads, sample.radius))
    return {name: {**summarize(each), "radius": dataset.radius} for name, each in tallies.items()}
