"""The classification example over three seeds. It takes the example's options, and --record."""

import sys
from pathlib import Path
from statistics import fmean

from tables import report

from mmdpd.process import tune_process

sys.path.append(str(Path(__file__).parents[1] / "examples/classification"))
from train import options, run


def main():
    parser = options()
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    tune_process()
    for method in args.methods:
        runs = [run(method, args).values() for args.seed in range(3)]
        accuracy, worst, intra, inter = zip(*runs, strict=True)
        row = {
            "Task": f"{args.source.name} → {args.target.name}",
            "Method": f"`{method}`",
            "Mean": f"{fmean(accuracy):.1f}",
            "By seed": ", ".join(f"{each:.1f}" for each in accuracy),
            "Worst class": ", ".join(f"{each:.0f}" for each in worst),
            "Intra-class": f"{fmean(intra):.3f}",
            "Inter-class": f"{fmean(inter):.3f}",
        }
        report("classification", row, 2, args.record)


if __name__ == "__main__":
    main()
