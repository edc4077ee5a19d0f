import pytest
from scenes import write_video
from walkers import CAMERA, DotLocator, scene


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Twenty seconds at 5 frames a second."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return write_video(path, [scene(n / 5) for n in range(100)], rate=5)


@pytest.fixture
def watching(mmdpd, monkeypatch, tmp_path):
    """Runs `mmdpd watch` with the stand-in locator and a camera file, into the folder "out"."""
    monkeypatch.setattr("mmdpd.runtime.locator.Locator", DotLocator)
    (tmp_path / "camera.yaml").write_text(CAMERA)
    return lambda *more: mmdpd("watch", "--camera", "camera.yaml", "--out", "out", *more)
