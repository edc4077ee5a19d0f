"""Record the runs in a folder of `mmdpd sweep` as the tables of docs/study-results.md.

Their result files are kept in `results/study/`, so that runs on several machines add up.
"""

from argparse import ArgumentParser
from fnmatch import filter as matching
from pathlib import Path
from statistics import fmean

from tables import RESULTS, report

from mmdpd.workflows.study.results import NAME, read_results
from mmdpd.workflows.study.tables import by_base, spread

# Each table's rows, as patterns of config names, with the paper's F1 on SHHB if it has one.
TABLES = dict(
    study_dpd={
        "erm": "73.4, 75.57",
        "momentum": "77.4",
        "dpd": "80.1, 78.61",
        "dpd_l1_only": "",
        "fixed_03": "70.20",
        "fixed_05": "74.69",
        "erm_long": "",
        "dpd_long": "",
    },
    study_proxies={
        "mc_dropout": "71.3",
        "colour_jitter": "74.3",
        "feature_noise_*": "73.6",
        "input_noise_*": "75.3",
    },
    study_methods={
        "rsc": "73.92",
        "efdm": "75.65",
        "irm": "75.23",
        "coral": "76.43",
        "otm_study": "76.89",
        "steerer_study": "77.45",
    },
    study_light=dict.fromkeys(("iim_r18_shha", "dpd_r18_shha", "[os]*_r18_shha"), ""),
    study_leco=dict.fromkeys(("study", "mcc*", "bnm*", "cdan*"), ""),
)
KEPT = RESULTS / "study"
OTHERS = dict(mall="Mall", scut="SCUT-HEAD", cityuhkx="CityUHK-X")


def cells(seeds, in_full):
    def each(targets, part="scores", score="f1"):
        return [fmean(run.targets[name][part][score] for name in targets) for run in seeds]

    shhb = [run.targets["shhb"] for run in seeds]
    yield "Seeds", str(len(seeds))
    yield "SHHB", spread(each(["shhb"]))
    precision, recall = (fmean(each(["shhb"], score=name)) for name in ("precision", "recall"))
    yield "P / R", f"{precision:.0f} / {recall:.0f}"
    yield "Best", f"{fmean(each(['shhb'], 'shifted')):.1f}" if "shifted" in shhb[0] else ""
    if all(OTHERS.keys() <= run.targets.keys() for run in seeds):
        if in_full:
            yield from ((title, f"{fmean(each([name])):.1f}") for name, title in OTHERS.items())
        yield "Other three", spread(each(OTHERS))
    if in_full:
        yield "Uncertainty", f"{fmean(target['uncertainty'] for target in shhb):.3f}"


def report_demo(result):
    scores = {name.title(): f"{each['scores']['f1']:.1f}" for name, each in result.targets.items()}
    report("study_demo", {"Config": f"`{result.config}`", **scores}, record=True)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for result in read_results(parser.parse_args().folder):
        if result.config.endswith("_demo"):
            report_demo(result)
        elif result.base is None and "shhb" in result.targets:
            folder = KEPT / "runs" / result.config / f"seed_{result.seed}"
            folder.mkdir(parents=True, exist_ok=True)
            result.save(folder / NAME)
    runs = by_base(read_results(KEPT))[None]
    for table, patterns in TABLES.items():
        (RESULTS / f"{table}.json").unlink(missing_ok=True)  # Or a new row would come last.
        for pattern, published in patterns.items():
            for name in matching(runs, pattern):
                row = {"Config": f"`{name}`", **dict(cells(runs[name], table == "study_dpd"))}
                report(table, row | ({"Paper": published} if published else {}), record=True)


if __name__ == "__main__":
    main()
