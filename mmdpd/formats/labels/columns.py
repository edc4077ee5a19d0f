"""Which column of a label table is which, from its header or from a layout that the user names."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from mmdpd.formats.labels.annotation import Shape
from mmdpd.formats.labels.layout import is_image_name
from mmdpd.formats.tables import is_number
from mmdpd.formats.text import BadValue

# Each role's spellings, as `column_name` gives them. The likelier ones come first.
_SPELLINGS = {
    "image": "filename imagename imagefile imagepath filepath imgname imgpath image img file path "
    "photo picture imageid imgid frame frameid framenumber frameno frameindex frameidx name",
    "class": "class classname label labelname category categoryname classid categoryid cls classe "
    "clase klasse categorie categoria kategorie type species name",
    "x": "x posx xpos xcoord xcoordinate headx pointx xpx col column",
    "y": "y posy ypos ycoord ycoordinate heady pointy ypx row",
    "cx": "cx xc centerx centrex xcenter xcentre",
    "cy": "cy yc centery centrey ycenter ycentre",
    "left": "xmin minx x1 left xtl bboxx bbleft bboxleft",
    "top": "ymin miny y1 top ytl bboxy bbtop bboxtop",
    "right": "xmax maxx x2 right xbr",
    "bottom": "ymax maxy y2 bottom ybr",
    "w": "bboxwidth bboxw boxwidth bbwidth w width",
    "h": "bboxheight bboxh boxheight bbheight h height",
    "image_w": "imagewidth imgwidth",
    "image_h": "imageheight imgheight",
    **{corner: corner for corner in ("x3", "y3", "x4", "y4")},
}


class Layout(NamedTuple):
    numbers: int
    shape: Callable[..., Shape]


LAYOUTS = {
    "points": Layout(2, Shape),
    "xyxy": Layout(4, Shape.from_corners),
    "xywh": Layout(4, Shape.from_corner),
    "cxcywh": Layout(4, Shape.centred),
    "corners": Layout(8, Shape.outlined),
}
# The roles that tell a layout, in the order they are tried.
_TELLING = [
    ("corners", ("left", "top", "right", "bottom", "x3", "y3", "x4", "y4")),
    ("xyxy", ("left", "top", "right", "bottom")),
    ("xywh", ("left", "top", "w", "h")),
    ("cxcywh", ("cx", "cy", "w", "h")),
    ("xywh", ("x", "y", "w", "h")),
    ("cxcywh", ("x", "y", "w", "h")),
    ("points", ("cx", "cy")),
    ("points", ("x", "y")),
]
_BOX_LAYOUTS = "xyxy, xywh (from the corner) or cxcywh"


@dataclass(frozen=True)
class Columns:
    """Positions in a row."""

    count: int
    layout: str
    coordinates: list[int]
    image: int | None = None
    class_name: int | None = None
    image_size: tuple[int, int] | None = None
    numbers_frames: bool = False


def column_name(cell: str) -> str:
    """In lower case, and without accents, punctuation or a unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", unicodedata.normalize("NFD", cell.casefold()))


def find_roles(header: list[str]) -> dict[str, int]:
    names = list(map(column_name, header))
    at = {
        role: names.index(name)
        for role, spellings in _SPELLINGS.items()
        for name in reversed(spellings.split())
        if name in names
    }
    if at.get("class") == at.get("image"):
        at.pop("class", None)
    return at


def names_coordinates(cells: list[str]) -> bool:
    roles = find_roles(cells).keys()
    return any(roles >= set(telling) for _, telling in _TELLING)


