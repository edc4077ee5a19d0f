"""How the time and memory of loading labels grow when a folder is ten times as large.

python benchmarks/labels.py [--images 10000] [--heads 500] [--layouts text csv coco] [--record]
"""

import json
import resource
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from tables import report

from mmdpd.formats.labels import coco_document, read_folder
from mmdpd.heads import Heads

SIZE_WH = (640, 480)


def write_folder(root: Path, layout: str, images: int, heads: int) -> None:
    points = np.random.default_rng(0).uniform(0, SIZE_WH, (heads, 2)).round(2)
    rows = [f"{x},{y}\n" for x, y in points]
    names = [f"{number}.png" for number in range(images)]
    Image.new("1", SIZE_WH).save(root / names[0])
    for name in names[1:]:
        (root / name).hardlink_to(root / names[0])
    if layout == "text":
        for name in names:
            (root / name).with_suffix(".txt").write_text("".join(rows))
    elif layout == "csv":
        with (root / "labels.csv").open("w") as file:
            file.write("image,x,y\n")
            file.writelines(f"{name},{row}" for name in names for row in rows)
    else:
        document = coco_document((name, SIZE_WH, Heads(points)) for name in names)
        (root / "labels.json").write_text(json.dumps(document))


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def load(root: Path) -> tuple[int, float, float]:
    """The heads loaded, the CPU seconds, and the megabytes that the peak rose by."""
    start, before = time.process_time(), peak_megabytes()
    heads = sum(len(image.heads) for image in read_folder(root))
    return heads, time.process_time() - start, peak_megabytes() - before


def measure(layout: str, images: int, heads: int) -> tuple[int, float, float]:
    # A process a task, so that each peak is that task's own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, TemporaryDirectory() as folder:
        pool.submit(write_folder, Path(folder), layout, images, heads).result()
        return pool.submit(load, Path(folder)).result()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000, help="in the larger folder")
    parser.add_argument("--heads", type=int, default=500, help="in each image")
    parser.add_argument(
        "--layouts", nargs="+", choices=["text", "csv", "coco"], default=["text", "csv"]
    )
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    for layout in args.layouts:
        small, large = (measure(layout, n, args.heads) for n in (args.images // 10, args.images))
        cells = {
            f"{heads:,} heads": f"{seconds:.1f} s, {megabytes:.0f} MB"
            for heads, seconds, megabytes in (small, large)
        }
        row = {"Layout": layout, **cells, "Times as long": f"{large[1] / small[1]:.1f}×"}
        report("speed_labels", row, 1, args.record)


if __name__ == "__main__":
    main()
