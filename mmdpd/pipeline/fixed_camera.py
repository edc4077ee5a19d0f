from collections import deque
from dataclasses import replace

import numpy as np

from mmdpd.heads import Heads
from mmdpd.pipeline.maps import Forward
from mmdpd.pipeline.pipeline import Pipeline

_SURVEY_EVERY = 50  # Frames.
_REMEMBERED = 500  # Heads.
_SURE_SCORE = 0.5
_SMALL = 5  # The percentile of the camera's heads that the finest octave must suit.


class FixedCamera:
    """Locates heads in the frames of one camera, at no finer a scale than its heads need.

    Only octaves are searched, and more widely than in a photo, so that a head's score is comparable
    from frame to frame. Now and then a survey takes in all of them, to see how small the heads are.
    """

    def __init__(self, pipeline: Pipeline, forward: Forward) -> None:
        wider = replace(pipeline.pyramid, everywhere=1, hint_extent=2, hint_room=64, hint_margin=96)
        pyramid = replace(wider, small_image=1)
        self.survey = replace(pipeline, pyramid=pyramid)
        self.between, self.forward = self.survey, forward
        self.extents: deque[float] = deque(maxlen=_REMEMBERED)
        self.frames = 0
        self.shape: tuple[int, ...] = ()

    def __call__(self, image: np.ndarray) -> Heads:
        if image.shape != self.shape:
            self.extents.clear()
            self.shape = image.shape
        is_survey = not self.extents or self.frames % _SURVEY_EVERY == 0
        self.frames += 1
        heads = (self.survey if is_survey else self.between).sized_heads(image, self.forward)
        if is_survey and self.survey.scale == "auto":
            self._learn_from(heads.scoring(_SURE_SCORE))
        return self.survey.handed_out(heads, image)

    def _learn_from(self, sure: Heads) -> None:
        self.extents.extend(sure.extents)
        if self.extents:
            pyramid = self.survey.pyramid
            finest = pyramid.octave_for(float(np.percentile(self.extents, _SMALL)))
            self.between = replace(self.survey, pyramid=replace(pyramid, finest=finest))
