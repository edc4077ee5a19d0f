import struct
import subprocess
import sys
import zlib
from io import BytesIO
from itertools import product

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from scenes import texture

from mmdpd import InputError
from mmdpd.formats.images import as_rgb, read_header, read_image
from mmdpd.process import tune_process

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


@pytest.mark.parametrize("hot", [False, True], ids=["clean", "hot pixels"])
@pytest.mark.parametrize("gain", [4, 16, 257])
@pytest.mark.parametrize(
    ("suffix", "channels"),
    [*product(["png", "tif", "jp2", "array"], [1, 3, 4]), ("pgm", 1), ("ppm", 3)],
)
def test_10_12_or_16_bits_keep_their_brightness(tmp_path, suffix, channels, gain, hot):
    expected = GREY[..., None] if channels == 1 else RGB
    deep = np.dstack([expected, 255 + 0 * GREY])[..., :channels].astype(np.uint16) * gain
    if hot:  # A pixel, a cluster and a column.
        deep[5, 5, :3] = deep[50:53, 50:53, :3] = deep[:, 100, :3] = 65535
    image = deep
    if suffix != "array":
        order = [0] if channels == 1 else [2, 1, 0, 3][:channels]
        lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == "jp2" else []
        assert cv2.imwrite(str(image := tmp_path / f"a.{suffix}"), deep[..., order], lossless)
    assert error(as_rgb(image), expected) <= (1.5 if hot else 0)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_deep_colour_is_turned_once(tmp_path, suffix):
    stored, path = np.rot90(RGB)[..., ::-1] * np.uint16(16), tmp_path / f"a.{suffix}"
    data = cv2.imencode(f".{suffix}", stored)[1].tobytes()
    if suffix == "png":
        (exif := Image.Exif())[0x0112] = 6
        chunk = b"eXIf" + exif.tobytes()[6:]
        chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        path.write_bytes(data[:33] + chunk + data[33:])
    else:  # In place of the tag for a planar layout, whose value is the default.
        planar, turned = (struct.pack("<HHII", tag, 3, 1, n) for tag, n in ((284, 1), (274, 6)))
        path.write_bytes(data.replace(planar, turned))
    assert error(read_image(path), RGB) == 0


def test_an_iphones_heic_is_read_upright_and_pillow_is_left_as_it_was(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    photo = pillow_heif.from_pillow(Image.fromarray(np.rot90(RGB)))
    photo.save(path := tmp_path / "IMG.HEIC", quality=90, exif=exif.tobytes())
    assert error(read_image(path), RGB) < 5
    assert read_header(path).upright_wh == (160, 120)
    assert "HEIF" not in Image.OPEN


@pytest.mark.parametrize("suffix", ["jpg", "tif", "webp"])
def test_the_hosts_pillow_limit_is_kept_and_named(tmp_path, monkeypatch, suffix):
    Image.fromarray(RGB).save(path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(InputError, match=r"over the limit .* Raise PIL\.Image\.MAX_IMAGE_PIXELS"):
        read_image(path)
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.slow
def test_the_commands_read_a_photo_that_is_over_pillows_own_limit(tmp_path):
    Image.new("1", (16320, 12240)).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text("5 6")
    command = [sys.executable, "-m", "mmdpd", "check", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def jpeg(pixels=RGB, format="JPEG", **options):
    Image.fromarray(pixels).save(file := BytesIO(), format, quality=95, **options)
    return file.getvalue()


JPEG_KINDS = [{}, dict(optimize=True), dict(restart_marker_rows=1)]


@pytest.mark.parametrize("options", [*JPEG_KINDS, dict(progressive=True)])
@pytest.mark.parametrize("padding", [b"\0" * 3, b"\0" * 900, b"\xff" * 99, bytes(range(255)) * 2])
def test_a_padded_jpeg_is_whole(tmp_path, options, padding):
    data, path = jpeg(**options), tmp_path / "a.jpg"
    places = [len(data), len(data) - 2, data.index(b"\xff\xdb"), data.rfind(b"\xff\xd1")]
    for place in (place for place in places if place > 0):
        path.write_bytes(data[:place] + padding + data[place:])
        assert error(read_image(path), RGB) < 5


def test_jpegs_with_more_pictures_or_wide_flat_areas_are_whole(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(
        jpeg(format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    )
    assert error(read_image(path), RGB) < 5
    for place in (0, 400, 904):
        flat = np.full((1024, 1024, 3), 128, np.uint8)
        flat[place : place + 120, :160] = RGB
        path.write_bytes(data := jpeg(flat, optimize=True))
        assert bytes(512) in data
        assert error(read_image(path)[place : place + 120, :160], RGB) < 5


@pytest.mark.parametrize("options", JPEG_KINDS)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:4000] + data[-2:],
        lambda data: data[:4000] + bytes(len(data)),
        lambda data: data[:3000] + bytes(2048) + data[5048:],
        lambda data: data[:3000] + data[5048:],
    ],
    ids=["closed early", "unfinished download", "blank sectors", "lost sectors"],
)
def test_a_jpeg_that_lacks_part_of_its_picture_is_refused(tmp_path, options, damage):
    (path := tmp_path / "a.jpg").write_bytes(damage(jpeg(**options)))
    with pytest.raises(InputError, match="cut off or damaged"):
        read_image(path)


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
    tune_process()  # As every command does.
    Image.new("L", (1, 1)).save(path := tmp_path / "huge.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match=r"huge\.png: over the limit of 300 megapixels"):
        read_image(path)
