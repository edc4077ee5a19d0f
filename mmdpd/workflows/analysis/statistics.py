"""A dataset's size, counts and resolution (DPD, Table 1), from its labels and image headers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmdpd.datasets.base import HeadDataset
from mmdpd.formats.images import read_header


def dataset_statistics(parts: Mapping[str, HeadDataset]) -> dict[str, Any]:
    """Over every image of these splits. The counts are of those that have labels."""
    items = [part.get_data_info(index) for part in parts.values() for index in range(len(part))]
    counts = [len(item["heads"]) for item in items if item["heads"] is not None]
    return dict(
        images=len(items),
        heads=sum(counts) if counts else None,
        heads_per_image=sum(counts) / len(counts) if counts else None,
        mean_size_wh=np.mean([_size_wh(item) for item in items], 0).tolist(),
        splits={name: len(part) for name, part in parts.items()} if len(parts) > 1 else {},
    )


def unlabelled_statistics(images: int, sizes_wh: list[tuple[int, ...]]) -> dict[str, Any]:
    """With the resolution of the images that were looked at."""
    size = np.mean(sizes_wh, 0).tolist()
    return dict(images=images, heads=None, heads_per_image=None, mean_size_wh=size, splits={})


def _size_wh(item: dict[str, Any]) -> tuple[int, ...]:
    if "img" in item:
        return item["img"].shape[1::-1]
    header = read_header(item["img_path"])
    return header.upright_wh if item["upright"] else header.stored_wh
