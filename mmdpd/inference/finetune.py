"""Fine-tuning a model file on a user's labelled folder."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import nn

from mmdpd.config import load_config
from mmdpd.engine.runs import train
from mmdpd.inference.model_file import ModelFile


def finetune(model: ModelFile, folder: Path, steps: int | None, **label_options: Any) -> ModelFile:
    """The model after further training on every image of the folder."""
    locator = model.build()  # Refuses a file that names anything but model parts.
    config = load_config("shipped/finetune")
    config.model.update(locator=None, test_cfg=None)  # So that nothing is merged in.
    config.model.update(locator=model.config, test_cfg=model.pipeline.settings())
    config.model.loss.l1 = float(isinstance(locator.head.threshold, nn.Module))
    config.train_dataloader.dataset.update(data_root=str(folder), **label_options)
    config.train_cfg.max_iters = steps or config.train_cfg.max_iters
    config.load_from = str(model.source)
    with TemporaryDirectory() as config.work_dir:
        checkpoint = train(config, launcher="none")
        assert checkpoint is not None
        return ModelFile.from_run(config, checkpoint)
