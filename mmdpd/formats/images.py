"""Image files as 8-bit RGB arrays."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mmdpd.errors import InputError

# HEIC can't be read, but is listed: to pass over such photos would lose them silently.
IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .mpo .pgm .png .ppm .tif .tiff .webp".split()  # noqa: E501, SIM905
)
MAX_PIXELS = 300_000_000
# Named, because some of Pillow's other readers hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_DEEP_COLOUR = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
# Pillow's own limit would refuse the largest phone photos.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


class ImageHeader(NamedTuple):
    """What is known of an image before it is decoded."""

    stored_wh: tuple[int, int]
    orientation: int  # EXIF's: 1 is upright, and 5 to 8 swap the axes

    @property
    def upright_wh(self) -> tuple[int, int]:
        width, height = self.stored_wh
        return (height, width) if self.orientation in (5, 6, 7, 8) else (width, height)


def read_header(path: Path) -> ImageHeader:
    with _open(path) as image:
        # PngImageFile.getexif would decode the whole image.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        header = ImageHeader(image.size, orientation)
        # Pillow states a TIFF's size as turned already.
        return ImageHeader(header.upright_wh, orientation) if image.format == "TIFF" else header


def read_image(path: Path, upright: bool = True) -> np.ndarray:
    """Decode a whole image to (H, W, 3), turned as its EXIF tag says unless `upright` is off."""
    with _open(path) as image:
        if image.format in ("JPEG", "MPO"):
            _check_jpeg_data(path.read_bytes())
        is_deep_colour = image.mode == "RGB" and ";16" in str(getattr(image, "tile", ""))
        if upright:
            ImageOps.exif_transpose(image, in_place=True)
        pixels = _to_rgb(image)
        if is_deep_colour and pixels.max() < 128:  # Pillow keeps only the high byte of 16.
            turn = 0 if upright else cv2.IMREAD_IGNORE_ORIENTATION
            deep = cv2.imdecode(np.fromfile(path, np.uint8), _DEEP_COLOUR | turn)
            pixels = pixels if deep is None else _to_8_bits(deep[..., ::-1])
        return pixels


def as_rgb(image: str | Path | np.ndarray | Image.Image) -> np.ndarray:
    """An upright (H, W, 3) array from a path, a PIL image, or a grey, RGB or RGBA array."""
    if isinstance(image, Image.Image):
        with _naming_faults(getattr(image, "filename", None) or "The PIL image"):
            return _to_rgb(ImageOps.exif_transpose(image))
    if isinstance(image, str | os.PathLike):
        return read_image(Path(image))
    if not isinstance(image, np.ndarray):
        raise InputError(f"A {type(image).__name__} is no image: pass a path, an array or PIL's.")
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if not image.size or not (image.ndim == 2 or image.shape[2:] in ((3,), (4,))):
        raise InputError(f"An array of shape {image.shape} is no image: pass (H, W, 3) in RGB.")
    check_pixel_limit("The array", image.shape[1], image.shape[0])
    if image.shape[2:] == (4,):  # Alpha fills its range even where the colours don't.
        image = np.dstack([_to_8_bits(image[..., :3]), _to_8_bits(image[..., 3])])
    image = _to_8_bits(image)
    return image if image.shape[2:] == (3,) else _to_rgb(Image.fromarray(image))


def check_pixel_limit(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large(name)


def _too_large(name: object) -> InputError:
    return InputError(f"{name}: over the limit of {MAX_PIXELS // 10**6} megapixels. Cut it up.")


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    # Given a name and not a file, Pillow maps a raw TIFF into memory, and scrambles a rotated one.
    with _naming_faults(path), path.open("rb") as file:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file, formats=_FORMATS)
        check_pixel_limit(path, *image.size)
        yield image


@contextmanager
def _naming_faults(path: object) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path}: damaged, or not in a format that can be read. Save it as JPEG or PNG."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"cut off or damaged ({error})"
        raise InputError(f"{path}: {cause}.") from error


def _check_jpeg_data(data: bytes) -> None:
    """Raise if libjpeg had to make pixels up, which Pillow doesn't report."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        # Many cameras leave a few bytes of padding, and some oddities concern only simplejpeg.
        if re.search(r"Premature end|Corrupt JPEG data: (?!\d extraneous)", str(error)):
            raise


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _to_8_bits(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    pixels = np.nan_to_num(pixels, posinf=0).clip(0)
    if pixels.dtype.kind in "fb" and pixels.max() <= 2:  # Resampling overshoots 1 a little.
        return np.rint(pixels.clip(max=1) * 255.0).astype(np.uint8)
    # 10- and 12-bit sensors fill only the low bits of their 16.
    spare_bits = max(0, int(pixels.max()).bit_length() - 8)
    return (pixels // 2**spare_bits).astype(np.uint8)
