import json
import math
import re
import shlex
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from browser import facts_of
from scenes import texture, write_scenes, write_video

from mmdpd.cli import _parser, main
from mmdpd.config import load_config
from mmdpd.datasets.masks import draw_mask
from mmdpd.heads import Heads
from mmdpd.pipeline.maps import TileMaps
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.analysis.advice import next_steps
from mmdpd.workflows.analysis.distance import proxy_a_distance
from mmdpd.workflows.analysis.domains import Domain, open_domain
from mmdpd.workflows.analysis.gallery import Outcome, SideBySide
from mmdpd.workflows.analysis.head_pixels import HeadPixels
from mmdpd.workflows.analysis.spread import Spread
from mmdpd.workflows.analysis.statistics import dataset_statistics

ODD_FOLDER = "_<b>$\\x$ & co"
ODD_IMAGE = '"><img src=x onerror=document.title=1>{}'


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """The options for a trained model that takes one pass an image."""
    model, path = ModelFile.read("shha"), tmp_path_factory.mktemp("model") / "quick.safetensors"
    replace(model, pipeline=replace(model.pipeline, scale=1, min_score=0.3, margin=0)).save(path)
    return ["--model", str(path)]


@pytest.fixture(scope="module")
def report(tmp_path_factory, quick):
    root = tmp_path_factory.mktemp("analyze")
    with chdir(root):
        write_scenes("day", "day", 4)
        write_scenes(ODD_FOLDER, "night", 4, name=ODD_IMAGE)
        write_scenes("bare", "day", 6, labels=False, split="train")
        options = ["--source", "day", "--max-images", "4", *quick]
        assert main(["analyze", ODD_FOLDER, "bare", *options]) == 0
    return root / "analysis"


@pytest.mark.slow
def test_the_figures_agree_with_evaluate_and_place_the_cameras(report, mmdpd, quick):
    findings = json.loads((report / "report.json").read_text())
    day, night, bare = findings["runs"]
    scores = json.loads(mmdpd("evaluate", report.parent / ODD_FOLDER, "--json", *quick).out)

    assert {**night["scores"], "radius": 8} == scores
    [at_own_cut] = [point for point in night["precision_recall"] if point["score"] == 0.3]
    assert at_own_cut == dict(score=0.3, precision=scores["precision"], recall=scores["recall"])
    found = sum(size["heads"] * size["recall"] / 100 for size in night["recall_by_size"])
    assert found == pytest.approx(scores["tp"])
    errors = [entry["missed"] + entry["false"] for entry in night["worst"]]
    assert (errors, sum(errors)) == (sorted(errors)[::-1], scores["fp"] + scores["fn"])
    assert bare["proxy_a_distance"] < night["proxy_a_distance"]
    assert "scores" in day and "scores" not in bare
    assert [(d["images"], d["available"]) for d in findings["domains"]] == [(4, 4), (4, 4), (4, 6)]
    assert findings["domains"][1]["rgb_mean"][0] < 0.6 * findings["domains"][0]["rgb_mean"][0]
    facts = findings["domains"][1]["statistics"]
    assert (facts["images"], facts["heads"]) == (4, scores["tp"] + scores["fn"])
    assert [step["command"].split()[1] for step in bare["next_steps"]] == ["predict", "adapt"]
    page = (report / "report.html").read_text()
    assert page.index("mmdpd adapt bare") < page.index("the most errors") < page.index("Table 1")
    assert len(list(report.glob("*.png"))) == 7


@pytest.mark.slow
def test_the_advice_to_label_drafts_works_when_followed(report, mmdpd, quick):
    shutil.copytree(report.parent / "bare", "bare", ignore=shutil.ignore_patterns("[2-5].png"))
    step, _ = json.loads((report / "report.json").read_text())["runs"][2]["next_steps"]
    assert mmdpd(*shlex.split(step["command"])[1:]).code == 0
    next(Path().glob("drafts-bare*/labelme/1.json")).unlink()
    options = re.search("again with (.*)[.]", step["reason"])[1].split()
    scores = json.loads(mmdpd("evaluate", "bare", "--json", *options, *quick).out)
    assert (scores["images"], scores["f1"]) == (1, 100)


