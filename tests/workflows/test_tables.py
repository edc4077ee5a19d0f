import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from runs import ROOT, shell

from mmdpd.heads import Heads
from mmdpd.pipeline.maps import TileMaps
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.workflows.study.figures import make_figures
from mmdpd.workflows.study.measures import measure
from mmdpd.workflows.study.results import Result


def result(config, seed, f1_by_target, base=None, radius=8):
    targets = {
        name: dict(
            dataset=dict(radius=radius),
            scores=dict(f1=f1, precision=f1 + 5, recall=f1 - 5),
            split=dict(f1=f1 + 1),
            shifted=dict(f1=f1 + 2, shift=0.05 * seed),
            uncertainty=f1 / 1000,
        )
        for name, f1 in f1_by_target.items()
    }
    curve = [dict(step=1, loss=2, threshold=0.5), dict(step=2, loss=1, threshold=0.4)]
    return Result(config, base, seed, 1200, "digest", curve, targets)


def save(config, seed, f1_by_target, base=None, radius=8):
    folder = Path("out/runs", config + (base or ""), f"seed_{seed}")
    result(config, seed, f1_by_target, base, radius).save(folder / "result.json")


def cells(text, start):
    [line, *_] = [line for line in text.splitlines() if line.startswith(f"| {start} ")]
    return [cell.strip() for cell in line.split("|")[1:-1]]


def test_tables_hold_the_mean_and_deviation_over_seeds(mmdpd):
    for seed, f1 in enumerate((70, 72, 74)):
        save("erm", seed, dict(a=f1, b=60))
    save("rsc", 0, dict(a=50, b=40, extra=0))

    out = mmdpd("sweep", "--tables-only", "--out", "out").out

    assert cells(out, "erm") == [
        *("erm", "3", "1,200"),
        *("72.0 ± 2.0", "77.0 / 67.0", "74.0 (+0.05)", "73.0 ± 2.0"),
        *("60.0 ± 0.0", "65.0 / 55.0", "62.0 (+0.05)", "61.0 ± 0.0"),
        *("66.0 ± 1.0", "68.0 (+0.05)", "67.0 ± 1.0", "0.40"),
    ]
    assert cells(out, "rsc")[-4:-1] == ["45.0", "47.0 (+0.00)", "46.0"]
    assert cells(out.split("Table 2")[1], "erm") == ["erm", "0.072", "0.060"]
    assert [title in out for title in ("Table 3", "Table 4", "Table 5")] == [True, False, True]
    assert r"erm & 3 & 1,200 & 72.0 $\pm$ 2.0 &" in Path("out/tables.tex").read_text()


def test_figs_10_and_11_are_drawn_from_their_rows():
    rows = dict(erm=(70, 75, 71), batch_4=(60,), dpd=(80,), dpd_l1_only=(78,))
    runs = {
        name: [result(name, seed, dict(a=f1)) for seed, f1 in enumerate(f1s)]
        for name, f1s in rows.items()
    }

    figures = dict(make_figures(runs, ["a"]))

    assert [line.get_ydata().tolist() for line in figures["fig_10"].axes[1].lines] == [
        [0.5, 0.4]
    ] * 2
    marked = {y for line in figures["fig_11"].axes[0].lines for y in line.get_ydata()}
    assert {70, 71, 75, 60} <= marked and 80 not in marked
    assert [name for name, _ in make_figures(dict(erm=runs["erm"]), ["a"])] == ["curves"]


def test_the_best_shift_and_the_uncertainty_are_measured_from_the_maps():
    """Two heads of 0.9 with a bridge of 0.42 between them, under a threshold of 0.3."""
    image = np.zeros((32, 64, 3), np.uint8)
    image[15:18, 10:50] = 42
    image[6:27, 6:27] = image[6:27, 36:57] = 90
    truth = Heads.from_sizes([[16, 16], [46, 16]], [[8, 8]] * 2)
    sample = SimpleNamespace(img_id="bridge", gt_heads=truth)

    class Dataset(list):
        radius, scale = 4, 1

    def forward(tiles):
        confidences = tiles[..., 0].astype(np.float32) / 100
        return [TileMaps(each, np.full_like(each, 0.3)) for each in confidences]

    locator = SimpleNamespace(pipeline=Pipeline(), forward=forward)
    found = measure(locator, Dataset([dict(inputs=image, data_samples=sample)]))

    assert (found["scores"]["f1"], found["shifted"]["f1"]) == (0, 100)
    assert found["shifted"]["shift"] == 0.15
    assert found["uncertainty"] == pytest.approx(-0.9 * np.log(0.9), rel=1e-4)


def test_each_base_has_its_own_tables_and_names_stay_text(mmdpd):
    save("erm", 0, dict(a=70))
    save("erm", 0, dict(a=10), base="narrow")
    save("_50%&$\\x$|", 0, dict(a=70))

    out = mmdpd("sweep", "--tables-only", "--out", "out").out

    assert cells(out.split("on narrow")[1], "erm")[1:4] == ["1", "1,200", "10.0"]
    assert r"\_50\%\&\$\textbackslash{}x\$" in Path("out/tables.tex").read_text()
    assert Path("out/curves_on_narrow.png").exists()


@pytest.mark.parametrize(("text", "message"), [("{", "damaged"), ('{"version": 2}', "newer mmdpd")])
def test_a_bad_result_file_is_named(mmdpd, text, message):
    save("erm", 0, dict(a=70))
    Path("out/runs/erm/seed_0/result.json").write_text(text)
    outcome = mmdpd("sweep", "--tables-only", "--out", "out")
    assert (outcome.code, "result.json: " in outcome.err, message in outcome.err) == (1, True, True)


def test_a_column_never_mixes_two_definitions_of_a_target(mmdpd):
    save("erm", 0, dict(a=70))
    save("dpd", 0, dict(a=90), radius=16)
    assert "a is not the same target" in mmdpd("sweep", "--tables-only", "--out", "out").err


@pytest.mark.slow
def test_a_sweeps_rows_are_written_into_the_manual(mmdpd, tmp_path):
    for seed in (0, 1):
        save("dpd", seed, dict(shhb=78 + 2 * seed, mall=60, scut=70, cityuhkx=80))
    shutil.copytree(ROOT / "benchmarks", "benchmarks", ignore=shutil.ignore_patterns("*.json"))
    (page := Path("docs/page.md")).parent.mkdir()
    page.write_text("<!-- table: study_dpd -->\n<!-- end -->\n")
    assert shell(sys.executable, "benchmarks/study.py", "out", cwd=tmp_path).returncode == 0
    row = [cell.strip() for cell in page.read_text().splitlines()[4].split("|")]
    assert row[1:4] == ["`dpd`", "2", "79.0 ± 1.4"]
    assert "70.0 ± 0.0" in row
