"""While a run of ours lasts, no checkpoint that mmengine loads can run code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
from mmengine.runner import CheckpointLoader

from mmdpd.models.weights import read_checkpoint

_URLS = ("http://", "https://")


@contextmanager
def loading_no_code() -> Iterator[None]:
    """Files and URLs go through our reader. For names such as open-mmlab://, torch is strict."""
    ours = dict.fromkeys(("", *_URLS), load_from_weights_only)
    with (
        patch.dict(CheckpointLoader._schemes, ours),
        patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
    ):
        os.environ.pop("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", None)
        yield


def load_from_weights_only(filename: str, map_location: object = None) -> dict[str, Any]:
    if filename.startswith(_URLS):
        with TemporaryDirectory() as folder:
            download = Path(folder, Path(filename).name)
            torch.hub.download_url_to_file(filename, str(download))
            return read_checkpoint(download)
    return read_checkpoint(Path(filename).expanduser())
