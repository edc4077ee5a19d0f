"""The loop that predicts and scores. A Runner's own loops feed the same metric."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from mmdpd.datasets.base import HeadDataset
from mmdpd.evaluation.matching import Radius
from mmdpd.evaluation.metric import CrowdLocalizationMetric
from mmdpd.heads import Heads
from mmdpd.progress import progress_bar


class Scene(NamedTuple):
    """An image, with its labels if it has any."""

    name: str
    image: np.ndarray
    truth: Heads | None = None


def scenes_of(dataset: HeadDataset, indices: Iterable[int] | None = None) -> Iterator[Scene]:
    for index in range(len(dataset)) if indices is None else indices:
        image, sample = dataset[index].values()
        yield Scene(sample.img_id, image, sample.gt_heads)


def score_scenes[Name](
    scenes: Iterable[Scene],
    count: int,
    radius: Radius | None,
    predict: Callable[[Scene], Mapping[Name, Heads]],
    each: Callable[..., Iterable[Any]] = map,
) -> dict[Name, dict[str, Any]]:
    """The scores of each prediction that `predict` makes, over about `count` scenes.

    `each` is `map`, or a locator's, which takes several scenes at once.
    """
    metrics: dict[Name, Any] = defaultdict(lambda: CrowdLocalizationMetric(radius=radius))
    with progress_bar() as bar:
        results = each(lambda scene: (scene.truth, predict(scene)), scenes)
        for truth, predictions in bar.track(results, count, description="Scoring"):
            for name, heads in predictions.items():
                metrics[name].process(None, [dict(pred_heads=heads, gt_heads=truth)])
    return {name: metric.compute_metrics(metric.results) for name, metric in metrics.items()}


def score_dataset[Name](
    dataset: HeadDataset,
    predict: Callable[[Scene], Mapping[Name, Heads]],
    each: Callable[..., Iterable[Any]] = map,
) -> dict[Name, dict[str, Any]]:
    scores = score_scenes(scenes_of(dataset), len(dataset), dataset.radius, predict, each)
    return {name: {**found, "radius": dataset.radius} for name, found in scores.items()}
