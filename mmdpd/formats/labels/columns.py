"""Which column of a label table is which, from its header or from a layout that the user names."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from mmdpd.formats.labels.annotation import Shape
from mmdpd.formats.tables import is_number

# Each role's spellings, in lower case and without punctuation. The likelier ones come first.
_SPELLINGS = {
    "image": "filename imagename imagefile imagepath filepath imgname imgpath image img file path "
    "photo picture imageid imgid frame name",
    "class": "class classname label labelname category classid categoryid",
    "x": "x posx xpos xcoord xcoordinate headx pointx xpx col column",
    "y": "y posy ypos ycoord ycoordinate heady pointy ypx row",
    "cx": "cx xc centerx centrex xcenter xcentre",
    "cy": "cy yc centery centrey ycenter ycentre",
    "left": "xmin minx x1 left xtl bboxx",
    "top": "ymin miny y1 top ytl bboxy",
    "right": "xmax maxx x2 right xbr",
    "bottom": "ymax maxy y2 bottom ybr",
    "w": "bboxwidth bboxw boxwidth w width",
    "h": "bboxheight bboxh boxheight h height",
    "image_w": "imagewidth imgwidth",
    "image_h": "imageheight imgheight",
}
LAYOUTS: dict[str, Callable[..., Shape]] = {
    "points": Shape,
    "xyxy": Shape.from_corners,
    "xywh": Shape.from_corner,
    "cxcywh": Shape.centred,
}
# The roles that tell a layout, in the order they are tried.
_TELLING = [
    ("xyxy", ("left", "top", "right", "bottom")),
    ("xywh", ("left", "top", "w", "h")),
    ("cxcywh", ("cx", "cy", "w", "h")),
    ("points", ("cx", "cy")),
    ("points", ("x", "y")),
]
_NAME_A_LAYOUT = "name the layout: --format points, xyxy, xywh (from the corner) or cxcywh."


@dataclass(frozen=True)
class Columns:
    """Positions in a row."""

    count: int
    layout: str
    coordinates: list[int]
    image: int | None = None
    class_name: int | None = None
    image_size: tuple[int, int] | None = None


def from_header(cells: list[str], layout: str | None) -> Columns | None:
    """The columns that a row names, or None if it names no coordinates."""
    names = [re.sub(r"[(\[].*|[\W_]", "", cell.casefold()) for cell in cells]
    at = {
        role: names.index(name)
        for role, spellings in _SPELLINGS.items()
        for name in reversed(spellings.split())
        if name in names
    }
    found = [(told, roles) for told, roles in _TELLING if at.keys() >= set(roles)]
    if not found:
        return None
    told, roles = found[0]
    if roles == ("x", "y") and at.keys() >= {"w", "h"} and layout != "points":
        if layout not in ("xywh", "cxcywh"):
            raise ValueError(
                "x and y may be a box's corner or its centre. Call the columns left and top, or "
                f"cx and cy, or {_NAME_A_LAYOUT}"
            )
        told, roles = layout, ("x", "y", "w", "h")
    if twice := [cells[at[role]] for role in roles if names.count(names[at[role]]) > 1]:
        raise ValueError(f"two columns are called {twice[0]!r}. Rename one.")
    # Beside two corners, a width and height may be the image's or the box's, so they are ignored.
    size = (at["image_w"], at["image_h"]) if at.keys() >= {"image_w", "image_h"} else None
    coordinates = [at[role] for role in roles]
    return Columns(len(cells), told, coordinates, at.get("image"), at.get("class"), size)


def from_first_row(cells: list[str], layout: str | None) -> Columns:
    """The columns of a table with no header: an image if any, coordinates, and a class if any."""
    has_image = not is_number(cells[0])
    has_class = not is_number(cells[-1])
    count = len(cells) - has_image - has_class
    needed = 2 if layout in (None, "points") else 4
    if count < needed:
        raise ValueError(f"expected {needed} numbers among {cells!r:.80}. Correct the line.")
    if layout is None and count != 2:
        raise ValueError(
            f"{count} numbers a row can be read in several ways. Add a header such as `x,y` or "
            f"`xmin,ymin,xmax,ymax`, or {_NAME_A_LAYOUT}"
        )
    return Columns(
        len(cells),
        layout or "points",
        list(range(has_image, has_image + needed)),
        0 if has_image else None,
        len(cells) - 1 if has_class else None,
    )


def unknown_header(cells: list[str]) -> str:
    return (
        f"no coordinates among the columns {', '.join(cells)!r:.80}. Call them x and y, or xmin, "
        f"ymin, xmax and ymax, or {_NAME_A_LAYOUT}"
    )
