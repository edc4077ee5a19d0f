"""What `analyze` looks at: a public dataset, or a user's folder or video, with labels or not."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmdpd.datasets.base import HeadDataset, MissingDataset
from mmdpd.datasets.crowd import CrowdDataset
from mmdpd.engine.testing import build_dataset, find_targets, known_targets
from mmdpd.errors import InputError
from mmdpd.evaluation.matching import Radius
from mmdpd.formats.images import find_images
from mmdpd.formats.labels.folder import survey_folder
from mmdpd.formats.sampling import evenly, sample_frames
from mmdpd.formats.sources import find_sources
from mmdpd.workflows.scoring import Scene, scenes_of

logger = logging.getLogger(__name__)

_SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Domain:
    """Up to some number of a camera's or a dataset's images.

    Attributes:
        available: About how many it has in all.
        radius: What it is scored at, or None if it has no labels.
        scale: A factor by which a fixed-scale model enlarges its images.
        parts: Its dataset by split, with the other splits of a public one. Empty without labels.
        path: The user's folder or video, or None for a config's target.
        label_options: Those that its labels were read with.
    """

    name: str
    paths: list[Path]
    scenes: Callable[[], Iterator[Scene]]
    available: int
    radius: Radius | None = None
    scale: float = 1
    parts: dict[str, HeadDataset] = field(default_factory=dict)
    path: Path | None = None
    label_options: dict[str, Any] = field(default_factory=dict)


def open_domain(
    name: str,
    config: Config,
    most: int,
    radius: Radius | None,
    label_options: dict[str, Any] | None,
) -> Domain:
    """A folder or a video if there is one at that path, or else one of the config's targets.

    Without `label_options`, a folder's labels are not looked for.
    """
    path, targets = Path(name), known_targets(config)
    if not path.exists():
        if name not in targets:
            raise InputError(f"{name}: no such file or folder, nor one of {', '.join(targets)}.")
        domain = _of_dataset(name, dataset := find_targets(config, [name])[name], most)
        return replace(domain, parts=_all_splits(dataset, targets[name]))
    if path.is_dir() and label_options and find_images(path) and _has_labels(path, label_options):
        domain = _of_dataset(name, CrowdDataset(name, radius=radius, **label_options), most)
        return replace(domain, path=path, label_options=label_options)
    sources = find_sources([path])

    def scenes() -> Iterator[Scene]:
        for frame in sample_frames(sources, most):
            place = "" if frame.index is None else f", frame {frame.index}"
            yield Scene(frame.source.name + place, frame.pixels)

    return Domain(
        name,
        [source.path for source in sources],
        scenes,
        sum(source.length(1) for source in sources),
        path=path,
    )


def _has_labels(folder: Path, label_options: dict[str, Any]) -> bool:
    """Whether there are any, or an image's own label file that can't be read."""
    survey = survey_folder(folder, **label_options)
    lacking = [p for p in survey.problems if p.kind in ("no-labels", "skipped")]
    if label_options["labels"] or survey.labelled or len(lacking) < len(survey.paths):
        return True
    for problem in survey.problems:
        if problem.kind in ("unreadable", "numbering", "no-image"):
            logger.warning("%s So %s is analyzed without labels.", problem, folder)
            break
    return False


def _all_splits(dataset: HeadDataset, config: dict) -> dict[str, HeadDataset]:
    """A dataset's splits that are there, if it has those of a public one."""
    if not {dataset.split} <= set(_SPLITS) <= set(dataset.splits):
        return {dataset.split: dataset}
    parts = {}
    for split in _SPLITS:
        with suppress(MissingDataset):
            other = {**config, "split": split, "radius": None}
            parts[split] = dataset if split == dataset.split else build_dataset(other)
    return parts


def _of_dataset(name: str, dataset: HeadDataset, most: int) -> Domain:
    def scenes() -> Iterator[Scene]:
        return scenes_of(dataset, evenly(range(len(dataset)), most))

    radius = dataset.radius if dataset.has_labels else None
    parts = {dataset.split: dataset}
    return Domain(name, dataset.image_paths(), scenes, len(dataset), radius, dataset.scale, parts)
