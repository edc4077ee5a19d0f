"""A camera's zones and lines, and where its people stood, drawn on its view."""

import cv2
import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from mmdpd.formats.camera import Camera, inward
from mmdpd.visualization.pictures import MAGENTA, TEAL, YELLOW, Colour

Tag = tuple[str, np.ndarray, Colour]  # Text, its centre and its colour.
_LONG_SIDE = 1280
_SHADE = (0, 0, 0)


def draw_camera(image: np.ndarray, camera: Camera, with_names: bool = True) -> np.ndarray:
    """Zones in teal, lines in yellow with an arrow for "in", and areas to ignore darkened."""
    picture = Image.fromarray(_resized(image))
    camera, pen = camera.scaled_to(picture.size), ImageDraw.Draw(picture, "RGBA")

    def stroke(points: np.ndarray, colour: Colour) -> None:
        for fill, width in ((_SHADE, 9), (colour, 5)):
            pen.line(points.ravel().tolist(), fill, width, "curve")

    areas = [(polygon, (*_SHADE, 170), MAGENTA) for polygon in camera.ignore]
    areas += [(zone.polygon, (*TEAL, 36), TEAL) for zone in camera.zones.values()]
    for polygon, fill, colour in areas:
        pen.polygon(polygon.ravel().tolist(), fill)
        stroke(np.vstack([polygon, polygon[:2]]), colour)
    for ends in camera.lines.values():
        forward = inward(ends)
        tip, sideways = ends.mean(0) + 90 * forward, forward[::-1] * (1, -1)
        stroke(ends, YELLOW)
        stroke(np.array([ends.mean(0), tip]), YELLOW)
        stroke(tip + np.array([sideways - forward, (0, 0), -sideways - forward]) * 20, YELLOW)

    font = ImageFont.truetype(findfont("DejaVu Sans"), 24)
    for text, centre, colour in name_tags(camera) if with_names else []:
        half = np.array([pen.textlength(text, font) / 2 + 10, 19])
        centre = centre.clip(half, picture.size - half)
        pen.rounded_rectangle([*(centre - half), *(centre + half)], 8, (*_SHADE, 215))
        pen.text(tuple(centre), text, colour, font, anchor="mm")
    return np.asarray(picture)


def name_tags(camera: Camera) -> list[Tag]:
    """Where each shape's name goes."""
    reach = 0.11 * max(camera.size_wh)

    def middle(polygon: np.ndarray) -> np.ndarray:
        return polygon.clip(0, camera.size_wh).mean(0)

    tags = [("ignored", middle(polygon), MAGENTA) for polygon in camera.ignore]
    tags += [(name, middle(zone.polygon), TEAL) for name, zone in camera.zones.items()]
    for name, ends in camera.lines.items():
        tags.append((name, 0.85 * ends[0] + 0.15 * ends[1], YELLOW))
        tags.append(("in", ends.mean(0) + reach * inward(ends), YELLOW))
    return tags


def _resized(image: np.ndarray) -> np.ndarray:
    zoom = _LONG_SIDE / max(image.shape[:2])
    smoothing = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=smoothing)


def draw_heat(image: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """A grid of the time that heads spent in each cell, from purple to yellow, on the view."""
    canvas = _resized(image)
    smooth = cv2.GaussianBlur(seconds.astype(np.float32), (0, 0), max(seconds.shape) / 100)
    # The square root keeps the paths visible beside a spot where someone stood all day.
    heat = np.sqrt(cv2.resize(smooth / (smooth.max() or 1), canvas.shape[1::-1]).clip(0, 1))
    colours = cv2.applyColorMap(np.rint(255 * heat).astype(np.uint8), cv2.COLORMAP_PLASMA)
    grey = 60 + 0.7 * cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY)[..., None]
    cover = (3 * heat[..., None]).clip(max=0.8)
    return np.rint(grey * (1 - cover) + colours[..., ::-1] * cover).astype(np.uint8)
