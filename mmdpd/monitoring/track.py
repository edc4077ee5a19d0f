"""One head over time, and whether it is a person.

A belief from 0 to 1 rises with each clear sighting, and falls with each faint one and each miss.
When it reaches either end, that verdict holds for all the frames since the last verdict. So a
person counts from their first frame and through a short absence, and a blip never counts.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from mmdpd.monitoring.motion import Motion

# The seconds that take the belief from one end to the other.
PATIENCE = 2.5  # Of misses.
_WEIGHING = 1.0  # Of sightings that are clearly over the bar, or clearly under it.
# The most that one frame adds or takes, so that none decides alone at a low frame rate.
_MOST_A_FRAME = 0.6

# A sighting's strength is the odds of its score, over the odds of the model's least score.
_CLEAR = 2.0  # A sighting counts in full when it is this many times over the bar, or under it.
_VOUCHED = 0.5  # The bar, for a person whose sightings have been clear of late. For others, 1.
_MEMORY = 5.0  # The seconds that "of late" means.


@dataclass
class Step:
    """A track in one frame. Where it was missed, the score is 0 and the point may come later."""

    frame: int
    time: float
    point: np.ndarray | None
    size_wh: np.ndarray
    score: float
    is_person: bool | None = None


class Track:
    """A filter for where the head is, and a belief for whether it is one.

    Attributes:
        steps: Those that have not been given out yet.
        seen: The last step with a sighting.
        id: 0 until it is first given out as a person.
    """

    def __init__(self, first: Step, strength: float, seconds: float) -> None:
        assert first.point is not None
        self.motion, self.seen = Motion(first.point, first.size_wh.mean()), first
        self.steps: deque[Step] = deque()
        self.id, self.belief, self.strength = 0, 0.0, strength
        self.is_person = self.was_person = self.has_ended = False
        self._weigh(first, strength, seconds)

    @property
    def is_hidden(self) -> bool:
        return self.steps[-1] is not self.seen

    def see(self, step: Step, strength: float, seconds: float) -> None:
        assert step.point is not None and self.seen.point is not None
        self.motion.correct(step.point, step.size_wh.mean())
        step.point = self.motion.point
        step.size_wh = step.size_wh * self.motion.size / step.size_wh.mean()
        for missed in reversed(self.steps):
            if missed.frame <= self.seen.frame:
                break
            share = (missed.time - self.seen.time) / (step.time - self.seen.time or 1)
            missed.point = self.seen.point + share * (step.point - self.seen.point)
        self.seen = step
        self._weigh(step, strength, seconds)

    def miss(self, frame: int, time: float, seconds: float) -> None:
        loss = min(seconds / (PATIENCE if self.is_person else _WEIGHING), _MOST_A_FRAME)
        self._note(Step(frame, time, None, self.seen.size_wh, 0), -loss)

    def end(self, is_person: bool) -> None:
        self._settle(is_person)
        self.has_ended = True

    def give_out(self) -> Step | None:
        """The oldest step, if it is a person's. While undecided, the last verdict stands."""
        step = self.steps.popleft()
        if step.is_person is not None:
            self.was_person = step.is_person
        return step if self.was_person and step.point is not None else None

    def _weigh(self, step: Step, strength: float, seconds: float) -> None:
        bar = _VOUCHED if self.is_person and self.strength >= _CLEAR else 1
        evidence = max(-1, min(1, math.log(strength / bar, _CLEAR)))
        self._note(step, evidence * min(seconds / _WEIGHING, _MOST_A_FRAME))
        self.strength *= (strength / self.strength) ** (1 - math.exp(-seconds / _MEMORY))

    def _note(self, step: Step, change: float) -> None:
        self.steps.append(step)
        self.belief += change
        if not 0 <= self.belief < 1:
            self.is_person = self.belief >= 1
            self.belief = float(self.is_person)
            self._settle(self.is_person)

    def _settle(self, is_person: bool) -> None:
        for step in reversed(self.steps):
            if step.is_person is not None:
                break
            step.is_person = is_person
