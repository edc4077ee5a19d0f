import signal
import sys
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from runs import ROOT, shell
from safetensors.torch import load_file
from scenes import dot_finder, dots, texture, write_scenes, write_video

from mmdpd import Heads, Locator
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.formats.images import read_image
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.runtime.model_file import ModelFile
from mmdpd.runtime.names import NAMED
from mmdpd.visualization.pictures import MAGENTA
from mmdpd.workflows.adaptation import guard
from mmdpd.workflows.adaptation.elapsed import Moment
from mmdpd.workflows.adaptation.fixtures import Glimpse, find_fixtures
from mmdpd.workflows.adaptation.guard import find_collapse, score_for_count, with_least_score
from mmdpd.workflows.adaptation.labelling import LabelledFrame

OUT = ("--model", "shha", "--out", "mine.safetensors")
QUICK = ("--cfg-options", "train_dataloader.batch_size=2")


def small_frames(count=8):
    return [scene["inputs"][128:, :224] for scene in GeneratedCrowdDataset("day", count)]


def write_frames(frames):
    Path("frames").mkdir()
    for n, frame in enumerate(frames):
        Image.fromarray(frame).save(f"frames/{n}.png")
        Path(f"frames/{n}.csv").write_text("x,y\n5,5\n")


def is_bundled(path):
    start, end = load_file(NAMED["shha"]), load_file(path)
    return all(torch.equal(start[name], end[name]) for name in start)


@pytest.mark.slow
def test_a_folder_gives_a_model_that_predicts_and_its_labels_are_never_opened(mmdpd):
    write_frames(frames := small_frames())
    opened, watching = set(), [True]
    sys.addaudithook(lambda event, what: watching and event == "open" and opened.add(str(what[0])))

    outcome = mmdpd("adapt", "frames", *OUT, "--steps", 4, *QUICK)

    watching.clear()
    assert (outcome.code, outcome.out) == (0, "mine.safetensors\n")
    assert "in 8 frames" in outcome.err
    assert {Path(name).suffix for name in opened if "frames/" in name} == {".png"}
    assert not is_bundled("mine.safetensors")
    before, after = (len(Locator(model)(frames[0])) for model in ("shha", "mine.safetensors"))
    assert after == pytest.approx(before, rel=0.3)
    assert "--overwrite" in mmdpd("adapt", "frames", *OUT).err


@pytest.mark.slow
def test_a_video_with_labelled_source_data_and_leco(mmdpd, monkeypatch):
    write_video(Path("clip.mp4"), [np.ascontiguousarray(frame) for frame in small_frames()])
    write_scenes("source", "fog", 2)
    opened, open_path = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: opened.append(path.name) or open_path(path, *a, **k)
    )

    outcome = mmdpd("adapt", "clip.mp4", *OUT, "--source", "source", "--steps", 3, "--leco")

    assert (outcome.code, "Adapted" in outcome.err) == (0, True)
    in_training = opened[min(map(opened.index, {name for name in opened if ".jpg" in name})) :]
    assert {"0.png", "1.png"} & set(in_training)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.3, 1e30])
def test_a_collapse_keeps_the_starting_model_and_says_so(mmdpd, rate):
    write_frames(small_frames())
    outcome = mmdpd(
        "adapt", "frames", *OUT, "--steps", 4, *QUICK, f"optim_wrapper.optimizer.lr={rate}"
    )
    assert (outcome.code, "has the starting weights" in outcome.err) == (0, True)
    assert is_bundled("mine.safetensors")
    assert Locator("mine.safetensors").pipeline.min_score == Locator("shha").pipeline.min_score


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (lambda: small_frames(3), "too few different frames to adapt to: 3"),
        (lambda: small_frames(1) * 9, "too few different frames to adapt to: 1"),
        (lambda: [texture((64, 48), seed) for seed in range(8)], "too few people"),
    ],
)
def test_frames_with_nothing_to_learn_from_are_refused(mmdpd, frames, message):
    write_frames(frames())
    outcome = mmdpd("adapt", "frames", *OUT)
    assert (outcome.code, f"frames: {message}" in outcome.err) == (1, True)
    assert not Path("mine.safetensors").exists()


def fixed_camera(still=2, moving=8, frames=10, seed=0, stride=None):
    """Images and their heads, as white dots. The first `still` belong to the background.

    The others are new in each frame, or with a `stride`, walk that many pixels a frame.
    """
    rng, background = np.random.default_rng(seed), texture((320, 240), seed) // 3
    fixed = np.column_stack([20 + 30 * np.arange(still), np.full(still, 12)])
    for frame in range(frames):
        if not (frame and stride):
            movers = rng.uniform((10, 40), (310, 230), (moving, 2))
        points = np.vstack([fixed, (movers + np.array([frame * (stride or 0), 0])) % (320, 240)])
        yield np.maximum(background, dots(points, (320, 240), 2)), points


