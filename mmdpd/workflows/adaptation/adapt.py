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
from mmdpd.formats.sources import find_sources
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.adaptation.fixtures import find_fixtures
from mmdpd.workflows.adaptation.guard import calibrate_and_check
from mmdpd.workflows.adaptation.labelling import LabelledFrame, label_frames
from mmdpd.workflows.finetune import train_further

_FEWEST_FRAMES = 8
_FEWEST_HEADS = 30


class Adapted(NamedTuple):
    """The model to use, and how it came about.

    Attributes:
        heads: How many sure ones it learned from.
        fixtures: How many more were taken for background.
        collapse: If set, why `model` is the starting one.
    """

    model: ModelFile
    frames: int
    heads: int
    fixtures: int
    collapse: str | None


def adapt(
    model: ModelFile, paths: Sequence[Path], config: Config, source: dict[str, Any] | None = None
) -> Adapted:
    """Adapt to the images and videos at `paths`. `source` is the config of a labelled dataset."""
    names, settings = ", ".join(map(str, paths)), config.labelling
    sources, source_images = find_sources(paths), len(build_dataset(source)) if source else 0
    with TemporaryDirectory() as folder:
        frames = label_frames(
            Locator(model), sources, settings.frames, settings.ramp[0], Path(folder)
        )
        if len(frames) < _FEWEST_FRAMES:
            raise InputError(
                f"{names}: too few different frames to adapt to: {len(frames)}. Give at least "
                f"{_FEWEST_FRAMES}, and better some {settings.frames}, spread over time."
            )
        seen = _count(frames, settings.sure_score)
        if not settings.keep_still:
            frames = _without_fixtures(frames, settings.sure_score)
        if (heads := _count(frames, settings.sure_score)) < _FEWEST_HEADS:
            raise InputError(
                f"{names}: too few people to adapt to. The model is sure of {heads} heads in "
                f"{len(frames)} frames, and needs {_FEWEST_HEADS}. Give frames of a busier time."
            )
        for number, frame in enumerate(frames):
            heights = np.interp(np.asarray(frame.heads.scores), settings.ramp, (0, 1))
            labels = replace(frame.heads, scores=heights)
            save_model_labels(Path(folder, f"{number}.npz"), frame.path, labels)
        _set_data(config, folder, source, source_images / len(frames))
        try:
            adapted, collapse = calibrate_and_check(train_further(model, config), frames)
        except Diverged:
            collapse = "its training diverged"
    return Adapted(model if collapse else adapted, len(frames), heads, seen - heads, collapse)


def _count(frames: Sequence[LabelledFrame], score: float) -> int:
    return sum(len(frame.heads.scoring(score)) for frame in frames)


def _without_fixtures(frames: Sequence[LabelledFrame], sure_score: float) -> list[LabelledFrame]:
    _, candidates, glimpses = zip(*frames, strict=True)
    fixtures = find_fixtures(glimpses, candidates, sure_score)
    return [f._replace(heads=f.heads[~still]) for f, still in zip(frames, fixtures, strict=True)]


def _set_data(config: Config, folder: str, source: dict[str, Any] | None, ratio: float) -> None:
    loader = config.train_dataloader
    loader.dataset.data_root = config.default_hooks.target.dataloader.dataset.data_root = folder
    if source:  # About as many crops of the one as of the other.
        labelled = dict(source, pipeline=loader.dataset.pipeline)
        parts = [
            dict(type="RepeatDataset", dataset=dataset, times=max(1, round(times)))
            for dataset, times in ((labelled, 1 / ratio), (loader.dataset, ratio))
        ]
        loader.dataset = dict(type="ConcatDataset", datasets=parts)
