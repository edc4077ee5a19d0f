"""Time and peak memory of each feature through each interface, against `plain.py`.

All but `gpu` runs on the CPU. Needs ShanghaiTech, Mall-clip, PETS2009 and the NWPU scoring samples
under $MMDPD_DATA. --record puts the rows into docs/performance.md.
"""

import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from tables import report

HERE = Path(__file__).absolute().parent
DATA = Path(os.environ.get("MMDPD_DATA", "data")).absolute()
NWPU = DATA / "scoring/nwpu_val_raz.txt", DATA / "scoring/nwpu_val_gt.txt"
FP32 = dict(MMDPD_PRECISION="fp32")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    gflop: float = 0
    note: str = ""


def python(*arguments, **variables):
    """A whole process's cost, and its output. This one stays small: a child starts at its peak."""
    usual = dict(MMDPD_DATA=str(DATA), CUDA_VISIBLE_DEVICES="", PYTHONDONTWRITEBYTECODE="")
    env = os.environ | usual | variables
    start = time.perf_counter()
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], env=env, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
        out.seek(0), err.seek(0)
        assert status == 0, err.read()
        return cost, out.read()


def cli(command, *more, **variables):
    return python("-m", "mmdpd", *command.split(), *more, **variables)[0]


def job(*arguments, **variables):
    """The cost of the part that a function of `jobs.py` times."""
    cost, out = python(HERE / "jobs.py", *arguments, **variables)
    return cost._replace(**json.loads(out.splitlines()[-1]))


def median_of_five(run, *arguments):
    return sorted(run(*arguments) for _ in range(5))[2]


# Each section yields rows: a name, a cost, and the baseline's cost if there is one.


def machine():
    yield "a 3×3 convolution", job("convolution_rate"), None


def plain_photos():
    return {n: python(HERE / "plain.py", *Path(f"photos_{n}").glob("*.jpg"))[0] for n in (1, 4)}


def predict():
    """A shared machine's speed drifts. So the baseline runs first and last, at its better time."""
    job("write_papers_network")
    before = plain_photos()
    rows = list(our_photos())
    started = job("locator", "photos_8")
    small = cli("predict", *sorted(DATA.glob("Mall-clip/*.jpg"))[:8])
    after = plain_photos()
    one, four = min(before, after, key=lambda costs: costs[4]).values()
    each = (four.seconds - one.seconds) / 3

    def plain(count):
        return four._replace(seconds=one.seconds + (count - 1) * each)

    drift = f"{before[4].seconds:.3g} s first, {after[4].seconds:.3g} s last"
    yield "the baseline, 1 photo", one, None
    yield "the baseline, 4 photos", four._replace(note=drift), None
    _, tuned, tuned_count = rows[-1]
    for name, cost, count in rows:
        if count == tuned_count and cost is not tuned:
            cost = cost._replace(note=f"{tuned.seconds / cost.seconds:.1f}× our own run")
        yield name, cost, plain(count)
    yield "`Locator`, 8 photos, once started", started, Cost(8 * each, 0)
    yield "`predict`, 8 frames of 640×480", small, None


def our_photos():
    """Yields each command's name, cost and number of photos. The paper's network comes last."""
    for count, flags, variables in (
        (1, "", {}),
        (8, "", {}),
        (80, "", {}),
        (80, "--fast", {}),
        (8, "", FP32),
        (8, "--model large", {}),
        (8, "--model shha", {}),
        (8, "--model paper.safetensors", {}),
    ):
        cost = cli(f"predict photos_{count} {flags}", **variables)
        name = f"`predict{' ' * bool(flags)}{flags}`" + " in fp32" * bool(variables)
        name = "our own run of the paper's network" if "paper" in flags else name
        yield f"{name}, {count} photo{'s' * (count > 1)}", cost, count


def watch():
    cost = cli("watch --out counted", DATA / "PETS2009/S2L1.avi")
    frames = len(Path("counted/counts.csv").read_text().splitlines()) - 1
    note = f"{frames / cost.seconds:.1f} frames a second"
    yield f"`watch`, {frames} frames of 768×576", cost._replace(note=note), None
    yield "`report` on those", cli("report counted"), None


def papers_network():
    job("write_papers_network")
    plain = job("plain_inference")
    yield "the baseline, a photo", plain, None
    yield "`Locator`", job("inference"), plain
    plain = job("plain_step")
    yield "the baseline, a DPD step", plain, None
    cost = job("step", "dpd_shha", 1, 2, 3)
    yield "the Runner", cost._replace(gflop=plain.gflop, note=""), plain


