"""YOLO text: a file an image, and for a head its class and a box, outline or pose, in fractions."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mmdpd.formats.labels.annotation import Annotation, Frame, Shape
from mmdpd.formats.labels.classes import read_class_list
from mmdpd.formats.labels.keypoints import head_of_pose
from mmdpd.formats.labels.source import Source
from mmdpd.formats.tables import is_number
from mmdpd.formats.text import BadValue, FileError, read_bytes

_MAX_FRACTION = 1.5  # A box may overhang the image, but a larger number is in pixels.
_MAX_VISIBILITY = 2


def recognise(source: Source) -> bool:
    cells = source.table.first_data_row()
    return all(map(is_number, cells)) and _is_row(source.table.numbers(cells))


def read(source: Source) -> list[Annotation]:
    folder = source.path.absolute().parent
    if folder not in source.folder_settings:
        source.folder_settings[folder] = _settings(folder)
    settings = source.folder_settings[folder]
    rows = []
    for line, cells in source.table.data_rows():
        with source.entry(line):
            if not _is_row(numbers := source.table.numbers(cells)):
                raise BadValue("expected a class number, then fractions of the image. Correct it.")
            rows.append((line, int(numbers[0]), numbers[1:]))
    step = _numbers_a_keypoint([values for *_, values in rows], settings)
    names = settings.get("names", {})
    names = dict(enumerate(names)) if isinstance(names, list) else names
    annotation = Annotation(source.path, frame=Frame.FRACTIONS)
    for line, class_id, values in rows:
        with source.entry(line):
            name = names.get(class_id, class_id)
            if step and len(values) > 5:
                shape = _pose(values, step, _keypoint_names(settings, class_id, name), name)
            else:
                shape = _box_or_outline(values)
            if shape:
                annotation.add(shape, name, line)
            else:
                source.leave_out("the pose has no head point", line)
    return [annotation]


def _is_row(numbers: list[float]) -> bool:
    if len(numbers) < 5 or not numbers[0].is_integer() or max(numbers[1:5]) > _MAX_FRACTION:
        return False
    # A box's fifth number is a confidence, an angle or a track's id.
    return len(numbers) == 6 or max(numbers[1:]) <= _MAX_VISIBILITY


def _box_or_outline(values: list[float]) -> Shape:
    if len(values) in (4, 5):
        return Shape.centred(*values[:4])
    if len(values) % 2 or max(values) > _MAX_FRACTION:
        raise BadValue(
            "neither a box, an outline nor a pose. Correct the line, or state `kpt_shape` in "
            "data.yaml."
        )
    return Shape.outlined(*values)


def _pose(values: list[float], step: int, names: list[str], class_name: object) -> Shape | None:
    # A number that is left over is a confidence.
    keypoints = [values[at : at + step] for at in range(4, len(values) - step + 1, step)]
    points = [Shape(x, y) if (x or y) and all(seen) else None for x, y, *seen in keypoints]
    return head_of_pose(points, names, class_name, Shape.centred(*values[:4]))


def _keypoint_names(settings: dict[str, Any], class_id: int, class_name: object) -> list[str]:
    names = settings.get("kpt_names") or []
    return names if isinstance(names, list) else names.get(class_id, names.get(class_name, []))


def _numbers_a_keypoint(rows: list[list[float]], settings: dict[str, Any]) -> int | None:
    """2 or 3 if the rows are poses, and None if they are boxes or outlines."""
    if "kpt_shape" in settings:
        count, step = map(int, settings["kpt_shape"])
        if any(len(row) > 5 and len(row) - 4 - count * step not in (0, 1) for row in rows):
            raise BadValue(f"its rows don't fit the `kpt_shape` of {count}×{step}. Correct that.")
        return step
    rows = [row for row in rows if len(row) > 5]
    if len({len(row) for row in rows}) != 1:
        return None
    boxes, rest = np.hsplit(np.array(rows), [4])
    if rest.shape[1] % 3 == 0:
        flags, is_odd = rest[:, 2::3], rest.shape[1] % 2 == 1  # An outline's numbers are even.
        are_whole = np.isin(flags, (0, 1, _MAX_VISIBILITY)).all()
        if are_whole and (is_odd or _MAX_VISIBILITY in flags):
            return 3
        if (are_whole or is_odd) and _are_poses(boxes, rest.reshape(len(rows), -1, 3)[..., :2]):
            return 3
    if rest.shape[1] % 2 == 0 and _are_poses(boxes, rest.reshape(len(rows), -1, 2)):
        return 2
    return None


def _are_poses(boxes: np.ndarray, points: np.ndarray) -> bool:
    """Whether the (N, K, 2) points lie in their (N, 4) boxes, and a box's size is no vertex.

    Read as an outline, a box's width and height would be the second vertex, which lies near the
    others. A real width and height lie anywhere.
    """
    centres, sizes = boxes[:, None, :2], boxes[:, None, 2:]
    points = np.where(points.any(2, keepdims=True), points, centres)  # 0, 0 is no keypoint.
    spread = np.abs(points - centres)
    gap = np.abs(sizes - centres)
    is_stray = (gap > sizes).any(2) | (gap.max(2) > 4 * spread.max((1, 2))[:, None])
    is_inside = (spread <= sizes).all(2)
    return bool(is_inside.mean() >= 0.9 and (is_stray[:, 0] & is_inside.all(1)).any())


def _settings(folder: Path) -> dict[str, Any]:
    """The nearest data.yaml and list of class names, up to two folders above the labels."""
    settings: dict[str, Any] = {}
    for parent in (folder.parent.parent, folder.parent, folder):
        for path in sorted([*parent.glob("*.yaml"), *parent.glob("*.yml")], reverse=True):
            try:
                stated = yaml.safe_load(read_bytes(path))
            except yaml.YAMLError, FileError:
                continue  # Perhaps another program's. Without names, classes go by number.
            if isinstance(stated, dict) and stated.keys() & {"names", "kpt_shape"}:
                settings = {"names": settings.get("names", {}), **stated}
        if names := read_class_list(parent):
            settings["names"] = names
    return settings
