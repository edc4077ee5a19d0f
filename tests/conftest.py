import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MMDPD_DATA"):
        pytest.skip("needs real datasets: set MMDPD_DATA")
    return Path(os.environ["MMDPD_DATA"])
