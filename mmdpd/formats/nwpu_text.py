"""NWPU-Crowd's text formats, a line an image.

Predictions are `id N x y x y ...`, and ground truth is `id N (x y small large level)...`.
"""

import logging
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmdpd.formats.tables import Table
from mmdpd.formats.text import BadValue, FileError, canonical_id, decode, read_bytes
from mmdpd.heads import Heads

logger = logging.getLogger(__name__)

_RECORDS = {2: "x y", 5: "x y small large level"}


class _Line(NamedTuple):
    number: int
    stated: int
    values: np.ndarray


def read_predictions(path: Path) -> dict[str, Heads]:
    """Points by image id. Ids that are numbers lose their leading zeros."""
    return {image: _heads(path, line, 2) for image, line in _read_lines(path).items()}


def read_ground_truth(path: Path) -> dict[str, Heads]:
    """Heads by image id, with radii and levels unless the file holds points alone.

    The published radii of ShanghaiTech A overstate N by one on two lines. So a line of over 100
    heads with radii may be one whole record short, with a warning, unless it is the last line,
    which is where a file is cut off.
    """
    lines = _read_lines(path)
    *earlier, _ = lines.items()
    first = next((line for line in lines.values() if line.stated), _Line(0, 0, np.empty(0)))
    width = 5 if len(first.values) > 3 * first.stated else 2
    for image, line in earlier:
        if width == 5 and line.stated > 100 and len(line.values) == 5 * (line.stated - 1):
            lines[image] = line._replace(stated=line.stated - 1)
            message = "%s, line %d: announces %d heads and lists %d. Using those."
            logger.warning(message, path, line.number, line.stated, line.stated - 1)
    return {image: _heads(path, line, width) for image, line in lines.items()}


def format_line(image_id: str, heads: Heads) -> str:
    """An image's line of a submission, without the line end."""
    if re.search(r'[\s,;|"]', image_id):
        image_id = '"' + image_id.replace('"', '""') + '"'
    coordinates = np.rint(heads.points).astype(int).ravel().tolist()
    return " ".join(map(str, [image_id, len(heads), *coordinates]))


def _read_lines(path: Path) -> dict[str, _Line]:
    text = decode(path, read_bytes(Path(path)))
    if text.startswith('{"'):  # An image's id may start with a brace alone.
        raise FileError(path, None, "is JSON. `mmdpd predict --nwpu` writes the text to score.")
    table = Table(path, text)
    lines: dict[str, _Line] = {}
    for number, (name, *cells) in table.data_rows():
        try:
            values = np.array(table.numbers(cells))
        except BadValue as error:
            raise FileError(path, number, str(error)) from error
        if not name or not len(values) or values[0] < 0 or values[0] % 1:
            raise FileError(path, number, "a line starts with an id and a whole count. Correct it.")
        if (image := canonical_id(name)) in lines:
            message = f"image {name} is on line {lines[image].number} too. Keep one of the two."
            raise FileError(path, number, message)
        lines[image] = _Line(number, int(values[0]), values[1:])
    if not lines:
        raise FileError(path, None, "no images in it. Write a line an image: `id N x y x y ...`.")
    return lines


def _heads(path: Path, line: _Line, width: int) -> Heads:
    if len(line.values) != line.stated * width:
        raise FileError(
            path,
            line.number,
            f"N is {line.stated}, which takes {line.stated * width} numbers as "
            f"`{_RECORDS[width]}`, but {len(line.values)} follow. Check that the file is whole, "
            "and that predictions and ground truth haven't changed places.",
        )
    records = line.values.reshape(-1, width)
    if width == 2:
        return Heads(records)
    return Heads(records[:, :2], radii=records[:, 2:4], levels=records[:, 4])
