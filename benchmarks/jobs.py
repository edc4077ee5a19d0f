"""What `speed.py` runs in processes of their own. Each prints its figures as a line of JSON."""

import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mmdpd.process import tune_process

DATA = Path(os.environ.get("MMDPD_DATA", "data")).absolute()
PHOTOS = DATA / "ShanghaiTech/part_B/train_data/images"


def photo(number=1):
    from mmdpd.formats.images import read_image

    return read_image(PHOTOS / f"IMG_{number}.jpg").copy()


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def median_run(work):
    """Of three runs, or of as many as fit in two seconds after those."""
    runs = [timed(work) for _ in range(3)]
    while sum(seconds for seconds, _ in runs[1:]) < 2:
        runs.append(timed(work))
    return sorted(runs, key=lambda run: run[0])[len(runs) // 2]


def write_inputs():
    from PIL import Image

    from mmdpd.formats.labels import read_labels
    from mmdpd.formats.video import VideoWriter

    for count in (1, 4, 8, 40, 80):
        (folder := Path(f"photos_{count}")).mkdir()
        for n in range(1, count + 1):
            (folder / f"{n}.jpg").symlink_to(PHOTOS / f"IMG_{n}.jpg")
            heads = read_labels(PHOTOS.parent / f"ground-truth/GT_IMG_{n}.mat", "mat")
            np.savetxt(folder / f"{n}.csv", heads.points, "%.1f", ",", header="x,y", comments="")
    for columns, rows in ((3, 2), (10, 6)):
        sheet = [[photo(1 + row * columns + n) for n in range(columns)] for row in range(rows)]
        Image.fromarray(np.vstack([np.hstack(row) for row in sheet])).save(f"{columns * rows}.jpg")
    for minutes in (6, 60):
        video = VideoWriter(Path(f"{minutes}.mp4"), (512, 384))
        for minute in range(minutes):
            frame = np.ascontiguousarray(photo(1 + minute)[::2, ::2])
            for second in range(60):
                video.write(frame, 60 * minute + second)
        video.close()
    rng = np.random.default_rng(0)
    for count in (2500, 25_000):
        points = rng.uniform(0, 20 * count**0.5, (count, 2))
        truth = np.column_stack([points, np.tile([4, 12, 1], (count, 1))])
        for name, rows in (("found", points + rng.normal(0, 5, points.shape)), ("true", truth)):
            text = " ".join(map(str, rows.astype(int).ravel()))
            Path(f"{name}_{count}.txt").write_text(f"1 {count} {text}\n")
    return {}


def convolution_rate():
    tune_process()
    import torch

    from mmdpd.models.precision import compute_dtype

    dtype = compute_dtype(torch.device("cpu"))
    shapes = (1, 256, 96, 128), (256, 256, 3, 3)
    values, kernel = (torch.randn(s).to(dtype, memory_format=torch.channels_last) for s in shapes)
    best = min(timed(lambda: torch.conv2d(values, kernel, padding=1))[0] for _ in range(9))
    return dict(seconds=best, gflop=2 * 96 * 128 * kernel.numel() / 1e9)


def gflop(work):
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops() / 1e9


def locator(folder):
    """The Python interface, once it has started."""
    from mmdpd import Locator

    locate, paths = Locator(), sorted(Path(folder).glob("*.jpg")) or [Path(folder)]
    return dict(seconds=timed(lambda: [locate(path) for path in paths])[0])


def write_papers_network():
    """Untrained weights, but with real BN statistics and a few hundred blobs to find."""
    import plain
    import torch

    from mmdpd.config import load_config
    from mmdpd.registry import MODELS
    from mmdpd.runtime.model_file import ModelFile

    config, crop = load_config("iim_shha"), torch.tensor(photo()[None, 128:384, 256:512])
    torch.manual_seed(0)
    network = MODELS.build({**config.model.locator, "_scope_": "mmdpd"}).requires_grad_(False)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    maps, last = network(crop), network.head.decoder[-1]
    last.bias -= (maps.logits - maps.threshold.logit()).quantile(0.9)
    torch.save(network.state_dict(prefix="locator."), "paper.pth")
    ModelFile.from_run(config, Path("paper.pth")).save(Path("paper.safetensors"))
    stored = plain.Network().like(ModelFile.read("paper.safetensors").build())
    torch.save(stored.state_dict(), "plain.pth")
    return {}


def plain_inference():
    import plain
    import torch

    network, image = plain.Network(), photo()
    network.load_state_dict(torch.load("plain.pth"))
    work = gflop(lambda: network.locate(image[:96, :128])) * 64
    seconds, heads = median_run(lambda: network.locate(image))
    np.save("plain.npy", heads)
    return dict(seconds=seconds, gflop=work, note=f"{len(heads)} blobs")


def inference():
    from mmdpd import Heads, Locator
    from mmdpd.evaluation.scores import Tally

    locate, image = Locator("paper.safetensors"), photo()
    work = gflop(lambda: locate(image[:96, :128])) * 64
    seconds, heads = median_run(lambda: locate(image))
    tally = Tally.of(heads, Heads(np.load("plain.npy")), 0.5)
    return dict(seconds=seconds, gflop=work, note=f"{tally.found} of {len(heads)} blobs the same")


def warm_locator():
    from mmdpd import Locator

    locate, image = Locator(), photo()
    return dict(seconds=median_run(lambda: locate(image))[0])


def plain_step(batch=1):
    import plain
    import torch

    trainer = plain.Trainer(plain.Network())
    first, second = (torch.tensor(np.stack([photo(n)[:512, :512]] * int(batch))) for n in (1, 2))
    mask = (torch.rand(len(first), 1, 512, 512) < 0.05).float()
    work = gflop(lambda: trainer.step(first, mask, second))  # It warms up, too.
    return dict(seconds=median_run(lambda: trainer.step(first, mask, second))[0], gflop=work)


def step(name, batch, warm_up, steps):
    """The Runner's time for a step, loading included, once `warm_up` steps cached its images."""
    tune_process()
    from mmengine.hooks import Hook

    from mmdpd.config import load_config
    from mmdpd.engine.runs import running

    class Clock(Hook):
        def before_train_iter(self, runner, batch_idx, data_batch=None):
            starts.append(time.perf_counter())

        def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
            ends.append(time.perf_counter())

    config, starts, ends = load_config(name), [], []
    config.update(val_cfg=None, val_dataloader=None, val_evaluator=None, log_level="ERROR")
    config.model.locator.backbone_weights, config.default_hooks.checkpoint = None, None
    config.train_dataloader.batch_size, config.train_cfg.max_iters = (
        int(batch),
        int(warm_up) + int(steps),
    )
    config.train_dataloader.dataset.indices = int(batch) * int(warm_up)
    config.default_hooks.get("momentum", {}).update(start=0)
    with TemporaryDirectory() as config.work_dir, running(config) as runner:
        runner.register_hook(Clock(), "LOWEST")
        runner.train()
    starts, ends = starts[int(warm_up) - 1 :], ends[int(warm_up) - 1 :]
    loading = np.sum(np.subtract(starts[1:], ends[:-1])) / (ends[-1] - ends[0])
    return dict(seconds=np.diff(ends).mean(), note=f"{loading:.1%} loading")


def plain_scoring(predictions, truth):
    from plain_scoring import score_files

    seconds, hits = timed(lambda: score_files(predictions, truth))
    return dict(seconds=seconds, note=f"{hits:,} hits")


def scoring(predictions, truth):
    from mmdpd.evaluation.text_files import score_files

    seconds, scores = timed(lambda: score_files(Path(predictions), Path(truth), "large"))
    return dict(seconds=seconds, note=f"{scores['tp']:,} hits")


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
