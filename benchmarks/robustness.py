"""How a model copes with heads of other sizes, with a huge photo, and with no heads at all.

Needs ShanghaiTech, Mall, SCUT-HEAD and Office-Caltech10 under $MMDPD_DATA.
"""

import argparse
import os
from pathlib import Path

import cv2
import numpy as np

from mmdpd import Heads, Locator
from mmdpd.datasets.benchmarks import MallDataset, SCUTHeadDataset, ShanghaiTechDataset
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.files import find_files
from mmdpd.process import tune_process


def scenes(dataset):
    for item in dataset:
        yield item["inputs"], item["data_samples"].gt_heads


def f1(locator, labelled, radius):
    return summarize([Tally.of(locator(image), heads, radius) for image, heads in labelled])["f1"]


def enlarged(labelled, factor):
    for image, heads in labelled:
        larger = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
        yield larger, heads.transformed(np.c_[factor * np.eye(2), [(factor - 1) / 2] * 2])


def mosaic(labelled, columns=6):
    """The images side by side at full resolution, on black."""
    height, width = np.max([image.shape[:2] for image, _ in labelled], axis=0)
    sheet = np.zeros((height * -(-len(labelled) // columns), width * columns, 3), np.uint8)
    moved = []
    for n, (image, heads) in enumerate(labelled):
        left, top = n % columns * width, n // columns * height
        sheet[top : top + image.shape[0], left : left + image.shape[1]] = image
        moved.append(heads.transformed(np.c_[np.eye(2), (left, top)]))
    return sheet, Heads.concatenate(moved)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    tune_process()
    locator = Locator(parser.parse_args().model)

    # Every second image. Enlarged, the few of over 2 megapixels would take longer than the rest.
    mall = list(scenes(MallDataset(split="trainval")))[::2]
    scut = [scene for scene in scenes(SCUTHeadDataset()) if scene[0][..., 0].size <= 2e6][::2]
    for factor in (1, 2, 4):
        on_mall = f1(locator, enlarged(mall, factor), 16 * factor)
        on_scut = f1(locator, enlarged(scut, factor), "large")
        print(f"Enlarged {factor}×: Mall train {on_mall:.1f}, SCUT-HEAD {on_scut:.1f}", flush=True)

    parts = list(scenes(ShanghaiTechDataset(split="val")))
    whole = mosaic(parts)
    print(
        f"SHHA val: {f1(locator, parts, 8):.1f} apart, {f1(locator, [whole], 8):.1f} as one mosaic"
        f" of {whole[0][..., 0].size / 1e6:.0f} megapixels",
        flush=True,
    )

    objects = find_files(Path(os.environ.get("MMDPD_DATA", "data"), "Office-Caltech10"), {".jpg"})
    counts = [len(locator(path)) for path in objects]
    print(f"Office-Caltech10: {np.mean(counts):.2f} heads a photo, over {len(counts)} photos")


if __name__ == "__main__":
    main()
