"""Classification data: a folder for each class, or a list with a line `path label` an image."""

import os
from pathlib import Path

import cv2
import numpy as np
from numpy import random

from mmdpd.errors import InputError
from mmdpd.formats.images import find_images, read_image


def list_images(path: Path) -> list[tuple[Path, str]]:
    """Each image with its class. A list's paths start from the list's own folder."""
    if path.is_dir():
        images = find_images(path)
        top = os.path.commonpath([image.parent for image in images] or [path])  # Office-31: images/
        entries = [
            (image, image.relative_to(top).parts[0])
            for image in images
            if image.parent != Path(top)
        ]
    else:
        lines = path.read_text("utf-8-sig", "replace").splitlines()
        rows = [line.strip().rsplit(maxsplit=1) for line in lines if line.strip()]
        if odd := [row for row in rows if len(row) != 2 or not (path.parent / row[0]).is_file()]:
            raise InputError(f"{path}: {' '.join(odd[0])!r} is not an image's path and its label.")
        entries = [(path.parent / name, label) for name, label in rows]
    if len({label for _, label in entries}) < 2:
        raise InputError(f"{path}: has images of fewer than two classes.")
    return entries


class Images:
    """Square crops: random and flipped for training, else the middle. -1 stands for no label."""

    def __init__(self, paths: list[Path], labels: list[int] | None, size: int, train: bool) -> None:
        self.paths, self.labels, self.size, self.train = paths, labels, size, train

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> dict:
        side, spare = self.size + self.size // 7, self.size // 7
        image = cv2.resize(
            read_image(self.paths[index]), (side, side), interpolation=cv2.INTER_AREA
        )
        top, left = random.randint(spare + 1, size=2) if self.train else (spare // 2,) * 2
        crop = image[top : top + self.size, left : left + self.size]
        if self.train and random.random() < 0.5:
            crop = crop[:, ::-1]
        return dict(inputs=np.array(crop), labels=self.labels[index] if self.labels else -1)
