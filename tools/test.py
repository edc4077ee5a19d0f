#!/usr/bin/env python
"""The same as `mmdpd test`."""

import sys

from mmdpd.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
