"""Scoring one text file against another."""

from pathlib import Path
from typing import Any

from mmdpd.errors import InputError
from mmdpd.evaluation.matching import Radius
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.nwpu_text import read_ground_truth, read_predictions


def score_files(predictions: Path, ground_truth: Path, radius: Radius) -> dict[str, Any]:
    """The scores of two files in NWPU's formats, which must list the same images."""
    predicted, truth = read_predictions(predictions), read_ground_truth(ground_truth)
    for path, has, other in ((predictions, predicted, truth), (ground_truth, truth, predicted)):
        if absent := [image for image in other if image not in has]:
            raise InputError(
                f"{path}: has no line for {len(absent)} of the other file's images, such as "
                f"{absent[0]}. Both must list the same ids; an image with no heads is `id 0`."
            )
    try:
        tallies = [Tally.of(predicted[image], heads, radius) for image, heads in truth.items()]
    except InputError as error:
        raise InputError(f"{ground_truth}: {error}") from error
    return {**summarize(tallies), "radius": radius}
