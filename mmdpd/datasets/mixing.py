from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from mmengine.dataset import ConcatDataset, InfiniteSampler

from mmdpd.errors import InputError
from mmdpd.registry import DATA_SAMPLERS


@DATA_SAMPLERS.register_module()
class RatioSampler(InfiniteSampler):
    """Draws from the parts of a `ConcatDataset` in stated `ratios`, whatever their sizes."""

    def __init__(self, dataset: ConcatDataset, ratios: Sequence[float], **kwargs: Any) -> None:
        self.bounds = [0, *getattr(dataset, "cumulative_sizes", [len(dataset)])]
        if len(ratios) != len(self.bounds) - 1 or min(ratios) <= 0:
            raise InputError(
                f"RatioSampler needs a ratio above 0 for each of its {len(self.bounds) - 1} "
                f"datasets, not {list(ratios)}."
            )
        self.shares = np.divide(ratios, sum(ratios))
        super().__init__(dataset, **kwargs)

    def _infinite_indices(self) -> Iterator[int]:
        rng = np.random.default_rng(self.seed)
        sources = [_endless(start, stop, rng) for start, stop in pairwise(self.bounds)]
        # Taking the source that is owed most gives every batch about the stated mix.
        owed = rng.random(len(sources))
        while True:
            owed += self.shares
            owed[source := owed.argmax()] -= 1
            yield next(sources[source])


def _endless(start: int, stop: int, rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from rng.permutation(np.arange(start, stop)).tolist()
