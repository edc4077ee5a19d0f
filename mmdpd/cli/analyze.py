"""Report what fails on cameras or datasets, what to do next, and how far they are."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from mmdpd.cli.label_options import add_label_options, label_options, refuse_unused
from mmdpd.cli.model_options import add_plugin_option, positive_integer
from mmdpd.cli.scores import add_radius_option
from mmdpd.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help="a folder, labelled or not; a video; or a target's name, such as shhb",
    )
    parser.add_argument(
        "--model",
        action="append",
        metavar="NAME|FILE",
        help="once for each model to compare; 'bundled' is the default one",
    )
    add_plugin_option(parser)
    parser.add_argument(
        "--source", metavar="DATA", help="stands for the training data; default: shha_val, if there"
    )
    parser.add_argument(
        "--config", default="heads_r18_shha", help="where targets' names are looked up"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("analysis"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier report in DIR")
    parser.add_argument(
        "--max-images",
        type=positive_integer,
        default=100,
        metavar="N",
        help="of each DATA, at even steps; default: %(default)s",
    )
    parser.add_argument("--no-labels", action="store_true", help="look for none in the folders")
    add_radius_option(parser, "large for a folder of boxes, 8 pixels for one of points")
    add_label_options(parser)


def run(args: Namespace) -> int:
    from mmdpd.config import load_config
    from mmdpd.datasets.base import MissingDataset
    from mmdpd.formats.files import check_apart, mark_as_results
    from mmdpd.runtime.model_file import ModelFile
    from mmdpd.runtime.names import DEFAULT
    from mmdpd.workflows.analysis.analyze import analyze
    from mmdpd.workflows.analysis.domains import Domain, open_domain
    from mmdpd.workflows.analysis.report import FILES, write_report

    for path in (args.out / name for name in FILES):
        if path.exists() and not args.overwrite:
            raise InputError(f"{path}: is there already. Choose another --out, or --overwrite.")
    names = [DEFAULT if name == "bundled" else name for name in args.model or [DEFAULT]]
    models = {name: ModelFile.read(name) for name in names}
    config, labels = load_config(args.config), None if args.no_labels else label_options(args)

    def domain(name: str) -> Domain:
        return open_domain(name, config, args.max_images, args.radius, labels)

    source = [domain(args.source)] if args.source else []
    if not source and "shha_val" in config.get("optional_targets", {}):
        with suppress(MissingDataset):
            source = [domain("shha_val")]
    others = [name for name in dict.fromkeys(args.data) if not source or name != source[0].name]
    domains = [*source, *map(domain, others)]
    if not any(domain.label_options for domain in domains):
        refuse_unused({**label_options(args), "radius": args.radius}, "no folder has labels")
    check_apart(args.out, (path for domain in domains for path in domain.paths))
    if not any(args.out.glob("*")):  # A folder with files of the user's stays theirs.
        mark_as_results(args.out)
    print(write_report(analyze(models, domains, args.max_images, bool(source)), args.out))
    return 0
