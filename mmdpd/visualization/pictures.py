"""Heads, matches, masks and maps, drawn on RGB images."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from mmdpd.formats.images import write_image
from mmdpd.heads import Heads
from mmdpd.pipeline.neighbours import nearest

Colour = tuple[int, int, int]
# Told apart with red-green colour blindness too.
TEAL, YELLOW, MAGENTA = (0, 240, 200), (255, 214, 0), (255, 45, 150)
_INK = (16, 20, 28)
# Pictures are for looking at: small ones are enlarged for crisp marks, and huge ones shrunk.
_LONG_SIDE_RANGE = (1280, 4096)


def draw_heads(image: np.ndarray, heads: Heads, regions: Sequence[ArrayLike] = ()) -> np.ndarray:
    """A dot on each head, the count, and the outlines of the regions that were counted."""
    canvas, scale = _canvas(image)
    outlines = [np.rint(np.asarray(region) * scale).astype(np.int32) for region in regions]
    cv2.polylines(canvas, outlines, True, YELLOW, 1 + max(canvas.shape) // 640, cv2.LINE_AA)
    return _mark(canvas, scale, [(heads, TEAL, "head" if len(heads) == 1 else "heads")])


def draw_matches(
    image: np.ndarray, predicted: Heads, truth: Heads, matched: np.ndarray
) -> np.ndarray:
    """Hits, misses and false alarms. `matched` is each true head's prediction, or -1."""
    is_hit = np.isin(np.arange(len(predicted)), matched)
    groups = [
        (predicted[is_hit], TEAL, "found"),
        (truth[matched < 0], YELLOW, "missed"),
        (predicted[~is_hit], MAGENTA, "false"),
    ]
    return _mark(*_canvas(image), groups)


def draw_labels(image: np.ndarray, heads: Heads, mask: np.ndarray) -> np.ndarray:
    """Labels, with their boxes, beside the training mask that is drawn from them."""
    canvas, scale = _canvas(image)
    _add_boxes(canvas, scale, heads, TEAL)
    masked = image // 3
    masked[mask] = YELLOW
    return np.hstack([_mark(canvas, scale, [(heads, TEAL, "labelled")]), _canvas(masked)[0]])


def draw_crop(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A training crop, and beside it the same with its blobs (1) and its padding (255) tinted."""
    tinted = image.copy()
    for label, colour in ((1, YELLOW), (255, MAGENTA)):
        tinted[labels == label] = (image[labels == label] + 2 * np.array(colour)) // 3
    return np.hstack([image, tinted])


def draw_places(views: Sequence[tuple[np.ndarray, Heads]]) -> np.ndarray:
    """Images, one below the other, with boxes around what was learned as background."""
    pictures = []
    for image, places in views:
        canvas, scale = _canvas(image)
        _add_boxes(canvas, scale, places, MAGENTA)
        legend = [("learned as background", MAGENTA)]
        pictures.append(_add_legend(canvas, legend, max(canvas.shape) / 46))
    width = max(picture.shape[1] for picture in pictures)
    return np.vstack([np.pad(p, ((0, 0), (0, width - p.shape[1]), (0, 0))) for p in pictures])


def draw_map(values: np.ndarray) -> np.ndarray:
    """A map of values from 0 to 1, on a fixed colour scale from black through red to yellow."""
    return cv2.applyColorMap(cv2.convertScaleAbs(values, alpha=255), cv2.COLORMAP_INFERNO)[
        ..., ::-1
    ]


def picture_name(image_name: str) -> str:
    """A JPEG's name that no image of another name shares."""
    return image_name if image_name.endswith(".jpg") else f"{image_name}.jpg"


def save_picture(path: Path, picture: np.ndarray) -> None:
    write_image(path, picture, quality=92)


def thumbnail(picture: np.ndarray) -> bytes:
    """A JPEG small enough to embed in a page."""
    image = Image.fromarray(picture)
    image.thumbnail((1024, 1024))
    image.save(jpeg := BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def _canvas(image: np.ndarray) -> tuple[np.ndarray, float]:
    height, width = image.shape[:2]
    scale = float(np.clip(max(height, width), *_LONG_SIDE_RANGE)) / max(height, width)
    size_wh = max(1, round(width * scale)), max(1, round(height * scale))
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, size_wh, interpolation=interpolation), scale


def _add_boxes(canvas: np.ndarray, scale: float, heads: Heads, colour: Colour) -> None:
    if heads.sizes is not None:
        corners = np.hstack([heads.points - heads.sizes / 2, heads.points + heads.sizes / 2])
        for box in np.rint(corners[~np.isnan(corners).any(1)] * scale).astype(int).tolist():
            cv2.rectangle(canvas, box[:2], box[2:], colour, 1 + max(canvas.shape) // 2000)


def _mark(
    canvas: np.ndarray, scale: float, groups: Sequence[tuple[Heads, Colour, str]]
) -> np.ndarray:
    """Dots, smaller where they crowd, and a legend with each group's count."""
    points = (np.concatenate([heads.points for heads, _, _ in groups]) + 0.5) * scale - 0.5
    colours = [colour for heads, colour, _ in groups for _ in range(len(heads))]
    unit = max(canvas.shape) / 1280
    if len(points):
        spacing = np.full(len(points), np.inf)
        if len(points) > 3:
            spacing = nearest(points, points, 4)[0][:, 1:].mean(1)
        radii = (0.2 * spacing).clip(1.6 * unit, 5.5 * unit)
        # OpenCV takes fractions of a pixel as 4 extra bits.
        for point, radius, colour in zip((points * 16).astype(int), radii, colours, strict=True):
            for fill, size in ((_INK, 1.3 * radius), (colour, radius)):
                cv2.circle(canvas, point.tolist(), int(16 * size), fill, -1, cv2.LINE_AA, shift=4)
    legend = [(f"{len(heads):,} {name}", colour) for heads, colour, name in groups]
    return _add_legend(canvas, legend, 28 * unit)


def _add_legend(canvas: np.ndarray, entries: list[tuple[str, Colour]], em: float) -> np.ndarray:
    picture = Image.fromarray(canvas)
    pen, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.load_default(em)
    # At the bottom, because the smallest heads are nearly always at the top.
    left, middle = 0.6 * em, picture.height - 1.4 * em
    for text, colour in entries:
        right = left + pen.textlength(text, font) + 2.1 * em
        pen.rounded_rectangle(
            (left, middle - 0.8 * em, right, middle + 0.8 * em), 0.4 * em, (*_INK, 215)
        )
        pen.circle((left + 0.8 * em, middle), 0.26 * em, colour)
        pen.text((left + 1.45 * em, middle), text, "white", font, anchor="lm")
        left = right + 0.3 * em
    return np.asarray(picture)
