import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from runs import ROOT, shell
from safetensors.torch import load_file
from scenes import texture, write_scenes, write_video

from mmdpd import Heads, Locator
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.runtime.names import NAMED
from mmdpd.workflows.adaptation.fixtures import Glimpse, find_fixtures
from mmdpd.workflows.adaptation.guard import find_collapse, score_for_count

OUT = ("--out", "mine.safetensors")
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


def test_a_folder_gives_a_model_that_predicts_and_its_labels_are_never_opened(mmdpd):
    write_frames(frames := small_frames())
    opened, watching = set(), [True]
    sys.addaudithook(lambda event, what: watching and event == "open" and opened.add(str(what[0])))

    outcome = mmdpd("adapt", "frames", *OUT, "--steps", 4)

    watching.clear()
    assert (outcome.code, outcome.out) == (0, "mine.safetensors\n")
    assert "in 8 frames" in outcome.err
    assert {Path(name).suffix for name in opened if "frames/" in name} == {".png"}
    assert not is_bundled("mine.safetensors")
    before, after = (len(Locator(model)(frames[0])) for model in (None, "mine.safetensors"))
    assert after == pytest.approx(before, rel=0.3)
    assert "--overwrite" in mmdpd("adapt", "frames", *OUT).err


def test_a_video_with_labelled_source_data(mmdpd, monkeypatch):
    write_video(Path("clip.mp4"), [np.ascontiguousarray(frame) for frame in small_frames()])
    write_scenes("source", "fog", 2)
    opened, open_path = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: opened.append(path.name) or open_path(path, *a, **k)
    )

    outcome = mmdpd("adapt", "clip.mp4", *OUT, "--source", "source", "--steps", 3)

    assert (outcome.code, "Adapted" in outcome.err) == (0, True)
    in_training = opened[min(map(opened.index, {name for name in opened if ".jpg" in name})) :]
    assert {"0.png", "1.png"} & set(in_training)


@pytest.mark.parametrize("rate", [0.3, 1e30])
def test_a_collapse_keeps_the_starting_model_and_says_so(mmdpd, rate):
    write_frames(small_frames())
    outcome = mmdpd(
        "adapt", "frames", *OUT, "--steps", 4, *QUICK, f"optim_wrapper.optimizer.lr={rate}"
    )
    assert (outcome.code, "has the starting weights" in outcome.err) == (0, True)
    assert is_bundled("mine.safetensors")
    assert Locator("mine.safetensors").pipeline.min_score == Locator().pipeline.min_score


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


def fixed_camera(still, moving, frames=10, seed=0):
    """Glimpses and candidates, of which each frame's first `still` belong to the background."""
    rng, background = np.random.default_rng(seed), texture((640, 480), seed)
    places = rng.permutation(np.mgrid[20:620:40, 20:460:40].reshape(2, -1).T)
    glimpses, candidates = [], []
    for _ in range(frames):
        image = background.copy()
        movers = rng.permutation(places[still:])[:moving]
        for x, y in movers:
            image[y - 10 : y + 10, x - 10 : x + 10] = texture((20, 20), rng.integers(10**6))
        points = np.vstack([places[:still], movers])
        glimpses.append(Glimpse(image))
        candidates.append(
            Heads.with_extents(points, np.full(len(points), 20), np.ones(len(points)))
        )
    return glimpses, candidates


def test_the_few_heads_that_never_move_are_fixtures_on_each_camera():
    (first, first_heads), (second, second_heads) = fixed_camera(2, 8), fixed_camera(1, 9, seed=1)
    still = find_fixtures(first + second, first_heads + second_heads, 0.35)
    assert [np.flatnonzero(frame).tolist() for frame in still] == [[0, 1]] * 10 + [[0]] * 10


@pytest.mark.parametrize("scene", [dict(still=8, moving=2), dict(still=2, moving=8, frames=4)])
def test_an_audience_or_too_few_views_has_no_fixtures(scene):
    assert not np.any(find_fixtures(*fixed_camera(**scene), 0.35))


def test_the_guard_notices_heads_that_are_lost_added_or_moved():
    old = Heads.with_extents(np.mgrid[0:400:40, 0:1].reshape(2, -1).T, np.full(10, 20))
    assert find_collapse([old], [Heads(old.points + 3)[:9]]) is None
    assert "found 5 heads" in find_collapse([old], [old[:5]])
    assert "found 20 heads" in find_collapse([old], [Heads.concatenate([old, old])])
    assert "only 0%" in find_collapse([old], [Heads(old.points + 20)])


def test_the_least_score_restores_the_count_within_limits():
    heads = Heads(np.zeros((5, 2)), scores=[0.9, 0.5, 0.4, 0.3, 0.8])
    assert [score_for_count([heads], count) for count in (1, 3, 4, 9)] == [0.6, 0.5, 0.4, 0.2]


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
    flags = "--backbone-weights none --size 32 --batch 8 --steps 70 --methods source cdan+leco"

    done = shell(*command, *flags.split(), cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    rows = [line.replace("|", "").split() for line in done.stdout.splitlines()[2:]]
    assert [row[:2] for row in rows] == [["source", "100.0"], ["cdan+leco", "100.0"]]


def test_the_examples_variances_equal_a_worked_example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/classification")
    from classifier import class_variances

    responses = torch.tensor([[1.0, 0], [0.8, 0.2], [0.4, 0.6], [0, 1]])
    assert class_variances(responses, torch.tensor([0, 0, 1, 1])) == pytest.approx((0.15, 0.35))
