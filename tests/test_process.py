import sys

import pytest
from runs import shell

SHOW = "import os; print(os.environ.get('GOMP_SPINCOUNT'))"


@pytest.mark.parametrize(
    ("code", "variables", "expected"),
    [
        ("import mmdpd", {}, "None"),
        ("tune_process()", {}, "1000"),
        ("tune_process()", {"GOMP_SPINCOUNT": 7}, "7"),
        ("tune_process()", {"OMP_WAIT_POLICY": "ACTIVE"}, "None"),
    ],
)
def test_threads_spin_less_unless_the_user_says_otherwise(monkeypatch, code, variables, expected):
    for name in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY"):
        monkeypatch.delenv(name, raising=False)
    program = f"from mmdpd.process import tune_process; {code}; {SHOW}"
    assert shell(sys.executable, "-c", program, **variables).stdout.strip() == expected
