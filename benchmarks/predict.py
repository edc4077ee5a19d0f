"""Time and peak memory of `mmdpd predict`, start-up included, on small and large inputs.

Needs ShanghaiTech B under $MMDPD_DATA.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from mmdpd.formats.files import find_files
from mmdpd.formats.images import read_image
from mmdpd.formats.video import VideoWriter

DATA = Path(os.environ.get("MMDPD_DATA", "data"))
PHOTOS = find_files(DATA / "ShanghaiTech/part_B/train_data/images", {".jpg"})


def write_inputs(folder):
    for columns, rows in ((3, 2), (8, 8)):
        photos = iter(map(read_image, PHOTOS))
        sheet = np.vstack([np.hstack([next(photos) for _ in range(columns)]) for _ in range(rows)])
        Image.fromarray(sheet).save(folder / f"{columns * rows}.jpg", quality=90)
    frames = [np.ascontiguousarray(read_image(path)[::2, ::2]) for path in PHOTOS]
    for minutes in (6, 60):
        video = VideoWriter(folder / f"{minutes}.mp4", (512, 384))
        for second in range(60 * minutes):
            video.write(frames[second // 60], second)
        video.close()


def measure(folder, *arguments):
    """Seconds and megabytes."""
    command = [sys.executable, "-m", "mmdpd", "predict", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return np.array([time.perf_counter() - start, usage.ru_maxrss / 1024])


def main():
    photos = [path.absolute() for path in PHOTOS]
    video = ["--stride", 20, "--pictures", "--csv", "--plot"]
    pairs = {
        "1 and 80 photos of 768×1024": (photos[:1], photos[:80]),
        "a photo of 4.7 and of 50 megapixels": (["6.jpg", "--pictures"], ["64.jpg", "--pictures"]),
        "6 and 60 minutes of video": (["6.mp4", *video], ["60.mp4", *video]),
    }
    with TemporaryDirectory() as folder:
        # In another process, as a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_inputs, Path(folder)).result()
        for name, pair in pairs.items():
            small, large = (measure(folder, *arguments) for arguments in pair)
            figures = zip(("s", "MB"), small, large, strict=True)
            print(
                f"{name}:",
                "; ".join(f"{a:.1f} and {b:.1f} {u} ({b / a:.1f}×)" for u, a, b in figures),
            )


if __name__ == "__main__":
    main()
