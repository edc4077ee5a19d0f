"""Whether a JPEG is one whole picture. libjpeg invents the pixels that it has no data for."""

import re
from io import BytesIO
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

# Any marker but a restart ends a scan. Those of tables and of a scan lead to another one.
_END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_ANOTHER_SCAN = (b"\xff\xc4", b"\xff\xda", b"\xff\xdb", b"\xff\xdd")
_RESTART = re.compile(rb"\xff([\xd0-\xd7])")
_NEXT_PICTURE = re.compile(rb"\xff\xd9[\0\xff]*\xd8\xff")
_LARGEST_FRAME = 2**25  # Bytes.
_READ_AHEAD = 16  # Bytes that libjpeg may ask for beyond those that it needs.
_BLANK_SECTOR = re.compile(rb"[^\0]\0{512,}+[^\xff]")  # Zeros before a marker are padding.
_STANDARD_TABLE = bytes.fromhex("01 02 03 00 04 11 05 12 21 31 41 06")


def may_be_motion_jpeg(path: Path) -> bool:
    """Whether a picture follows the first directly. A phone's extras do too, but it writes EXIF."""
    with path.open("rb") as file:
        return "exif" not in JpegImageFile(file).info and bool(
            _NEXT_PICTURE.search(file.read(_LARGEST_FRAME))
        )


def load_whole(data: bytes) -> Image.Image:
    """Decode a JPEG, or raise OSError if part of its picture is missing. Padding does no harm."""
    image = JpegImageFile(file := BytesIO(data))
    start = file.tell()  # Pillow has read up to the first scan's data.
    end = _END_OF_SCAN.search(data, start)
    if image.info.get("progressive") or (end and end[0] in _ANOTHER_SCAN):
        image.load()
        return image
    header = data[:start]
    # A download that broke off may have zeros in place of the rest.
    scan = data[start : end.start()].rstrip(b"\xff") if end else data[start:].rstrip(b"\0")
    if any(marker[0] % 8 != n % 8 for n, marker in enumerate(_RESTART.findall(scan))):
        raise OSError("a stretch of its data is missing")
    has_blank = bytes(512) in scan and _BLANK_SECTOR.search(scan)  # The first is far quicker.
    if has_blank and not _are_zeros_flat(header, scan):
        raise OSError("a stretch of its data is blank")
    # With no end marker, data that runs out early is an error and not a grey area.
    return _load(header + scan + bytes(_READ_AHEAD))


def _load(data: bytes) -> Image.Image:
    image = JpegImageFile(BytesIO(data))
    image.load()
    return image


def _are_zeros_flat(header: bytes, scan: bytes) -> bool:
    """A file's own code table can make a flat area zeros. Its picture then needs its last byte."""
    if _STANDARD_TABLE in header.rpartition(b"\xff\xd9")[2]:  # Not its thumbnail's.
        return False
    try:
        _load(header + scan.rstrip(b"\0")[:-1])
    except OSError:
        return True
    return False
