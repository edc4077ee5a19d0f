import numpy as np
import pytest
from scenes import texture, write_video

from mmdpd import InputError
from mmdpd.formats.video import VideoWriter, count_frames, read_video

FRAMES = [texture((160, 120), seed) for seed in range(30)]
KINDS = [
    ("a.mp4", dict(movflags="faststart")),
    ("a.mov", {}),
    ("a.mkv", {}),
    ("a.avi", dict(codec="mjpeg")),
    ("a.webm", dict(codec="libvpx")),
]


def difference(first, second):
    return np.abs(first - second.astype(int)).mean()


@pytest.mark.parametrize(
    ("name", "options"), [*KINDS, ("a.ts", {}), ("a.flv", {}), ("a.wmv", dict(codec="wmv2"))]
)
def test_a_stride_gives_the_right_frames_at_the_right_times(tmp_path, name, options):
    path = write_video(tmp_path / name, FRAMES, **options)
    frames = list(read_video(path, stride=7))
    assert [index for index, _, _ in frames] == [0, 7, 14, 21, 28]
    assert [time for _, time, _ in frames] == pytest.approx([0, 0.7, 1.4, 2.1, 2.8])
    assert all(difference(pixels, FRAMES[index]) < 20 for index, _, pixels in frames)
    assert count_frames(path) == pytest.approx(30, abs=2)


@pytest.mark.parametrize(("name", "options"), [*KINDS, ("a.ts", {}), ("a.wmv", dict(codec="wmv2"))])
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9])
def test_a_cut_off_video_ends_in_an_error(tmp_path, name, options, share):
    path = write_video(tmp_path / name, FRAMES, **options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) | 1])
    with pytest.raises(InputError, match=f"{name}: .*cut off"):
        list(read_video(path))


@pytest.mark.parametrize(("name", "options"), KINDS)
def test_a_video_with_a_hole_in_it_ends_in_an_error(tmp_path, name, options):
    data = (path := write_video(tmp_path / name, FRAMES, **options)).read_bytes()
    start, stop = len(data) * 4 // 10, len(data) // 2
    path.write_bytes(data[:start] + bytes(stop - start) + data[stop:])
    with pytest.raises(InputError, match=name):
        list(read_video(path))


@pytest.mark.parametrize("degrees", [90, -90, 180])
def test_a_phones_rotation_is_undone(tmp_path, degrees):
    stored = np.ascontiguousarray(np.rot90(FRAMES[0], -degrees // 90))
    path = write_video(tmp_path / "a.mp4", [stored] * 2, rotation=degrees)
    assert difference(next(read_video(path))[2], FRAMES[0]) < 20


def test_metadata_that_is_not_utf_8_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.avi", FRAMES, codec="mjpeg")
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", b"caf\xe9"))
    assert len(list(read_video(path))) == 30


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", FRAMES)
    (tmp_path / "a.avi").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="not a video"):
        list(read_video(tmp_path / "a.avi"))


def test_written_frames_keep_their_times_at_an_odd_size(tmp_path):
    writer = VideoWriter(tmp_path / "a.mp4", (161, 121))
    for time in (0, 0.5, 2, 2.04):
        writer.write(texture((161, 121)), time)
    writer.close()
    assert [time for _, time, _ in read_video(tmp_path / "a.mp4")] == pytest.approx(
        [0, 0.5, 2, 2.04]
    )
