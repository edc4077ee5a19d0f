import os
from pathlib import Path
from typing import NamedTuple

import pytest

from mmdpd.cli import main
from mmdpd.runtime import names

names.DEFAULT = "shha"  # It is quicker. The tests of `general` name it.


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MMDPD_DATA"):
        pytest.skip("needs real datasets: set MMDPD_DATA")
    return Path(os.environ["MMDPD_DATA"])


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def mmdpd(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
        return Outcome(code, *capsys.readouterr())

    return run
