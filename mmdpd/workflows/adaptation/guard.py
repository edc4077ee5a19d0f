"""An adapted model against the starting one, with no labels: its least score, and its collapse."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.sampling import evenly
from mmdpd.heads import Heads
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.adaptation.labelling import LabelledFrame

_FRAMES = 14
_MIN_SCORE_RANGE = (0.2, 0.6)
_COUNT_RANGE = (0.7, 1.4)  # Against the starting model's count.
_LEAST_AGREEMENT = 65  # F1 against the starting model's heads.


def calibrate_and_check(
    adapted: ModelFile, frames: Sequence[LabelledFrame]
) -> tuple[ModelFile, str | None]:
    """The model with the least score at which it counts as the labels do, and what is wrong.

    Training on its own labels makes a model surer of everything, false alarms too.
    """
    pipeline = adapted.pipeline
    peopled = [frame for frame in frames if len(frame.heads.scoring(pipeline.min_score))]
    checked = evenly(peopled, _FRAMES)
    before = [frame.heads.scoring(pipeline.min_score) for frame in checked]
    locator = Locator(adapted)
    if pipeline.decoder.gives_candidates:  # The others have a threshold, which has been trained.
        locator.pipeline = replace(pipeline, min_score=_MIN_SCORE_RANGE[0])
    after = [locator(frame.path) for frame in checked]
    if pipeline.decoder.gives_candidates:
        pipeline = replace(pipeline, min_score=score_for_count(after, sum(map(len, before))))
    collapse = find_collapse(before, [heads.scoring(pipeline.min_score) for heads in after])
    return replace(adapted, pipeline=pipeline), collapse


def score_for_count(candidates: Sequence[Heads], count: int) -> float:
    scores = np.sort(np.concatenate([[0], *(np.asarray(heads.scores) for heads in candidates)]))
    return round(float(np.clip(scores[-min(count, len(scores))], *_MIN_SCORE_RANGE)), 3)


def find_collapse(before: Sequence[Heads], after: Sequence[Heads]) -> str | None:
    """What is wrong with each frame's new heads, given its old ones and their extents."""
    old_count, new_count = (sum(map(len, frames)) for frames in (before, after))
    if not _COUNT_RANGE[0] * old_count <= new_count <= _COUNT_RANGE[1] * old_count:
        return f"it found {new_count:,} heads where the starting model found {old_count:,}"
    sized = [Heads.from_sizes(old.points, np.asarray(old.sizes)) for old in before]
    tallies = [Tally.of(new, old, "large") for old, new in zip(sized, after, strict=True)]
    if (agreement := summarize(tallies)["f1"]) < _LEAST_AGREEMENT:
        return f"only {agreement:.0f}% of its heads are where the starting model's are"
    return None
