"""What `mmdpd adapt` does: label the frames, train on them, and check the outcome."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from mmengine.config import Config

from mmdpd.datasets.model_labelled import save_model_labels
from mmdpd.engine.guard import Diverged
from mmdpd.engine.testing import build_dataset
from mmdpd.errors import InputError
from mmdpd.formats.images import LABEL_SUFFIXES, read_image
from mmdpd.formats.sources import find_sources
from mmdpd.heads import Heads
from mmdpd.models.decode_heads.density_head import BaseDensityHead
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.visualization.pictures import draw_places
from mmdpd.workflows.adaptation.fixtures import View, find_fixtures
from mmdpd.workflows.adaptation.guard import calibrate_and_check
from mmdpd.workflows.adaptation.labelling import LabelledFrame, label_frames
from mmdpd.workflows.finetune import suit_data_to, train_further

_FEWEST_FRAMES = 8
_FEWEST_HEADS = 30


class Adapted(NamedTuple):
    """The model to use, and how it came about.

    Attributes:
        heads: How many sure ones it learned from.
        fixtures: How many more were taken for background.
        places: A picture of all that was, if anything was.
        in_doubt: How many of `heads` kept still, but not for long enough to tell.
        collapse: If set, why `model` is the starting one.
    """

    model: ModelFile
    frames: int
    heads: int
    fixtures: int
    places: np.ndarray | None
    in_doubt: int
    collapse: str | None


def adapt(
    model: ModelFile,
    paths: Sequence[Path],
    config: Config,
    labeller: Locator,
    source: dict[str, Any] | None = None,
) -> Adapted:
    """Adapt to the images and videos at `paths`.

    Args:
        labeller: What labels the frames: the model itself, or a teacher.
        source: The config of a labelled dataset.
    """
    if isinstance(model.build().head, BaseDensityHead):
        raise InputError(f"{model.source}: gives a density, which can't be adapted. Use finetune.")
    names, settings = ", ".join(map(str, paths)), config.labelling
    sources = find_sources(paths, unopened=LABEL_SUFFIXES)
    source_images = len(build_dataset(source)) if source else 0
    with TemporaryDirectory() as folder:
        frames = label_frames(labeller, sources, settings.frames, settings.ramp[0], Path(folder))
        if len(frames) < _FEWEST_FRAMES:
            raise InputError(
                f"{names}: too few different frames to adapt to: {len(frames)}. Give at least "
                f"{_FEWEST_FRAMES}, and better some {settings.frames}, spread over time."
            )
        seen = _count(frames, settings.sure_score)
        _, candidates, glimpses = zip(*frames, strict=True)
        views = (
            [] if settings.keep_still else find_fixtures(glimpses, candidates, settings.sure_score)
        )
        places = _draw_fixtures(frames, views)
        for view in views:
            for index, fixtures in zip(view.frames, view.fixtures, strict=True):
                frames[index] = frames[index]._replace(heads=candidates[index][~fixtures])
        if (heads := _count(frames, settings.sure_score)) < _FEWEST_HEADS:
            raise InputError(
                f"{names}: too few people to adapt to. The model is sure of {heads} heads in "
                f"{len(frames)} frames, and needs {_FEWEST_HEADS}. Give frames of a busier time."
            )
        for number, frame in enumerate(frames):
            heights = np.interp(np.asarray(frame.heads.scores), settings.ramp, (0, 1))
            labels = replace(frame.heads, scores=heights)
            save_model_labels(Path(folder, f"{number}.npz"), frame.path, labels)
        suit_data_to(model, config)
        _set_data(config, folder, source, source_images / len(frames))
        try:
            adapted, collapse = calibrate_and_check(
                train_further(model, config),
                frames,
                labeller.pipeline.min_score,
                start=None if labeller.path == model.source else model,
            )
        except Diverged:
            collapse = "its training diverged"
    if collapse:
        return Adapted(model, len(frames), heads, 0, None, 0, collapse)
    in_doubt = sum(view.in_doubt for view in views)
    return Adapted(adapted, len(frames), heads, seen - heads, places, in_doubt, None)


def _count(frames: Sequence[LabelledFrame], score: float) -> int:
    return sum(len(frame.heads.scoring(score)) for frame in frames)


def _draw_fixtures(frames: Sequence[LabelledFrame], views: Sequence[View]) -> np.ndarray | None:
    """Each view's fixtures, from all its frames, on the one that has the most."""
    pictures = []
    for view in views:
        own = [frames[index] for index in view.frames]
        found = [frame.heads[still] for frame, still in zip(own, view.fixtures, strict=True)]
        if any(found):
            fullest = own[int(np.argmax([len(heads) for heads in found]))]
            pictures.append((read_image(fullest.path), _each_place_once(Heads.concatenate(found))))
    return draw_places(pictures) if pictures else None


def _each_place_once(heads: Heads) -> Heads:
    kept: list[int] = []
    for index, (point, extent) in enumerate(zip(heads.points, heads.extents, strict=True)):
        if (np.linalg.norm(heads.points[kept] - point, axis=1) > extent / 2).all():
            kept.append(index)
    return heads[kept]


def _set_data(config: Config, folder: str, source: dict[str, Any] | None, ratio: float) -> None:
    loader = config.train_dataloader
    loader.dataset.data_root = folder
    if target := config.default_hooks.get("target"):
        target.dataloader.dataset.data_root = folder
    if source:  # About as many crops of the one as of the other.
        labelled = dict(source, pipeline=loader.dataset.pipeline)
        parts = [
            dict(type="RepeatDataset", dataset=dataset, times=max(1, round(times)))
            for dataset, times in ((labelled, 1 / ratio), (loader.dataset, ratio))
        ]
        loader.dataset = dict(type="ConcatDataset", datasets=parts)
