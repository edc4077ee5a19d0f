"""The gain from fine-tuning on 20 labelled images of a camera, scored on its other images.

Needs Mall and SCUT-HEAD under $MMDPD_DATA. --record puts the rows into docs/results.md.
"""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tables import report, score_cells

from mmdpd.config import load_config
from mmdpd.datasets.benchmarks import MallDataset, SCUTHeadDataset

LABELLED = 20


def mmdpd(*arguments):
    command = [sys.executable, "-m", "mmdpd", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def write_folders(dataset, root, every):
    """Evenly spaced images go to `train`, and every Nth of the others to `test`."""
    chosen = np.linspace(0, len(dataset) - 1, LABELLED).round().astype(int).tolist()
    others = [index for index in range(len(dataset)) if index not in chosen]
    for index in chosen + others[::every]:
        entry = dataset.get_data_info(index)
        image = root / ("train" if index in chosen else "test") / entry["img_path"].name
        image.parent.mkdir(exist_ok=True)
        image.symlink_to(entry["img_path"].absolute())
        heads = entry["heads"]
        rows = heads.points if heads.sizes is None else np.hstack([heads.points, heads.sizes])
        header = ",".join(["cx", "cy", "width", "height"][: rows.shape[1]])
        np.savetxt(image.with_suffix(".csv"), rows, "%.2f", ",", header=header, comments="")


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="score every Nth image")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    scut = SCUTHeadDataset(only=load_config("shipped/general").scut_development)
    for name, dataset in (("Mall train", MallDataset("trainval")), ("SCUT-HEAD", scut)):
        with TemporaryDirectory() as folder:
            root = Path(folder)
            write_folders(dataset, root, args.every)
            start = time.perf_counter()
            mmdpd("finetune", root / "train", "--out", root / "tuned")
            minutes = f"{(time.perf_counter() - start) / 60:.1f}"
            score = ("evaluate", root / "test", "--radius", dataset.radius, "--json", "--model")
            for model, took in (("general", ""), (root / "tuned", minutes)):
                cells = score_cells(json.loads(mmdpd(*score, model)))
                row = {"Set": name, "Model": Path(model).name, **cells, "Minutes": took}
                report("finetune", row, 2, args.record)


if __name__ == "__main__":
    main()
