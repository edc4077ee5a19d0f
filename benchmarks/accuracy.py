"""A model's figures on every target, and under darkness, shifts, enlarging and a mosaic.

Needs the sets of docs/data.md under $MMDPD_DATA. Each row prints as soon as it is known.
"""

import argparse
import os
from pathlib import Path

import cv2
import numpy as np

from mmdpd import Heads, Locator
from mmdpd.config import load_config
from mmdpd.datasets.benchmarks import MallDataset, SCUTHeadDataset, ShanghaiTechDataset
from mmdpd.datasets.crowd import CrowdDataset
from mmdpd.datasets.empty import EmptySceneDataset
from mmdpd.evaluation.matching import match
from mmdpd.evaluation.reliability import Verdicts
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.process import tune_process

DATA = Path(os.environ.get("MMDPD_DATA", "data"))
SETS = dict(
    cityuhkx=lambda: CrowdDataset(str(DATA / "CityUHK-X")),
    closeups=lambda: CrowdDataset(str(DATA / "Closeups")),
    scut=lambda: SCUTHeadDataset(only=load_config("shipped/general").scut_development),
    mall_train=lambda: MallDataset(split="trainval"),
    mall=lambda: MallDataset(split="test"),
    shhb=lambda: ShanghaiTechDataset("B", split="test"),
    shha=lambda: ShanghaiTechDataset("A", split="test", radius=8),
)
DENSE = 1000  # Heads in an image.


def scenes(dataset, every=1):
    for index in range(0, len(dataset), every):
        item = dataset[index]
        yield item["inputs"], item["data_samples"].gt_heads


def scores(pairs, radius):
    return summarize([Tally.of(heads, truth, radius) for heads, truth in pairs])


def f1(locator, labelled, radius):
    return scores([(locator(image), truth) for image, truth in labelled], radius)["f1"]


def target(name, locator, every):
    dataset = SETS[name]()
    pairs = [(locator(image), truth) for image, truth in scenes(dataset, every)]
    found = scores(pairs, dataset.radius)
    yield ", ".join(
        f"{key} {found[key]:.2f}" for key in ("images", "f1", "precision", "recall", "mae", "bias")
    )
    verdicts = Verdicts.of(pairs, dataset.radius)
    yield f"{verdicts.share_right(0.6, 0.8):.0%} of the heads scored 0.6 to 0.8 are right"
    if dense := [(len(heads), len(truth)) for heads, truth in pairs if len(truth) >= DENSE]:
        counted, labelled = np.sum(dense, 0)
        yield f"{counted / labelled - 1:+.1%} on the {len(dense)} images of {DENSE} heads or more"
    if name == "scut" and pairs[0][0].sizes is not None:
        errors = []
        for heads, truth in pairs:
            partners = match(heads, truth, dataset.radius)
            errors.append(heads.sizes[partners[partners >= 0]] / truth.sizes[partners >= 0] - 1)
        yield f"median error of width and height {np.median(np.abs(np.vstack(errors))):.1%}"


def empty(locator, every):
    counts = [len(locator(image)) for image, _ in scenes(EmptySceneDataset("Empty"), every)]
    yield f"{np.mean(counts):.2f} heads a photo, over {len(counts)}"


def dark(locator, every):
    labelled = list(scenes(SETS["cityuhkx"](), every))
    darkened = [(image // 8, truth) for image, truth in labelled]
    yield f"CityUHK-X {f1(locator, labelled, 8):.2f}, darkened {f1(locator, darkened, 8):.2f}"


def shifts(locator, every):
    """The count's deviation over its mean, as a frame is cut 0 to 5 pixels further in."""
    counts = np.array(
        [
            [len(locator(image[n : n - 6, n : n - 6])) for n in range(6)]
            for image, _ in scenes(SETS["cityuhkx"](), every)
        ]
    )
    yield f"{counts.std(1).sum() / counts.mean(1).sum():.1%} on {len(counts)} frames of CityUHK-X"


def enlarging(locator, every):
    labelled = list(scenes(SETS["mall_train"](), every))
    for factor in (1, 2, 4):
        affine = np.c_[factor * np.eye(2), [(factor - 1) / 2] * 2]
        larger = (
            (cv2.resize(image, None, None, factor, factor, cv2.INTER_CUBIC), h.transformed(affine))
            for image, h in labelled
        )
        yield f"{len(labelled)} of Mall train at {factor}×: {f1(locator, larger, 16 * factor):.1f}"


def mosaic(locator, every, columns=5):
    """SHHA's validation images, apart and side by side on black."""
    parts = list(scenes(ShanghaiTechDataset(split="val"), every))
    height, width = np.max([image.shape[:2] for image, _ in parts], axis=0)
    sheet = np.zeros((height * -(-len(parts) // columns), width * columns, 3), np.uint8)
    moved = []
    for n, (image, heads) in enumerate(parts):
        left, top = n % columns * width, n // columns * height
        sheet[top : top + image.shape[0], left : left + image.shape[1]] = image
        moved.append(heads.transformed(np.c_[np.eye(2), (left, top)]))
    together = f1(locator, [(sheet, Heads.concatenate(moved))], 8)
    yield f"{len(parts)} images: {f1(locator, parts, 8):.1f} apart, {together:.1f} together"


CHECKS = {check.__name__: check for check in (empty, dark, shifts, enlarging, mosaic)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a name or a file; default: general")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--rows", nargs="+", choices=[*SETS, *CHECKS], default=[*SETS, *CHECKS])
    parser.add_argument("--every", type=int, default=1, help="take every Nth image")
    args = parser.parse_args()
    tune_process()
    locator = Locator(args.model, fast=args.fast)
    for row in args.rows:
        lines = (
            target(row, locator, args.every) if row in SETS else CHECKS[row](locator, args.every)
        )
        for line in lines:
            print(f"{row}: {line}", flush=True)


if __name__ == "__main__":
    main()