def from_header(header: list[str], first_row: list[str], layout: str | None) -> Columns:
    """The columns that a header with coordinates names."""
    names, at = list(map(column_name, header)), find_roles(header)
    found = [(told, roles) for told, roles in _TELLING if at.keys() >= set(roles)]
    if layout is None and found[0][1] == ("x", "y", "w", "h"):
        raise BadValue(
            "x and y may be a box's corner or its centre. Add --format xywh for the corner, cxcywh "
            "for the centre, or points if the sizes are not the heads'."
        )
    if not (fitting := [pair for pair in found if layout in (None, pair[0])]):
        raise BadValue(f"its header says {found[0][0]}, not {layout}. Leave --format out.")
    told, roles = fitting[0]
    if twice := [header[at[role]] for role in roles if names.count(names[at[role]]) > 1]:
        raise BadValue(f"two columns are called {twice[0]!r}. Rename one.")
    # Beside two corners, a width and height may be the image's or the box's, so they are ignored.
    size = (at["image_w"], at["image_h"]) if at.keys() >= {"image_w", "image_h"} else None
    image = at.get("image", next((n for n, c in enumerate(first_row) if is_image_name(c)), None))
    columns = Columns(len(header), told, [at[role] for role in roles], image, at.get("class"), size)
    if "class" not in at and _is_dotdotgoose(columns, first_row):
        return replace(columns, class_name=2)
    return replace(columns, numbers_frames="image" in at and names[at["image"]].startswith("frame"))


def _is_dotdotgoose(columns: Columns, row: list[str]) -> bool:
    """It writes `survey, image, class, x, y` in its user's language."""
    is_laid_out = (columns.count, columns.image, columns.coordinates) == (5, 1, [3, 4])
    return is_laid_out and len(row) == 5 and not is_number(row[2])


def of_makesense(cells: list[str]) -> Columns | None:
    """makesense.ai writes a class, a point or a box, the image, and the image's size."""
    if len(cells) not in (6, 8) or is_number(cells[-3]):
        return None
    if not all(map(is_number, cells[1:-3] + cells[-2:])):
        return None
    image = len(cells) - 3
    layout = "points" if len(cells) == 6 else "xywh"
    return Columns(len(cells), layout, list(range(1, image)), image, 0, (image + 1, image + 2))


def from_first_row(cells: list[str], layout: str | None) -> Columns:
    """The columns of a table with no header: an image if any, coordinates, and a class if any."""
    if columns := of_makesense(cells):
        if layout and LAYOUTS[layout].numbers != len(columns.coordinates):
            raise BadValue(f"its rows are {columns.layout}, not {layout}. Leave --format out.")
        return replace(columns, layout=layout or columns.layout)
    has_image = not is_number(cells[0])
    count = len(list(takewhile(is_number, cells[has_image:])))
    rest = cells[has_image + count :]
    class_name = has_image + count if rest else None
    if layout is None and count == 8 and any(rest[:1]):  # DOTA's rotated boxes.
        layout = "corners"
    elif layout is None and any(map(is_number, rest)):
        raise BadValue(
            f"{rest[0]!r:.40} stands among the numbers. Correct it, or add a header that names "
            "every column, the coordinates as x and y or as xmin, ymin, xmax and ymax."
        )
    needed = LAYOUTS[layout or "points"].numbers
    if count < needed:
        raise BadValue(f"expected {needed} numbers among {cells!r:.80}. Correct the line.")
    if layout is None and count != 2:
        raise BadValue(
            f"{count} numbers a row can be read in several ways. Add a header that names every "
            f"column, the coordinates as x and y or as xmin, ymin, xmax and ymax. {_or_name(count)}"
        )
    coordinates = list(range(has_image, has_image + needed))
    return Columns(
        len(cells), layout or "points", coordinates, 0 if has_image else None, class_name
    )


def unknown_header(cells: list[str]) -> str:
    return (
        f"no coordinates among the columns {', '.join(cells)!r:.80}. Call them x and y, or xmin, "
        f"ymin, xmax and ymax. {_or_name(len(cells))}"
    )


def _or_name(count: int) -> str:
    """The formats that a row of this many numbers can have."""
    offers = [
        (2, "points"),
        (4, _BOX_LAYOUTS),
        (6, "mot (a frame, an id and a box)"),
        (8, "corners (four)"),
    ]
    listed = "; ".join(offer for least, offer in offers if count >= least)
    return f"Or say what a row's numbers start with: --format {listed}." if listed else ""
