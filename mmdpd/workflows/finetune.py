"""Training a model file further."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine.config import Config
from torch import nn

from mmdpd.config import load_config
from mmdpd.engine.runs import train
from mmdpd.models.decode_heads.density_head import BaseDensityHead
from mmdpd.runtime.model_file import ModelFile


def finetune(model: ModelFile, folder: Path, steps: int | None, **label_options: Any) -> ModelFile:
    """The model after further training on every image of a labelled folder."""
    config = load_config("shipped/finetune")
    config.train_dataloader.dataset.update(data_root=str(folder), **label_options)
    config.train_cfg.max_iters = steps or config.train_cfg.max_iters
    if isinstance(head := model.build().head, BaseDensityHead):
        config.model.loss = None  # It has its own.
    else:
        config.model.loss.l1 = float(isinstance(head.threshold, nn.Module))
    suit_data_to(model, config)
    return train_further(model, config)


def suit_data_to(model: ModelFile, config: Config) -> None:
    """Crops are as bright as the model will see them, and no guess spoils its true sizes."""
    for step in config.train_dataloader.dataset.pipeline:
        if step["type"] == "LoadTrainImage":
            step["brighten_to"] = model.pipeline.brighten_to
        elif step["type"] == "PackTrainInputs":
            step["guessed_extents"] = model.pipeline.head_aspect is None


def train_further(model: ModelFile, config: Config) -> ModelFile:
    """Run a config with the model's network, weights and decoding in place of its own."""
    model.build()  # Refuses a file that names anything but model parts.
    config.model.update(locator=None, test_cfg=None)  # So that nothing is merged in.
    config.model.update(locator=model.config, test_cfg=model.pipeline.settings())
    config.load_from = str(model.source)
    with TemporaryDirectory() as config.work_dir:
        checkpoint = train(config, launcher="none")
        assert checkpoint is not None
        return ModelFile.from_run(config, checkpoint)
