"""A model's figures on every target, and under darkness, shifts, enlarging and a mosaic.

Needs the sets of docs/data.md under $MMDPD_DATA. Each row prints as soon as it is known, and
--record puts it into docs/results.md.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tables import report, score_cells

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
TITLES = dict(
    cityuhkx="CityUHK-X",
    closeups="Closeups",
    scut="SCUT-HEAD",
    mall_train="Mall train",
    mall="Mall test",
    shhb="SHHB test",
    shha="SHHA test",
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
    """Yields the set's row of scores, and then any checks that it serves."""
    dataset = SETS[name]()
    pairs = [(locator(image), truth) for image, truth in scenes(dataset, every)]
    found = scores(pairs, dataset.radius)
    yield {
        "Set": TITLES[name],
        "Radius": dataset.radius if isinstance(dataset.radius, str) else f"{dataset.radius:g} px",
        **score_cells(found),
        "Images": f"{len(pairs)} of {len(dataset)}",
        "Right at 0.7": f"{Verdicts.of(pairs, dataset.radius).share_right(0.6, 0.8):.0%}",
    }
    if dense := [(len(heads), len(truth)) for heads, truth in pairs if len(truth) >= DENSE]:
        counted, labelled = np.sum(dense, 0)
        what = f"{TITLES[name]}: the count's bias in images of {DENSE:,} heads or more"
        yield what, f"{counted / labelled - 1:+.1%} ({len(dense)})"
    if name == "scut" and pairs[0][0].sizes is not None:
        errors = []
        for heads, truth in pairs:
            partners = match(heads, truth, dataset.radius)
            errors.append(heads.sizes[partners[partners >= 0]] / truth.sizes[partners >= 0] - 1)
        error = np.median(np.abs(np.vstack(errors)))
        yield "SCUT-HEAD: the median error of width and height", f"{error:.1%} ({len(pairs)})"


# Each check yields what it is, and its result with the number of images in brackets.


def empty(locator, every):
    counts = [len(locator(image)) for image, _ in scenes(EmptySceneDataset("Empty"), every)]
    yield "Heads in a photo with no people", f"{np.mean(counts):.2f} ({len(counts)})"


def dark(locator, every):
    labelled = list(scenes(SETS["cityuhkx"](), every))
    darkened = [(image // 8, truth) for image, truth in labelled]
    both = ", ".join(f"{f1(locator, each, 8):.1f}" for each in (labelled, darkened))
    yield "CityUHK-X: F1 as it is, and darkened eightfold", f"{both} ({len(labelled)})"


def shifts(locator, every):
    """The count's deviation over its mean, as a frame is cut 0 to 5 pixels further in."""
    counts = np.array(
        [
            [len(locator(image[n : n - 6, n : n - 6])) for n in range(6)]
            for image, _ in scenes(SETS["cityuhkx"](), every)
        ]
    )
    share = counts.std(1).sum() / counts.mean(1).sum()
    yield (
        "CityUHK-X: the count's deviation over shifts of 0 to 5 px",
        f"{share:.1%} ({len(counts)})",
    )


def enlarging(locator, every):
    labelled = list(scenes(SETS["mall_train"](), every))
    results = []
    for factor in (1, 2, 4):
        affine = np.c_[factor * np.eye(2), [(factor - 1) / 2] * 2]
        larger = (
            (cv2.resize(image, None, None, factor, factor, cv2.INTER_CUBIC), h.transformed(affine))
            for image, h in labelled
        )
        results.append(f"{f1(locator, larger, 16 * factor):.1f}")
    yield "Mall train: F1 at 1×, 2× and 4×", f"{', '.join(results)} ({len(labelled)})"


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
    both = f"{f1(locator, parts, 8):.1f}, {together:.1f} ({len(parts)})"
    yield "SHHA val: F1 apart, and side by side in one image", both


CHECKS = {check.__name__: check for check in (empty, dark, shifts, enlarging, mosaic)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a name or a file; default: general")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--rows", nargs="+", choices=[*SETS, *CHECKS], default=[*SETS, *CHECKS])
    parser.add_argument("--every", type=int, default=1, help="take every Nth image")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    tune_process()
    locator = Locator(args.model, fast=args.fast)
    model = f"`{locator.name}{' --fast' * args.fast}`"
    for name in args.rows:
        measure = CHECKS.get(name) or partial(target, name)
        for row in measure(locator, args.every):
            if isinstance(row, dict):
                table = "shha_scores" if "shha" in locator.name else "scores"
                report(table, {"Set": None, "Model": model, **row}, 2, args.record)
            else:
                report("checks", {"Check": row[0], model: row[1]}, 1, args.record)


if __name__ == "__main__":
    main()
