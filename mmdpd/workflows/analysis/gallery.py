"""The few images that are worth a look, chosen as they come so that memory doesn't grow."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mmdpd.heads import Heads
from mmdpd.visualization.pictures import thumbnail

_KEPT = 4


class Outcome(NamedTuple):
    """What a model made of an image.

    Attributes:
        tally: The errors or, without labels, the heads found. Models are compared by it.
    """

    heads: Heads
    facts: dict[str, Any]
    tally: int
    draw: Callable[[], np.ndarray]

    def entry(self) -> dict[str, Any]:
        return dict(self.facts, picture=thumbnail(self.draw()))


class Gallery:
    """The entries that rank highest, highest first, each with its rank under `key`."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.entries: list[dict[str, Any]] = []

    def offer(self, rank: int, make_entry: Callable[[], dict[str, Any]]) -> None:
        if len(self.entries) < _KEPT or rank > self.entries[-1][self.key]:
            self.entries.append({**make_entry(), self.key: rank})
            self.entries = sorted(self.entries, key=lambda entry: -entry[self.key])[:_KEPT]


class SideBySide(Gallery):
    """The images on which several models differ most (DPD, Fig. D.1)."""

    def __init__(self) -> None:
        super().__init__("difference")

    def add(self, image: str, outcomes: Mapping[str, Outcome]) -> None:
        def entry() -> dict[str, Any]:
            models = [dict(outcome.entry(), model=name) for name, outcome in outcomes.items()]
            return dict(image=image, models=models)

        if len(tallies := [outcome.tally for outcome in outcomes.values()]) > 1:
            self.offer(max(tallies) - min(tallies), entry)
