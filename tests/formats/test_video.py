from itertools import permutations

import av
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


@pytest.mark.parametrize(
    ("matrix", "show"),
    [
        ([[0, 1], [-1, 0]], lambda stored: np.rot90(stored, -1)),  # A phone held upright.
        ([[0, -1], [1, 0]], np.rot90),
        ([[-1, 0], [0, -1]], lambda stored: np.rot90(stored, 2)),
        ([[-1, 0], [0, 1]], np.fliplr),
        ([[1, 0], [0, -1]], np.flipud),
        ([[0, 1], [1, 0]], lambda stored: stored.swapaxes(0, 1)),
        ([[0, -1], [-1, 0]], lambda stored: np.rot90(stored, 2).swapaxes(0, 1)),
    ],
)
def test_frames_are_turned_and_mirrored_as_the_file_says(tmp_path, matrix, show):
    path = write_video(tmp_path / "a.mp4", FRAMES[:2], matrix=matrix)
    assert difference(list(read_video(path))[1][2], show(FRAMES[1])) < 20


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "mov", "ts", "flv"])
@pytest.mark.parametrize(("hertz", "seconds"), [(8000, 1), (8000, 2.1), (44100, 0.3)])
def test_sound_of_any_rate_and_length_is_no_fault(tmp_path, suffix, hertz, seconds):
    with av.open(str(path := tmp_path / f"a.{suffix}"), "w") as container:
        video = container.add_stream("libx264", rate=25, width=160, height=120)
        sound = container.add_stream("aac", rate=hertz, layout="mono")
        silence = np.zeros((1, int(hertz * seconds)), np.float32)
        samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
        samples.sample_rate, samples.pts = hertz, 0
        container.mux([*sound.encode(samples), *sound.encode()])
        for pixels in FRAMES[:25]:
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(video.encode())
    assert len(list(read_video(path))) == 25


@pytest.mark.parametrize(
    ("name", "codec"), [("a.ts", "libx264"), ("a.ts", "mpeg2video"), ("a.vob", "mpeg2video")]
)
@pytest.mark.parametrize("length", [2, 9])
def test_joined_recordings_play_on_in_time(tmp_path, name, codec, length):
    parts = [FRAMES[start : start + length] for start in (0, length, 2 * length)]
    data = [write_video(tmp_path / name, part, 25, codec).read_bytes() for part in parts]
    (tmp_path / name).write_bytes(b"".join(data))
    frames = list(read_video(tmp_path / name))
    steps = np.diff([time for _, time, _ in frames])
    assert steps == pytest.approx([0.04] * (3 * length - 1), abs=0.03)
    assert all(difference(pixels, FRAMES[index]) < 20 for index, _, pixels in frames)


def test_a_joined_recording_that_cannot_be_followed_is_an_error(tmp_path):
    path = tmp_path / "a.ts"
    parts = [write_video(path, FRAMES[:4], mpegts_start_pid=n).read_bytes() for n in ("99", "300")]
    path.write_bytes(b"".join(parts))
    with pytest.raises(InputError, match="joins recordings of different kinds"):
        list(read_video(path))


@pytest.mark.parametrize("codecs", list(permutations(["libx264", "mpeg2video", "libx265"], 2)))
@pytest.mark.parametrize("length", [1, 8])
def test_joined_recordings_of_two_codecs_are_an_error(tmp_path, codecs, length):
    path = tmp_path / "a.ts"
    path.write_bytes(
        b"".join(write_video(path, FRAMES[:length], 25, c).read_bytes() for c in codecs)
    )
    with pytest.raises(InputError):
        list(read_video(path))


def test_a_stream_that_lost_packets_is_no_join(tmp_path):
    data = (path := write_video(tmp_path / "a.ts", FRAMES, g="99", sc_threshold="0")).read_bytes()
    middle = len(data) // 376 * 188
    path.write_bytes(data[:middle] + data[middle + 5 * 188 :])
    with pytest.raises(InputError, match="damaged"):
        list(read_video(path))


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_recording_begun_between_keyframes_starts_at_the_next(tmp_path, caplog, codec):
    path = write_video(tmp_path / "a.ts", FRAMES, 25, codec, g="10", sc_threshold="0", bf="0")
    with av.open(str(path)) as container:
        start = [packet.pos for packet in container.demux()][4]
    data = path.read_bytes()
    path.write_bytes(data[-99:] + data[: 3 * 188] + data[start:])
    assert difference(list(read_video(path))[-1][2], FRAMES[-1]) < 20
    assert "before its first keyframe" in caplog.text


def test_12_bits_in_a_16_bit_video_keep_their_brightness(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        video = container.add_stream("ffv1", width=160, height=120, pix_fmt="gray16le")
        frame = av.VideoFrame.from_ndarray(FRAMES[0][..., 0] * np.uint16(16), "gray16le")
        container.mux([*video.encode(frame), *video.encode()])
    assert difference(next(read_video(path))[2], FRAMES[0][..., :1]) < 1


def test_metadata_that_is_not_utf_8_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.avi", FRAMES, codec="mjpeg")
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", b"caf\xe9"))
    assert len(list(read_video(path))) == 30


@pytest.mark.parametrize("ending", ["", "#\0"], ids=["text", "not quite text"])
def test_a_playlist_is_not_followed(tmp_path, ending):
    write_video(tmp_path / "other.mp4", FRAMES)
    (tmp_path / "a.avi").write_text(f"ffconcat version 1.0\nfile other.mp4\n{ending}")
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
