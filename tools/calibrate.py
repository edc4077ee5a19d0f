#!/usr/bin/env python
"""Fit a model's scores to the chance of being right, on a config's `held_out` datasets.

It prints the `calibration` and `min_score` to put into the config's `test_cfg`.
"""

import argparse
from dataclasses import replace

import numpy as np

from mmdpd import Heads, Locator
from mmdpd.config import load_config
from mmdpd.datasets.masks import head_extents
from mmdpd.evaluation.reliability import Verdicts, best_min_score, fit_calibration
from mmdpd.process import tune_process
from mmdpd.registry import DATASETS

FAINTEST = 0.08
LEAST_RADIUS = 8


def judge(locator: Locator, dataset: dict) -> Verdicts:
    """A candidate is right if it lies on a head, whose size for points is a guess."""
    images = []
    for scene in DATASETS.build({"_scope_": "mmdpd", **dataset}):
        truth = scene["data_samples"].gt_heads
        radii = np.repeat((head_extents(truth) / 2).clip(LEAST_RADIUS), 2)
        images.append((locator(scene["inputs"]), Heads(truth.points, radii=radii)))
    return Verdicts.of(images, "large")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("model", help="a model file")
    args = parser.parse_args()
    tune_process()
    locator = Locator(args.model)
    locator.pipeline = replace(locator.pipeline, calibration=None, min_score=FAINTEST)
    sets = [judge(locator, dataset) for dataset in load_config(args.config).held_out]
    calibration = fit_calibration(sets)
    min_score = calibration.chance(best_min_score(sets))
    print(f"calibration=dict(slope={calibration.slope:.2f}, shift={calibration.shift:.2f}),")
    print(f"min_score={min_score:.2f},")


if __name__ == "__main__":
    main()
