"""Frames that a model has labelled, as `mmdpd adapt` keeps them while it trains."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.files import find_files
from mmdpd.heads import Heads
from mmdpd.registry import DATASETS


def save_model_labels(path: Path, image: Path, heads: Heads) -> None:
    scores = np.asarray(heads.scores)
    np.savez(path, image=str(image), points=heads.points, extents=heads.extents, scores=scores)


@DATASETS.register_module()
class ModelLabelledDataset(HeadDataset):
    """A folder of what `save_model_labels` wrote. Each head has its score."""

    upright = True

    def entries(self) -> Iterator[Entry]:
        for path in find_files(self.root, {".npz"}):
            with np.load(path) as stored:
                heads = Heads.with_extents(stored["points"], stored["extents"], stored["scores"])
                yield Path(str(stored["image"])), heads
