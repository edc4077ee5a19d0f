#!/usr/bin/env python
"""The same as `mmdpd train`."""

import sys

from mmdpd.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