@pytest.mark.slow
def test_photos_with_nobody_in_them_are_scored_once_the_user_says_so(mmdpd, quick):
    write_scenes("rooms", "day", 1, labels=False)
    assert "--unlabelled empty" in mmdpd("evaluate", "rooms", *quick).err
    scores = json.loads(mmdpd("evaluate", "rooms", "--unlabelled", "empty", "--json", *quick).out)
    assert scores["bias"] == scores["fp"] > 0


@pytest.mark.slow
def test_the_page_opens_in_a_browser_with_its_pictures_and_names_as_text(report, tmp_path):
    facts = """{title: page.title, text: page.body.innerText,
        widths: [...page.images].map(image => image.naturalWidth)}"""

    (page,) = facts_of(report / "report.html", facts, tmp_path)

    assert page["title"] == "mmdpd: domain report"
    assert ODD_FOLDER in page["text"]
    assert ODD_IMAGE.format("0.png") in page["text"]
    assert len(page["widths"]) > 7 and min(page["widths"]) > 500


@pytest.mark.slow
def test_videos_and_several_models_need_no_source_and_overwrite_nothing(mmdpd, monkeypatch, quick):
    monkeypatch.delenv("MMDPD_DATA", raising=False)
    write_video(Path("clip.mp4"), [texture((64, 48), seed) for seed in range(9)])
    shutil.copy(quick[1], "copy.safetensors")
    command = ["analyze", "clip.mp4", *quick, "--model", "copy.safetensors"]

    assert mmdpd(*command, "--max-images", 3).out == "analysis/report.html\n"

    findings = json.loads(Path("analysis/report.json").read_text())
    assert (findings["domains"][0]["images"], len(findings["runs"])) == (3, 2)
    rows = findings["domains"][0]["side_by_side"]
    assert [[entry["model"] for entry in row["models"]] for row in rows] == [command[3::2]] * 3
    assert findings["domains"][0]["statistics"]["mean_size_wh"] == [64, 48]
    assert Path("analysis/report.html").read_text().count('<div class="row">') == 3
    assert "not known to be the training data" in Path("analysis/report.html").read_text()
    assert "--overwrite" in mmdpd(*command).err


def test_broken_labels_are_not_taken_for_none(mmdpd, quick):
    write_scenes("set", "day", 2, labels=False)
    Path("set/0.xml").write_text("<annotation>")
    outcome = mmdpd("analyze", "set", "--source", "set", *quick)
    assert (outcome.code, "0.xml" in outcome.err) == (1, True)
    assert "nor one of shha" in mmdpd("analyze", "x", "--source", "nowhere", *quick).err


def test_the_next_steps_are_commands_that_keep_the_users_options():
    options = dict(classes=["a head", "face"], unlabelled="skip", format=None)
    domain = Domain("x", [], list, 1, path=Path("my gate; ls"), label_options=options)
    curve = [dict(score=0.2, precision=80, recall=80), dict(score=0.3, precision=90, recall=45)]
    run = dict(scores=dict(f1=60, tp=9, fn=11), precision_recall=curve)

    steps = next_steps(run, domain, "my.safetensors")

    cut, tune = (_parser().parse_args(shlex.split(step["command"])[1:]) for step in steps)
    assert "from 60.0 to 80.0" in steps[0]["reason"]
    assert (cut.paths, cut.min_score) == ([domain.path], 0.2)
    assert (tune.folder, tune.classes, tune.unlabelled) == (domain.path, options["classes"], "skip")
    assert next_steps(dict(run, scores=dict(f1=95, tp=9, fn=0)), domain, "shha") == []


def test_the_next_steps_for_two_videos_draft_few_frames_and_write_apart():
    domains = [
        Domain(name, [Path(name)], list, 6000, path=Path(name)) for name in ("a.mp4", "b.mp4")
    ]
    steps = [
        _parser().parse_args(shlex.split(step["command"])[1:])
        for domain in domains
        for model in ("shha", "my.safetensors")
        for step in next_steps({}, domain, model)
    ]
    assert len({step.out for step in steps}) == len(steps) == 8
    assert steps[0].stride == 300


