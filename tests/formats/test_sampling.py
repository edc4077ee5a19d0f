from pathlib import Path

import pytest
from PIL import Image
from scenes import texture, write_video

from mmdpd.formats.sampling import evenly, sample_frames
from mmdpd.formats.sources import find_sources


def sampled(folder, most):
    frames = sample_frames(find_sources([folder]), most)
    return [frame.source.name if frame.index is None else frame.index for frame in frames]


def test_an_even_sample_has_no_repeats():
    assert (evenly(range(10), 4), evenly("ab", 5), evenly([], 3)) == ([0, 2, 5, 7], ["a", "b"], [])


@pytest.mark.parametrize("options", [{}, {"live": "1"}], ids=["with a length", "without"])
def test_a_video_gives_just_the_frames_asked_for_from_its_whole_length(tmp_path, options):
    write_video(tmp_path / "a.mkv", [texture((32, 32))] * 21, **options)
    assert sampled(tmp_path, 3) == [0, 7, 14]
    assert len(set(sampled(tmp_path, 20))) == 20
    assert sampled(tmp_path, 99) == list(range(21))


def test_images_get_their_share_beside_a_video_and_a_bad_one_only_warns(tmp_path, caplog):
    write_video(tmp_path / "a.mp4", [texture((32, 32))] * 90)
    Image.new("RGB", (8, 8)).save(tmp_path / "good.png")
    Path(tmp_path / "bad.png").write_text("")
    assert sampled(tmp_path, 5) == ["good.png", 0, 30, 60]
    assert "bad.png: damaged" in caplog.text
