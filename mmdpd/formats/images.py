"""Image files as 8-bit RGB arrays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mmdpd.errors import InputError
from mmdpd.formats.depth import to_8_bits
from mmdpd.formats.files import list_folder, replacing
from mmdpd.formats.jpeg import load_whole
from mmdpd.process import MAX_PIXELS

# Pillow knows these, but has no decoder for them, or hands them to an outside program.
_NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "WMF"}
_FORMAT_OF = {
    suffix: name
    for suffix, name in Image.registered_extensions().items()
    if name in Image.OPEN and name not in _NOT_DECODED
}
# A file's content says what it is. One of these says that a file which won't open is damaged.
IMAGE_SUFFIXES = frozenset([*_FORMAT_OF, ".mpo", ".heic", ".heif", ".hif"])
# Files with these aren't looked into where labels must play no part.
LABEL_SUFFIXES = frozenset([".csv", ".json", ".mat", ".npy", ".tsv", ".txt", ".xml"])


class ImageHeader(NamedTuple):
    """What is known of an image before it is decoded."""

    stored_wh: tuple[int, int]
    orientation: int  # EXIF's: 1 is upright, and 5 to 8 swap the axes

    @property
    def upright_wh(self) -> tuple[int, int]:
        width, height = self.stored_wh
        return (height, width) if self.orientation in (5, 6, 7, 8) else (width, height)


class ImageKind(NamedTuple):
    format: str  # Pillow's name for it.
    has_more: bool  # Whether pages or frames follow the first.


def image_kind(path: Path) -> ImageKind | None:
    """What a file's content is, or None if it doesn't open as an image."""
    try:
        with _open(path) as image:
            return ImageKind(str(image.format), getattr(image, "is_animated", False))
    except _TooLarge:
        return ImageKind("", False)
    except InputError:
        return None


def find_images(folder: Path) -> list[Path]:
    """The images below a folder, damaged ones too, in natural order. No label file is opened."""
    return [
        path
        for path in list_folder(folder).files
        if (suffix := path.suffix.lower()) in IMAGE_SUFFIXES
        or (suffix not in LABEL_SUFFIXES and image_kind(path))
    ]


def read_header(path: Path) -> ImageHeader:
    with _open(path) as image:
        # PngImageFile.getexif would decode the whole image.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        header = ImageHeader(image.size, orientation)
        # Pillow states a TIFF's size as turned already.
        return ImageHeader(header.upright_wh, orientation) if image.format == "TIFF" else header


def read_time(path: Path) -> datetime | None:
    """When a photo was taken, by its camera's clock, if its EXIF says."""
    with _open(path) as image:
        details = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif)
    with suppress(KeyError, TypeError, ValueError):
        return datetime.strptime(details[ExifTags.Base.DateTimeOriginal], "%Y:%m:%d %H:%M:%S")
    return None


def read_image(path: Path, upright: bool = True) -> np.ndarray:
    """Decode a whole image to (H, W, 3), turned as its EXIF tag says unless `upright` is off."""
    with _open(path) as image:
        if image.format in ("JPEG", "MPO"):
            image = load_whole(path.read_bytes())
        elif _may_be_deep_colour(image):
            image = _load_deep_colour(path, image)
        if upright:
            ImageOps.exif_transpose(image, in_place=True)
        return _to_rgb(image)


def write_image(path: Path, pixels: np.ndarray, quality: int = 95) -> None:
    """Save RGB pixels in the format that the suffix names."""
    # By way of memory: Pillow doesn't notice that a full disk took only part of a JPEG.
    options = dict(quality=quality, subsampling=0, compress_level=1)
    Image.fromarray(pixels).save(data := BytesIO(), _FORMAT_OF[path.suffix.lower()], **options)
    with replacing(path) as scratch:
        scratch.write_bytes(data.getbuffer())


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
    image = to_8_bits(image)
    return image if image.shape[2:] == (3,) else _to_rgb(Image.fromarray(image))


def check_pixel_limit(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _TooLarge(name, MAX_PIXELS)


class _TooLarge(InputError):
    def __str__(self) -> str:
        name, limit = self.args
        remedy = "Cut it up" if limit >= MAX_PIXELS else "Raise PIL.Image.MAX_IMAGE_PIXELS"
        return f"{name}: over the limit of {min(limit, MAX_PIXELS) / 1e6:.3g} megapixels. {remedy}."


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    if path.exists() and not path.is_file():  # A pipe would wait for ever.
        raise InputError(f"{path}: is not a file.")
    # Given a name and not a file, Pillow maps a raw TIFF into memory, and scrambles a rotated one.
    with _naming_faults(path), path.open("rb") as file:
        image = _identify(file, path.suffix.lower())
        check_pixel_limit(path, *image.size)
        if getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & 1:
            raise InputError(f"{path}: only its thumbnail can be read. Save it as JPEG or PNG.")
        yield image


def _identify(file: IO[bytes], suffix: str) -> Image.Image:
    # Formats with no signature, such as TGA, would take other files for their own.
    formats = [name for end, name in _FORMAT_OF.items() if Image.OPEN[name][1] or end == suffix]
    try:
        return Image.open(file, formats=list(dict.fromkeys(formats)))
    except UnidentifiedImageError:
        file.seek(0)
        if not pillow_heif.is_supported(file.read(16)):
            raise
        file.seek(0)
        return pillow_heif.HeifImageFile(file)  # Not registered, which would change Pillow for all.


@contextmanager
def _naming_faults(path: object) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _TooLarge(path, 2 * (Image.MAX_IMAGE_PIXELS or 0)) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path}: damaged, or not in a format that can be read. Save it as JPEG or PNG."
        ) from error
    except InputError, MemoryError:
        raise
    except Exception as error:  # Each decoder has its own ways to fail.
        cause = getattr(error, "strerror", None) or f"cut off or damaged ({str(error).strip()})"
        raise InputError(f"{path}: {cause}.") from error


def _may_be_deep_colour(image: Any) -> bool:
    """Whether Pillow might keep only each colour's high byte, which 12 bits barely reach."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    match image.format:
        case "PNG":
            return ";16" in image.tile[0].args
        case "TIFF":
            return max(image.tag_v2[ExifTags.Base.BitsPerSample]) > 8
        case "PPM":
            return image.tile[0].codec_name != "raw"
    return image.format == "JPEG2000"


def _load_deep_colour(path: Path, image: Image.Image) -> Image.Image:
    deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if deep is None or deep.dtype == np.uint8 or deep.ndim != 3:
        return image
    loaded = Image.fromarray(to_8_bits(deep[..., [2, 1, 0, 3][: deep.shape[2]]]))
    if image.format != "TIFF":  # Which OpenCV has turned already.
        loaded.info["exif"] = image.getexif().tobytes()
    return loaded


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(to_8_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
