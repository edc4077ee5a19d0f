from uuid import uuid4

import numpy as np
import pytest
import torch
from mmengine.registry import DefaultScope


@pytest.fixture(autouse=True)
def in_mmsegs_scope():
    """As in a process of MMSegmentation's, which knows nothing of ours."""
    torch.manual_seed(0)
    np.random.seed(0)
    DefaultScope.get_instance(uuid4().hex, scope_name="mmseg")
    yield
    DefaultScope.get_instance(uuid4().hex, scope_name="mmdpd")
