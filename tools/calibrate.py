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
from mmdpd.engine.testing import build_dataset
from mmdpd.evaluation.reliability import Searched, Verdicts, best_min_score, fit_calibration
from mmdpd.pipeline.calibration import Calibration
from mmdpd.process import tune_process

LEAST_RADIUS = 8


def searches(locator: Locator, dataset: dict) -> list[Searched]:
    """One for each image. A true head's radius is a guess if it is a point."""
    images = []
    for scene in build_dataset(dataset):
        truth = scene["data_samples"].gt_heads
        radii = np.repeat((head_extents(truth) / 2).clip(LEAST_RADIUS), 2)
        found = locator.pipeline.sized_heads(scene["inputs"], locator.forward)
        scale = locator.pipeline.finest_scale(scene["inputs"])
        images.append(Searched(found, scale, Heads(truth.points, radii=radii)))
    return images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("model", help="a model's name or file")
    args = parser.parse_args()
    tune_process()
    config, locator = load_config(args.config), Locator(args.model)
    locator.pipeline = replace(locator.pipeline, calibration=None, min_score=1e-3)
    sets = [searches(locator, dataset) for dataset in config.held_out]
    form = Calibration(**config.model.test_cfg.get("calibration") or dict(slope=1, shift=0))
    calibration = fit_calibration(form, sets, "large")
    verdicts = [
        Verdicts.of([(calibration(heads, scale), truth) for heads, scale, truth in own], "large")
        for own in sets
    ]
    settings = ", ".join(f"{n}={v and round(v, 2)}" for n, v in vars(calibration).items())
    print(f"calibration=dict({settings}),\nmin_score={best_min_score(verdicts):.2f},")


if __name__ == "__main__":
    main()
