"""Train and score configs × seeds × targets, and write the tables that compare them."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli import report
from mmdpd.cli.run_options import add_override_options, config_from
from mmdpd.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "configs",
        nargs="*",
        metavar="CONFIG",
        help="files or names; default: every baseline and ablation",
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], metavar="N", help="default: 0")
    parser.add_argument("--targets", nargs="+", metavar="NAME", help="default: all that are there")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("work_dirs/sweep"),
        metavar="DIR",
        help="default: %(default)s. What is done there already is not done again",
    )
    parser.add_argument("--tables-only", action="store_true", help="only report on the runs in DIR")
    add_override_options(parser)


def run(args: Namespace) -> int:
    from mmdpd.workflows.study.report import write_report

    failures, targets = (0, args.targets) if args.tables_only else _sweep(args)
    print(write_report(args.out, targets))
    failed = f" {failures} of the runs failed; the same command tries them again." * bool(failures)
    print(f"The tables and curves are in {args.out}.{failed}", file=sys.stderr)
    return 1 if failures else 0


def _sweep(args: Namespace) -> tuple[int, list[str]]:
    """How many runs failed, and the targets that all of them have."""
    from mmdpd.config import CONFIGS, find_config
    from mmdpd.formats.files import holding
    from mmdpd.workflows.study.plan import plan_runs
    from mmdpd.workflows.study.sweep import sweep

    study = [path for part in ("baselines", "ablations") for path in CONFIGS.glob(f"{part}/*.py")]
    paths: dict[str, Path] = {}
    for path in map(find_config, args.configs) if args.configs else sorted(study):
        if not paths.setdefault(path.stem, path).samefile(path):
            raise InputError(f"{path}: has the name of {paths[path.stem]}. Rename one of them.")
    configs = {name: config_from(args, str(path)) for name, path in paths.items()}
    base = args.base and find_config(args.base).stem
    failures = 0
    with holding(args.out, "sweep"):
        runs = plan_runs(configs, args.seeds, args.targets, args.out, base)
        for error in sweep(runs):
            report(error)
            failures += 1
    return failures, [name for name in runs[0].targets if all(name in r.targets for r in runs)]