def fixtures(scenes, moment=lambda frame: None):
    """Each view's set of the heads that are fixtures in a frame."""
    images, points = zip(*scenes, strict=True)
    glimpses = [Glimpse(image, moment(frame)) for frame, image in enumerate(images)]
    heads = [Heads.with_extents(p, np.full(len(p), 8), np.ones(len(p))) for p in points]
    views = find_fixtures(glimpses, heads, 0.35)
    return [{tuple(np.flatnonzero(frame)) for frame in view.fixtures} for view in views]


def hourly(frame):
    return Moment("clock", 3600 * frame)


def test_the_few_heads_that_stay_for_hours_are_fixtures_on_each_camera():
    scenes = [*fixed_camera(2, 8), *fixed_camera(1, 9, seed=1)]
    assert fixtures(scenes, hourly) == [{(0, 1)}, {(0,)}]


def test_an_audience_or_too_few_views_has_no_fixtures():
    assert fixtures(fixed_camera(8, 2), hourly) == [{()}]
    assert fixtures(fixed_camera(frames=4), hourly) == []


@pytest.mark.slow
def test_with_no_clock_only_many_different_crowds_show_that_time_has_passed():
    snapshots, clip = (list(fixed_camera(frames=80, stride=stride)) for stride in (None, 6))
    shuffled = [clip[index] for index in np.random.default_rng(0).permutation(80)]
    assert fixtures(snapshots) == [{(0, 1)}]
    assert fixtures(snapshots, lambda frame: Moment(frame // 4, frame % 4)) == [{(0, 1)}]
    assert fixtures(snapshots[:20]) == fixtures(clip) == fixtures(shuffled) == [{()}]
    assert fixtures(snapshots, lambda frame: Moment("video", frame)) == [{()}]


@pytest.fixture
def training(monkeypatch):
    """Every model finds dots, but "blind". Training changes nothing, and calls `during`."""
    state, pipeline = SimpleNamespace(during=lambda: None), Pipeline(decoder="peaks", min_score=0.3)

    def start(locator, model):
        locator.pipeline, locator.path = pipeline, NAMED.get(str(model))
        locator.forward = (lambda tiles: dot_finder(0 * tiles)) if model == "blind" else dot_finder

    def train(model, config):
        state.folder = Path(config.train_dataloader.dataset.data_root)
        state.labels = [np.load(path)["points"] for path in state.folder.glob("*.npz")]
        state.during()
        return replace(model, pipeline=pipeline)

    monkeypatch.setattr(Locator, "__init__", start)
    monkeypatch.setattr("mmdpd.workflows.adaptation.adapt.train_further", train)
    return state


def write_clip(rate=10):
    return write_video(Path("clip.mkv"), [image for image, _ in fixed_camera(1)], rate)


@pytest.mark.parametrize("seconds", [1, 100], ids=["seconds", "a quarter of an hour"])
@pytest.mark.parametrize("kind", ["video", "photos"])
def test_a_still_place_is_learned_and_pictured_only_over_a_long_time(
    mmdpd, training, kind, seconds
):
    if kind == "video":
        write_clip(Fraction(1, seconds))
    for frame, (image, _) in enumerate(fixed_camera(1) if kind == "photos" else []):
        taken = datetime(2020, 1, 1) + timedelta(seconds=frame * seconds)
        (exif := Image.Exif()).get_ifd(0x8769)[0x9003] = f"{taken:%Y:%m:%d %H:%M:%S}"
        Image.fromarray(image).save(f"{frame}.jpg", exif=exif, quality=95)

    outcome = mmdpd("adapt", ".", *OUT)

    is_long, picture = seconds == 100, Path("mine.still-places.jpg")
    assert [points[:, 1].min() > 30 for points in training.labels] == [is_long] * 10
    assert (picture.exists(), picture.name in outcome.err) == (is_long, is_long)
    if is_long:
        boxed = np.abs(read_image(picture)[:800] - np.array(MAGENTA)).sum(2) < 150
        bottom, right = np.argwhere(boxed).max(0) / 4  # Of a square around (20, 12), enlarged.
        assert 20 < right < 50 and right - bottom == pytest.approx(8, abs=2)
        assert mmdpd("adapt", ".", *OUT, "--overwrite", "--keep-still").code == 0
        assert not picture.exists() and len(training.labels) == 10


def test_a_teacher_makes_the_labels(mmdpd, training):
    assert "too few people" in mmdpd("adapt", write_clip(), *OUT, "--teacher", "blind").err
    assert "Adapted to" in mmdpd("adapt", "clip.mkv", *OUT, "--teacher", "sighted").err


def test_sigterm_leaves_no_frames_behind(mmdpd, training):
    training.during = lambda: signal.raise_signal(signal.SIGTERM)
    assert mmdpd("adapt", write_clip(), *OUT).code == 143
    assert len(training.labels) == 10 and not training.folder.exists()


@pytest.mark.parametrize("command", ["adapt", "finetune"])
@pytest.mark.parametrize("out", ["file/a.safetensors", "/proc/a.safetensors", "a" * 250])
def test_an_output_that_cannot_be_written_is_found_before_the_input_is_read(mmdpd, command, out):
    Path("file").touch()
    outcome = mmdpd(command, "absent", "--out", out)
    assert outcome.code == 1 and out[:4] in outcome.err and "absent" not in outcome.err


def test_the_guard_notices_heads_that_are_lost_added_or_moved():
    old = Heads.with_extents(np.mgrid[0:400:40, 0:1].reshape(2, -1).T, np.full(10, 20))
    assert find_collapse([old], [Heads(old.points + 3)[:9]]) is None
    assert "found 5 heads" in find_collapse([old], [old[:5]])
    assert "found 20 heads" in find_collapse([old], [Heads.concatenate([old, old])])
    assert "only 0%" in find_collapse([old], [Heads(old.points + 20)])


@pytest.mark.parametrize(("at_start", "collapsed"), [(2, False), (8, True)])
def test_falling_short_of_a_teacher_is_a_collapse_only_if_it_is_a_step_back(
    monkeypatch, at_start, collapsed
):
    labels = Heads.with_extents(np.mgrid[0:400:40, 0:1].reshape(2, -1).T, np.full(10, 20))
    monkeypatch.setattr(
        guard, "Locator", lambda model: lambda path: labels[: model.config["finds"]]
    )
    start, adapted = (ModelFile(dict(finds=n), Pipeline(), {}, Path()) for n in (at_start, 5))
    frames = [LabelledFrame(Path(), labels, None)]
    assert bool(guard.calibrate_and_check(adapted, frames, 0, start)[1]) == collapsed


def test_the_least_score_restores_the_count_within_limits():
    heads = Heads(np.zeros((5, 2)), scores=[0.9, 0.5, 0.4, 0.3, 0.8])
    scores = [score_for_count([heads], count, (0.2, 0.6)) for count in (1, 3, 4, 9)]
    assert scores == [0.6, 0.5, 0.4, 0.2]


def test_a_calibrated_model_keeps_its_least_score_and_shifts_its_calibration():
    before = Pipeline(decoder="peaks", min_score=0.4, calibration=dict(slope=2, shift=1))
    after = with_least_score(before, 0.55)
    assert after.min_score == 0.4
    assert after.calibration.before(0.4) == pytest.approx(before.calibration.before(0.55))


@pytest.mark.slow
def test_the_classification_example_reads_folders_and_lists(tmp_path):
    lines = []
    for name, channel in (("red", 0), ("blue", 2)):
        (tmp_path / "source/images" / name).mkdir(parents=True)
        for n in range(4):
            image = texture((40, 40), n) // 4
            image[..., channel] += 190
            Image.fromarray(image).save(tmp_path / f"source/images/{name}/{n}.png")
            lines.append(f"source/images/{name}/{n}.png {name}")
    (tmp_path / "list.txt").write_text("\r\n".join(lines) + "\n\n", "utf-8-sig")
    command = [sys.executable, ROOT / "examples/classification/train.py", "source", "list.txt"]
    flags = "--backbone-weights none --size 32 --batch 8 --steps 40 --methods source cdan+leco"

    done = shell(*command, *flags.split(), cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    rows = [line.replace("|", "").split() for line in done.stdout.splitlines()[2:]]
    assert [row[:2] for row in rows] == [["source", "100.0"], ["cdan+leco", "100.0"]]


def test_the_examples_variances_equal_a_worked_example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/classification")
    from classifier import class_variances

    responses = torch.tensor([[1.0, 0], [0.8, 0.2], [0.4, 0.6], [0, 1]])
    assert class_variances(responses, torch.tensor([0, 0, 1, 1])) == pytest.approx((0.15, 0.35))