def gpu():
    """Not run by default. The plain network has PyTorch's defaults, so TF32 convolutions."""
    on = dict(CUDA_VISIBLE_DEVICES="0")
    job("write_papers_network")
    plain = job("plain_inference", **on)
    yield "plain, a photo", plain, None
    yield "`Locator`, the paper's network", job("inference", **on), plain
    yield "`Locator`, `general` at all its scales", job("warm_locator", **on), plain
    plain = job("plain_step", 8, **on)
    yield "plain, a DPD step of 8 + 8 crops, with no loading", plain, None
    yield "Runner", job("step", "dpd_shha", 8, 20, 60, **on)._replace(gflop=plain.gflop), plain


def light_training():
    yield "a step of `quick_r18_shha`", job("step", "quick_r18_shha", 8, 33, 66), None


def scoring():
    """In turns, so that a drift in the machine's speed falls on all three alike."""
    turns = [
        (job("plain_scoring", *NWPU), job("scoring", *NWPU), cli("score", *NWPU)) for _ in range(5)
    ]
    plain, function, command = (sorted(costs)[2] for costs in zip(*turns, strict=True))
    yield "plain, NWPU val", plain, None
    yield "`score_files`, NWPU val", function, plain
    yield "`score`, NWPU val, start-up included", command, plain


def other_commands():
    yield "`--help`", cli("--help"), None
    yield "`export`", cli("export --out copy.safetensors --overwrite"), None


def tenfold():
    """Here the baseline is the same job at a tenth of the size."""
    source = "--source photos_4"
    test = "test general copy.safetensors --targets shhb --cfg-options targets.shhb.indices="
    brief = (
        "--cfg-options model.locator.backbone_weights=None val_dataloader.dataset.indices=1 "
        "targets.shhb.indices=2 train_cfg.max_iters="
    )
    cli("export --out copy.safetensors --overwrite")
    pairs = {
        "`Locator`, 4.7 and 47 megapixels": (lambda n: job("locator", f"{n}.jpg"), 6),
        "`predict`, 6 and 60 minutes of video": (
            lambda n: cli(f"predict {n}.mp4 --fast --stride 20 --pictures --csv --plot"),
            6,
        ),
        "`score_files`, an image of 2,500 and 25,000 heads": (
            lambda n: median_of_five(job, "scoring", f"found_{n}.txt", f"true_{n}.txt"),
            2500,
        ),
        "`check`, 8 and 80 photos": (lambda n: cli(f"check photos_{n}"), 8),
        "`evaluate --fast`, 8 and 80 photos": (lambda n: cli(f"evaluate photos_{n} --fast"), 8),
        "`test`, 2 and 20 photos": (lambda n: cli(f"{test}{n}"), 2),
        "`analyze`, 2 and 20 photos": (
            lambda n: cli(f"analyze photos_40 {source} --max-images {n} --overwrite"),
            2,
        ),
        "`finetune`, 6 and 60 steps": (
            lambda n: cli(f"finetune photos_8 --steps {n} --out {n}.safetensors"),
            6,
        ),
        "`adapt --steps 10`, 8 and 80 photos": (
            lambda n: cli(f"adapt photos_{n} --steps 10 --out adapted_{n}.safetensors"),
            8,
        ),
        "`train dpd_r18_shha`, 6 and 60 steps": (
            lambda n: cli(f"train dpd_r18_shha --work-dir run_{n} {brief}{n}"),
            6,
        ),
        "`sweep erm dpd`, 8 and 80 steps": (
            lambda n: cli(f"sweep erm dpd --targets shhb --out sweep_{n} {brief}{n}"),
            8,
        ),
    }
    for name, (run, size) in pairs.items():
        small, large = run(size), run(10 * size)
        yield (
            name,
            large._replace(note=f"from {small.seconds:.3g} s and {small.megabytes:.0f} MB"),
            small,
        )


SECTIONS = {
    section.__name__: section
    for section in (
        machine,
        predict,
        watch,
        papers_network,
        gpu,
        light_training,
        scoring,
        other_commands,
        tenfold,
    )
}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=SECTIONS, default=[name for name in SECTIONS if name != "gpu"]
    )
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        # So that no row pays for compiling Python, which pip does on installing.
        python("-c", "import mmdpd.engine.runs, mmdpd.workflows.predict, onnxruntime")
        if {"predict", "tenfold"} & set(args.only):
            job("write_inputs")
        for section in args.only:
            power, ratio = (-1, "Times as long") if section == "tenfold" else (1, "Speed-up")
            for name, cost, plain in SECTIONS[section]():
                row = {
                    "Work": name,
                    "Seconds": f"{cost.seconds:.3g}",
                    ratio: f"{(plain.seconds / cost.seconds) ** power:.1f}×" if plain else "",
                    "Peak MB": f"{cost.megabytes:,.0f}",
                    "GFLOP/s": f"{cost.gflop / cost.seconds:,.0f}" if cost.gflop else "",
                    "Note": cost.note,
                }
                report(f"speed_{section}", row, 1, args.record)


if __name__ == "__main__":
    main()
