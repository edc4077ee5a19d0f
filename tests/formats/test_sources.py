import os
import shutil
import socket
import subprocess
import sys
import tarfile
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import texture, write_video

from mmdpd import InputError
from mmdpd.formats.files import make_folder
from mmdpd.formats.images import find_images
from mmdpd.formats.sources import find_sources

FRAMES = [texture((160, 120), seed) for seed in range(3)]
PHOTO = Image.fromarray(FRAMES[0])


def frame_counts(folder):
    return {source.name: len(list(source.frames(1))) for source in find_sources([folder])}


@pytest.mark.parametrize(
    ("suffix", "format", "codec"),
    [
        ("h264", "h264", "libx264"),
        ("h265", "hevc", "libx265"),
        ("dav", "h264", "libx264"),
        ("vob", "vob", "mpeg2video"),
        ("mxf", "mxf", "mpeg2video"),
        ("mjpeg", "mjpeg", "mjpeg"),
        ("cgi", "mpjpeg", "mjpeg"),
        ("y4m", "yuv4mpegpipe", "rawvideo"),
        ("jpg", "mp4", "libx264"),
        ("txt", "avi", "mjpeg"),
    ],
)
def test_a_video_is_known_by_its_content(tmp_path, suffix, format, codec):
    path = write_video(tmp_path / f"a.{suffix}", FRAMES, 25, codec, format=format)
    shutil.copy(path, tmp_path / "bare")
    assert frame_counts(tmp_path) == {path.name: 3, "bare": 3}
    assert [frame.time for frame in find_sources([path])[0].frames(1)] == pytest.approx(
        [0, 0.04, 0.08]
    )


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_is_a_video(tmp_path, format):
    rest = map(Image.fromarray, FRAMES[1:])
    PHOTO.save(tmp_path / f"a.{format}", save_all=True, append_images=list(rest), duration=500)
    assert frame_counts(tmp_path) == {f"a.{format}": 3}


def test_an_image_is_known_by_its_content(tmp_path):
    names = {"a": "JPEG", "b.jpg_large": "JPEG", "c.mp4": "PNG", "d.tga": "TGA", "e.qoi": "QOI"}
    for name, format in names.items():
        PHOTO.save(tmp_path / name, format)
    (tmp_path / "labels.txt").write_text("1 2\n")
    assert [(s.name, s.is_video) for s in find_sources([tmp_path])] == [(n, False) for n in names]
    assert [path.name for path in find_images(tmp_path)] == list(names)


def test_what_is_passed_over_is_named(tmp_path, caplog):
    PHOTO.save(tmp_path / "a.jpg")
    PHOTO.save(tmp_path / ".hidden.jpg")
    PHOTO.save(tmp_path / "pages.tif", save_all=True, append_images=[PHOTO])
    PHOTO.save(tmp_path / "thumbnail.nef", "TIFF", tiffinfo={254: 1})
    PHOTO.save(tmp_path / "paper.pdf")
    for number in range(9):
        (tmp_path / f"{number}.txt").write_text("Some notes.\n" * 999)
    (tmp_path / "code.ts").write_text("let a = 1")
    (tmp_path / "wide.nfo").write_text("Some notes.\n" * 999, "utf-16")
    (tmp_path / "noise.bin").write_bytes(np.random.default_rng(0).bytes(9999))
    np.save(tmp_path / "points.npy", np.ones((99, 2)))
    os.mkfifo(tmp_path / "pipe")
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(999))
    with tarfile.open(tmp_path / "photos.tar", "w") as archive:
        for name in "abcd":
            archive.add(tmp_path / "a.jpg", name)

    assert frame_counts(tmp_path) == {"a.jpg": 1, "pages.tif": 1}

    others = {path.name for path in tmp_path.iterdir() if path.suffix != ".txt"} - {"a.jpg"}
    assert all(name in caplog.text for name in [*others, "0.txt and 8 like it"])


@pytest.mark.parametrize("name", ["a.jpg", "a.heic", "a.mp4", "a.mkv", "a.h264"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", bytes(999)])
def test_a_damaged_file_is_an_error_and_not_passed_over(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (source,) = find_sources([tmp_path])
    with pytest.raises(InputError, match=name):
        list(source.frames(1))


@pytest.mark.parametrize("name", ["a.m3u8", "a.mp4"])
@pytest.mark.parametrize("ending", ["", "#\0"], ids=["text", "not quite text"])
def test_a_playlist_asks_nothing_of_its_server(tmp_path, name, ending):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", "#EXTINF:1,", address, "#EXT-X-ENDLIST"]
        (tmp_path / name).write_text("\n".join([*lines, ending]))
        with pytest.raises(InputError):
            frame_counts(tmp_path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.slow
def test_a_folder_may_be_of_any_depth_and_link_to_itself(tmp_path):
    make_folder(deep := tmp_path.joinpath(*"a" * 1100))
    PHOTO.save(deep / "a.png")
    (deep / "loop").symlink_to(tmp_path)
    try:
        assert [source.path for source in find_sources([tmp_path])] == [deep / "a.png"]
    finally:  # pytest's own tidying recurses.
        subprocess.run(["rm", "-r", tmp_path / "a"], check=True)


def test_importing_changes_neither_pillow_nor_pyav():
    state = "(PIL.Image.MAX_IMAGE_PIXELS, av.logging.get_level(), av.logging.get_skip_repeated())"
    code = f"import av, PIL.Image; a = {state}; import mmdpd.formats.sources; assert a == {state}"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize(("has_exif", "frames"), [(False, 3), (True, 1)])
def test_motion_jpeg_named_as_a_photo_is_video_but_a_phones_extras_are_not(
    tmp_path, has_exif, frames
):
    (exif := Image.Exif())[0x010F] = "A phone"
    with (path := tmp_path / "a.jpg").open("wb") as file:
        for grey in (50, 100, 150):
            options = dict(exif=exif) if has_exif else {}
            Image.new("RGB", (64, 48), (grey,) * 3).save(file, "JPEG", **options)
    (source,) = find_sources([path])
    greys = [frame.pixels.mean() for frame in source.frames(1)]
    assert greys == pytest.approx([50, 100, 150][:frames], abs=2)
