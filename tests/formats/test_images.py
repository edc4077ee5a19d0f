import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import texture

from mmdpd import InputError
from mmdpd.formats.images import as_rgb, read_header, read_image

RGB = texture((160, 120))
GREY = RGB[..., 0]


def error(image, expected):
    assert (image.shape, image.dtype) == ((120, 160, 3), np.uint8)
    return np.abs(image - expected.reshape(120, 160, -1).astype(int)).mean()


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("a.JPG", Image.fromarray(RGB), RGB),
        ("群衆.webp", Image.fromarray(RGB), RGB),
        ("a.tiff", Image.fromarray(RGB), RGB),
        ("cmyk.jpg", Image.fromarray(RGB).convert("CMYK"), RGB),
        ("alpha.png", Image.fromarray(RGB).convert("RGBA"), RGB),
        ("clear.png", Image.fromarray(np.dstack([RGB, 0 * GREY])), 255 + 0 * RGB),
        ("palette.png", Image.fromarray(GREY).convert("P"), GREY),
        ("grey.jpg", Image.fromarray(GREY), GREY),
        ("16.png", Image.fromarray(GREY.astype(np.uint16) * 257), GREY),
        ("12.tif", Image.fromarray(GREY.astype(np.uint16) * 16), GREY),
        ("float.tif", Image.fromarray(GREY / np.float32(255)), GREY),
    ],
)
def test_every_kind_of_file_gives_its_rgb(tmp_path, name, image, expected):
    image.save(tmp_path / name, quality=95) if "tif" not in name else image.save(tmp_path / name)
    assert error(read_image(tmp_path / name), expected) < 5


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_undone(tmp_path, suffix, orientation, turns):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(RGB, turns)).save(path, exif=exif)
    assert error(read_image(path), RGB) < 8
    assert error(as_rgb(Image.open(path)), RGB) < 8
    assert read_header(path).upright_wh == (160, 120)


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK"])
def test_a_rotated_uncompressed_tiff_is_not_scrambled(tmp_path, mode):
    Image.fromarray(np.rot90(GREY)).convert(mode).save(tmp_path / "a.tif", tiffinfo={0x0112: 6})
    assert error(read_image(tmp_path / "a.tif"), GREY) == 0


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("gain", [4, 16, 257])
def test_colour_of_10_12_or_16_bits_keeps_its_brightness(tmp_path, suffix, gain):
    cv2.imwrite(str(path := tmp_path / f"a.{suffix}"), RGB[..., ::-1].astype(np.uint16) * gain)
    assert error(read_image(path), RGB) == 0


@pytest.mark.parametrize(
    "array",
    [np.where(GREY == 255, 1.01, GREY / 255), GREY, GREY[..., None], GREY / 255, GREY.astype(int)],
)
def test_arrays_of_any_usual_type_are_taken(array):
    assert error(as_rgb(array), GREY) == 0


@pytest.mark.parametrize("thing", [None, b"a.jpg", [[0]]])
def test_what_is_no_image_is_refused(thing):
    with pytest.raises(InputError, match="is no image"):
        as_rgb(thing)


def test_an_array_with_its_channels_first_is_refused():
    with pytest.raises(InputError, match=r"\(H, W, 3\)"):
        as_rgb(RGB.transpose(2, 0, 1))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6, 0.97])
def test_a_cut_off_file_is_refused_by_name(tmp_path, suffix, share):
    Image.fromarray(RGB).save(path := tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_image(path)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_file_with_a_hole_in_it_is_refused(tmp_path, suffix):
    Image.fromarray(RGB).save(path := tmp_path / f"a.{suffix}")
    data = path.read_bytes()
    path.write_bytes(data[:2000] + bytes(1000) + data[3000:])
    with pytest.raises(InputError, match="damaged"):
        read_image(path)


@pytest.mark.parametrize("side", [18_000, 100_000])
def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "huge.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match=r"huge\.png: over the limit of 300 megapixels"):
        read_image(path)
