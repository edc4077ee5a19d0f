"""Looking at what a config trains on."""

from itertools import islice
from pathlib import Path

import numpy as np
from mmengine.config import Config
from mmengine.runner import Runner, set_random_seed

from mmdpd.datasets.transforms.base import swap_channels
from mmdpd.formats.files import check_apart
from mmdpd.registry import own_scope
from mmdpd.visualization.pictures import draw_crop, save_picture


def browse(config: Config, out: Path, count: int) -> list[Path]:
    """Saves pictures of training crops with their masks, drawn by the config's own sampler."""
    seed = set_random_seed(config.get("randomness", {}).get("seed"))
    one_by_one = dict(batch_size=1, num_workers=0, persistent_workers=False)
    with own_scope():
        loader = Runner.build_dataloader({**config.train_dataloader, **one_by_one}, seed)
    crops = [(batch["inputs"][0], batch["data_samples"][0]) for batch in islice(loader, count)]
    sources = [Path(sample.img_path) for _, sample in crops]
    check_apart(out, [source for source in sources if source.exists()])
    paths = [out / f"{number:03}_{source.stem}.png" for number, source in enumerate(sources)]
    for path, (planes, sample) in zip(paths, crops, strict=True):
        image = swap_channels(planes.permute(1, 2, 0).numpy().astype(np.uint8))
        save_picture(path, draw_crop(image, sample.gt_sem_seg.data[0].numpy()))
    return paths
