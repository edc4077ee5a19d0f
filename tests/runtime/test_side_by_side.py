"""Several images at once, each on its share of the cores."""

import json
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmdpd import InputError, Locator
from mmdpd.datasets.generated import GeneratedCrowdDataset

SCENES = [scene["inputs"][:96, :128] for scene in GeneratedCrowdDataset(count=8)]


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.delenv("MMDPD_PRECISION", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def test_predict_gives_each_image_its_own_heads_in_order(mmdpd):
    for number, scene in enumerate(SCENES):
        Image.fromarray(scene).save(f"{number}.png")
    Path("3a.png").write_text("damaged")

    outcome = mmdpd("predict", *sorted(Path().glob("*.png")), "--out", "out", "--model", "general")

    assert outcome.code == 1 and "3a.png" in outcome.err
    lines = Path("out/predictions.jsonl").read_text().splitlines()
    alone = Locator("general", "cpu")
    expected = [pytest.approx(alone(scene).scores.tolist(), abs=1e-3) for scene in SCENES]
    assert any(json.loads(line)["count"] for line in lines)
    assert [json.loads(line)["scores"] for line in lines] == expected


def test_evaluate_scores_each_image_against_its_own_labels(mmdpd):
    alone = Locator("general", "cpu")
    for number, scene in enumerate(SCENES):
        Image.fromarray(scene).save(f"{number}.png")
        np.savetxt(f"{number}.csv", alone(scene).points, "%.2f", ",", header="x,y", comments="")

    scores = json.loads(mmdpd("evaluate", ".", "--json", "--model", "general").out)

    assert (scores["images"], scores["f1"]) == (len(SCENES), 100)


def test_each_reads_little_ahead_and_leaves_the_locator_whole():
    locator, taken = Locator("general", "cpu", at_once=4), count()
    assert locator.forward.at_once == 2
    results = locator.each(locator, (SCENES[0] for _ in taken))
    first = next(results)
    results.close()
    assert next(taken) < 6
    assert len(locator(SCENES[0])) == len(first)
    with pytest.raises(InputError, match=r"missing\.jpg"):
        list(locator.each(locator, [SCENES[0], "missing.jpg"]))
