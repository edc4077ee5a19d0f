from pathlib import Path

import pytest

from mmdpd.workflows.study.results import Result


def save(config, seed, f1_by_target, base=None, radius=8):
    targets = {
        name: dict(
            dataset=dict(radius=radius),
            scores=dict(f1=f1, precision=f1 + 5, recall=f1 - 5),
            split=dict(f1=f1 + 1),
        )
        for name, f1 in f1_by_target.items()
    }
    curve = [dict(step=1, loss=2, threshold=0.5), dict(step=2, loss=1, threshold=0.4)]
    folder = Path("out/runs", config + (base or ""), f"seed_{seed}")
    Result(config, base, seed, 1200, "digest", curve, targets).save(folder / "result.json")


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
        *("72.0 ± 2.0", "77.0 / 67.0", "73.0 ± 2.0"),
        *("60.0 ± 0.0", "65.0 / 55.0", "61.0 ± 0.0"),
        *("66.0 ± 1.0", "67.0 ± 1.0", "0.40"),
    ]
    assert cells(out, "rsc")[-3:-1] == ["45.0", "46.0"]
    assert [title in out for title in ("Table 3", "Table 4", "Table 5")] == [True, False, True]
    assert r"erm & 3 & 1,200 & 72.0 $\pm$ 2.0 &" in Path("out/tables.tex").read_text()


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
