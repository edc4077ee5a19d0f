"""Adaptation of a model to three cameras, each scored on frames that it has not seen.

Needs ShanghaiTech, Mall and SCUT-HEAD under $MMDPD_DATA. Models are kept in the work dir, so a
second run only scores them. --record puts the rows into docs/results.md.
"""

import time
from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tables import report, score_cells

from mmdpd import Locator
from mmdpd.cli import main as mmdpd
from mmdpd.config import load_config
from mmdpd.engine.testing import build_dataset
from mmdpd.process import tune_process
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.evaluate import evaluate
from mmdpd.workflows.finetune import train_further

# The frames to adapt to, and the dataset to score.
CAMERAS = dict(
    shhb=(
        dict(folder="ShanghaiTech/part_B/train_data/images"),
        dict(type="ShanghaiTechDataset", part="B", split="test"),
    ),
    mall=(
        dict(folder="Mall/frames", names=r"seq_000([0-7]\d\d|800)"),
        dict(type="MallDataset", split="test"),
    ),
    scut=(
        dict(folder="SCUT-HEAD/JPEGImages", every=2),
        dict(type="SCUTHeadDataset", indices=list(range(1, 83, 2))),
    ),
)
WITH_SOURCE = [name + leco for name in ("mcc", "bnm", "cdan") for leco in ("", "_leco")]
ADAPT_FLAGS = dict(
    adapt=[],
    adapt_leco=["--leco"],
    adapt_keep_still=["--keep-still"],
    adapt_teacher=["--teacher", "large"],
)
ROWS = ["none", "bn", *WITH_SOURCE, *ADAPT_FLAGS]
# The `shha` model's recipe, briefly and gently.
SHORT = {
    "train_cfg.max_iters": 100,
    "train_dataloader.dataset.pipeline.1.size": 192,
    "optim_wrapper.optimizer.lr": 1e-4,
}


def write_model(model, row, frames, path):
    if row in ADAPT_FLAGS:
        with TemporaryDirectory() as folder:
            for image in build_dataset(dict(type="UnlabelledDataset", **frames)).image_paths():
                Path(folder, image.name).symlink_to(image.absolute())
            assert (
                mmdpd(["adapt", folder, "--model", model, "--out", str(path), *ADAPT_FLAGS[row]])
                == 0
            )
        return
    config = load_config(f"leco/{'mcc' if row == 'bn' else row}", SHORT, base="heads_r18_shha")
    config.update(val_cfg=None, val_dataloader=None, val_evaluator=None, log_level="WARNING")
    config.default_hooks.checkpoint.saves = 1
    target = config.default_hooks.target.dataloader
    target.dataset.update(frames)
    if row == "bn":  # Crops of the target alone pass through, and no weight moves.
        config.train_dataloader.dataset, config.train_cfg.max_iters = target.dataset, 50
        config.optim_wrapper.optimizer.lr, config.model.adaptation.baseline = 0, None
    train_further(ModelFile.read(model), config).save(path)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="general", help="the name of the model to adapt")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--cameras", nargs="+", choices=CAMERAS, default=list(CAMERAS))
    parser.add_argument("--fast", action="store_true", help="score as `predict --fast` does")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/adapt"))
    parser.add_argument("--every", type=int, default=1, help="score every Nth image")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    tune_process()
    for camera, row in product(args.cameras, args.rows):
        frames, scored = CAMERAS[camera]
        path, took = args.work_dir / f"{args.model}_{camera}_{row}.safetensors", {}
        if row != "none" and not path.exists():
            start = time.perf_counter()
            write_model(args.model, row, frames, path)
            took = dict(Minutes=f"{(time.perf_counter() - start) / 60:.1f}")
        dataset = build_dataset(scored)
        dataset.get_subset_(list(range(0, len(dataset), args.every)))
        locator = Locator(args.model if row == "none" else path, fast=args.fast)
        model = f"`{args.model}{' --fast' * args.fast}`"
        cells = score_cells(evaluate(locator, dataset, None))
        names = dict(Camera=f"`{camera}`", Model=model, Row=f"`{row}`")
        report("adapt", names | cells | took, 3, args.record)


if __name__ == "__main__":
    main()
