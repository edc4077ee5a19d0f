"""An adapted model against the labels that it learned from: its least score, and its collapse."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.sampling import evenly
from mmdpd.heads import Heads
from mmdpd.pipeline.calibration import log_odds
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.adaptation.labelling import LabelledFrame

_FRAMES = 14
_MIN_SCORE_RANGE = (0.2, 0.7)
_COUNT_RANGE = (0.7, 1.4)  # Against the labels' count.
_LEAST_AGREEMENT = 65  # F1 against the labels.


def calibrate_and_check(
    adapted: ModelFile,
    frames: Sequence[LabelledFrame],
    label_score: float,
    start: ModelFile | None = None,
) -> tuple[ModelFile, str | None]:
    """The model, set to count as the labels do, and what is wrong with it.

    Training on its own labels makes a model surer of everything, false alarms too.

    Args:
        label_score: The least score of the model that made the labels.
        start: The starting model, if another made the labels. To be nearer to them than it is, is
            no collapse.
    """
    peopled = [frame for frame in frames if len(frame.heads.scoring(label_score))]
    checked = evenly(peopled, _FRAMES)
    labels = [frame.heads.scoring(label_score) for frame in checked]
    locator, pipeline = Locator(adapted), adapted.pipeline
    if pipeline.decoder.gives_candidates:  # The others have a threshold, which has been trained.
        former = pipeline.min_score
        limits = min(former, _MIN_SCORE_RANGE[0]), max(former, _MIN_SCORE_RANGE[1])
        locator.pipeline = replace(pipeline, min_score=limits[0])
        candidates = [locator(frame.path) for frame in checked]
        least = score_for_count(candidates, sum(map(len, labels)), limits)
        pipeline = with_least_score(pipeline, least)
        found = [heads.scoring(least) for heads in candidates]
    else:
        found = [locator(frame.path) for frame in checked]
    collapse = find_collapse(labels, found)
    if collapse and start:
        locator = Locator(start)
        if _agreement(labels, found) > _agreement(labels, [locator(f.path) for f in checked]):
            collapse = None
    return replace(adapted, pipeline=pipeline), collapse


def score_for_count(candidates: Sequence[Heads], count: int, limits: tuple[float, float]) -> float:
    scores = np.sort(np.concatenate([[0], *(np.asarray(heads.scores) for heads in candidates)]))
    return round(float(np.clip(scores[-min(count, len(scores))], *limits)), 3)


def with_least_score(pipeline: Pipeline, least: float) -> Pipeline:
    """Keep the heads of at least this score. A calibrated `min_score` keeps its meaning."""
    if (calibration := pipeline.calibration) is None:
        return replace(pipeline, min_score=least)
    shift = calibration.shift + float(log_odds(pipeline.min_score) - log_odds(least))
    return replace(pipeline, calibration=replace(calibration, shift=shift))


def find_collapse(labels: Sequence[Heads], found: Sequence[Heads]) -> str | None:
    """What is wrong with each frame's heads, given its labels and their extents."""
    wanted, count = (sum(map(len, frames)) for frames in (labels, found))
    if not _COUNT_RANGE[0] * wanted <= count <= _COUNT_RANGE[1] * wanted:
        return f"it found {count:,} heads where the frames' labels have {wanted:,}"
    if (agreement := _agreement(labels, found)) < _LEAST_AGREEMENT:
        return f"only {agreement:.0f}% of its heads are where the frames' labels are"
    return None


def _agreement(labels: Sequence[Heads], found: Sequence[Heads]) -> float:
    sized = [Heads.from_sizes(heads.points, np.asarray(heads.sizes)) for heads in labels]
    tallies = [Tally.of(new, old, "large") for old, new in zip(sized, found, strict=True)]
    return summarize(tallies)["f1"]
