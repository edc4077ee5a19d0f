"""Print a config with all that it inherits, as a run would read it."""

from argparse import ArgumentParser, Namespace

from mmdpd.cli.run_options import add_config_options, config_from


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)


def run(args: Namespace) -> int:
    print(config_from(args).pretty_text, end="")
    return 0
