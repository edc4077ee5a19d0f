"""The gain from fine-tuning on 20 labelled images of a camera, scored on its other images.

Needs Mall and SCUT-HEAD under $MMDPD_DATA. Its arguments are passed on to `mmdpd finetune`.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mmdpd.datasets.benchmarks import MallDataset, SCUTHeadDataset

LABELLED = 20


def mmdpd(*arguments):
    command = [sys.executable, "-m", "mmdpd", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def write_folders(dataset, root):
    """Evenly spaced images go to `train`, and all the others to `test`."""
    chosen = np.linspace(0, len(dataset) - 1, LABELLED).round()
    for index in range(len(dataset)):
        entry = dataset.get_data_info(index)
        image = root / ("train" if index in chosen else "test") / entry["img_path"].name
        image.parent.mkdir(exist_ok=True)
        image.symlink_to(entry["img_path"].absolute())
        heads = entry["heads"]
        rows = heads.points if heads.sizes is None else np.hstack([heads.points, heads.sizes])
        header = ",".join(["cx", "cy", "width", "height"][: rows.shape[1]])
        np.savetxt(image.with_suffix(".csv"), rows, "%.2f", ",", header=header, comments="")


def main():
    for name, dataset in (
        ("Mall train", MallDataset("trainval")),
        ("SCUT-HEAD", SCUTHeadDataset()),
    ):
        with TemporaryDirectory() as folder:
            root = Path(folder)
            write_folders(dataset, root)
            start = time.perf_counter()
            mmdpd("finetune", root / "train", "--out", root / "tuned", *sys.argv[1:])
            minutes = (time.perf_counter() - start) / 60
            score = ("evaluate", root / "test", "--radius", dataset.radius, "--json")
            before, after = (
                json.loads(mmdpd(*score, *model))["f1"]
                for model in ([], ["--model", root / "tuned"])
            )
        print(f"{name}: F1 {before:.1f} to {after:.1f} in {minutes:.1f} min", flush=True)


if __name__ == "__main__":
    main()