def test_models_stand_side_by_side_where_they_differ_most():
    def outcome(errors):
        return Outcome(None, {}, errors, lambda: np.zeros((4, 4, 3), np.uint8))

    gallery = SideBySide()
    for image, (first, second) in enumerate([(9, 9), (1, 4), (7, 2), (0, 1), (3, 3), (0, 2)]):
        gallery.add(image, dict(a=outcome(first), b=outcome(second)))
    assert [(row["image"], row["difference"]) for row in gallery.entries] == [
        (2, 5),
        (1, 3),
        (5, 2),
        (3, 1),
    ]


@pytest.mark.slow
def test_shanghaitech_a_has_the_papers_statistics(real_data):
    domain = open_domain("shha_val", load_config("heads_r18_shha"), 1, None, None)
    facts = dataset_statistics(domain.parts)
    assert facts["splits"] == dict(train=270, val=30, test=182)
    assert facts["heads"] == pytest.approx(241_677, rel=0.01)
    assert facts["mean_size_wh"] == pytest.approx([868, 589], abs=1)


def test_head_pixels_equal_a_worked_example():
    truth = Heads.with_extents(np.array([[10.0, 10], [30, 10]]), np.array([10.0, 10]))
    confidence = draw_mask(truth, (40, 20)) * np.where(np.arange(40) < 20, 0.8, 0.2)
    pixels = HeadPixels()
    pixels.add(TileMaps(confidence, np.full_like(confidence, 0.5)), truth, (40, 20), 1)
    summary = pixels.summary()
    assert summary["passing"] == 50
    assert summary["uncertainty"] == pytest.approx(-(0.8 * math.log(0.8) + 0.2 * math.log(0.2)) / 2)
    assert summary["pixel_error"] == pytest.approx(100 * 21 / 800)
    assert [summary["confidence"][key] for key in ("mean", "deviation")] == pytest.approx(
        [0.5, 0.3]
    )


def test_a_spread_gives_numpys_quantiles():
    values, spread = np.random.default_rng(0).beta(2, 5, 9000), Spread(np.linspace(0, 1, 101))
    for part in np.split(values, 3):
        spread.add(part)
    expected = np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95])
    assert spread.summary()["box"] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (2, 2 * (1 - 2 * 0.1587)), (20, 2)])
def test_the_proxy_a_distance_of_two_gaussians(shift, expected):
    first, second = np.random.default_rng(0).normal(size=(2, 200, 9, 4))
    second[..., 0] += shift
    assert proxy_a_distance(list(first), list(second[:120])) == pytest.approx(expected, abs=0.1)


def test_the_proxy_a_distance_gains_nothing_from_recognising_an_image():
    rng = np.random.default_rng(0)
    images = [np.tile(rng.normal(size=64), (9, 1)) for _ in range(60)]
    assert proxy_a_distance(images[:30], images[30:]) < 0.6
    assert proxy_a_distance(images[:3], images[3:]) is None


@pytest.mark.slow
def test_our_own_results_are_taken_neither_for_labels_nor_for_images(mmdpd, quick):
    write_scenes("set", "day", 1, labels=False)
    assert (
        mmdpd("predict", "set", "--out", "set/out", "--csv", "--labelme", "--plot", *quick).code
        == 0
    )
    command = ["analyze", "set", "--source", "set", *quick, "--overwrite", "--out"]
    for _ in range(2):
        assert mmdpd(*command, "set/report").code == 0
        [domain] = json.loads(Path("set/report/report.json").read_text())["domains"]
        assert (domain["images"], domain["radius"]) == (1, None)
    assert "--classes can't take effect" in mmdpd(*command, "r", "--classes", "head").err
    assert "0.png: has no labels" in mmdpd("evaluate", "set", *quick).err
    assert "holds the input" in mmdpd(*command, "set").err
