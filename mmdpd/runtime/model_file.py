"""Model files: a locator's weights in safetensors, with its settings as JSON and no code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mmengine.config import Config
from mmengine.device import get_device
from mmengine.registry import Registry
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from mmdpd.errors import InputError
from mmdpd.formats.files import replacing
from mmdpd.models import IIMLocator
from mmdpd.models.compact import compact, expanded
from mmdpd.models.weights import LOCATOR, check_fit, in_our_names, locator_weights, read_checkpoint
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.registry import MODELS
from mmdpd.runtime.names import model_path
from mmdpd.runtime.retuned import retuned
from mmdpd.runtime.settings import from_metadata, is_onnx, reading, to_metadata

# Settings with which a part would open another file, or import a package.
_OUTSIDE = {"backbone_weights", "init_cfg", "pretrained", "checkpoint_path", "_scope_"}


@dataclass(frozen=True)
class ModelFile:
    """A trained locator, and how to decode it.

    Attributes:
        config: The locator's, which includes its input normalisation.
        source: Where it came from, for messages.
    """

    config: dict[str, Any]
    pipeline: Pipeline
    weights: dict[str, Tensor]
    source: Path

    @classmethod
    def read(cls, model: str | Path | None = None) -> Self:
        """A model by its name or its file, or else the default one."""
        path = model_path(model)
        if is_onnx(path):
            raise InputError(f"{path}: ONNX only predicts. Give the file it was exported from.")
        with reading(path, SafetensorError), safe_open(path, "pt") as file:
            settings = from_metadata(file.metadata())
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            pipeline = retuned(settings["pipeline"], model)
            return cls(settings["locator"], pipeline, expanded(weights), path)

    @classmethod
    def from_run(cls, config: Config, checkpoint: Path) -> Self:
        """The locator alone, of whatever method trained it."""
        stored = read_checkpoint(checkpoint)["state_dict"]
        weights = locator_weights(in_our_names(stored, config.model.locator, checkpoint))
        try:
            pipeline = Pipeline(**config.model.test_cfg.to_dict())
        except TypeError as error:
            raise InputError(f"{config.filename}: in test_cfg, {error}.") from error
        return cls(_self_contained(config.model.locator.to_dict()), pipeline, weights, checkpoint)

    def build(self) -> IIMLocator:
        self._check_parts(self.config)
        try:
            locator = MODELS.build({**self.config, "_scope_": "mmdpd"})
        except (AssertionError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{self.source}: its network can't be built: {error}") from error
        if not isinstance(locator, IIMLocator):
            raise InputError(f"{self.source}: its network is not a locator.")
        check_fit(self.weights, locator.state_dict(prefix=LOCATOR), self.source)
        locator.load_state_dict({k.removeprefix(LOCATOR): v for k, v in self.weights.items()})
        return locator

    def build_on(self, device: str | None) -> IIMLocator:
        """The locator on a device: by default a GPU if there is one."""
        locator = self.build()
        try:
            return locator.to(device or get_device())
        except (AssertionError, RuntimeError) as error:
            raise InputError(f"The device {device!r} can't be used: {error}") from error

    def save(self, path: Path) -> None:
        locator = self.build()
        config = {**self.config, "mean": locator.mean.tolist(), "std": locator.std.tolist()}
        weights = compact(locator, LOCATOR)
        with replacing(path) as scratch:
            scratch.write_bytes(save(weights, to_metadata(self.pipeline, locator=config)))

    def _check_parts(self, setting: Any) -> None:
        """Refuse all but registered parts: mmengine would import any other name, and call it."""
        if isinstance(setting, dict):
            if outside := _OUTSIDE & setting.keys():
                raise InputError(f"{self.source}: refused, as it sets {outside.pop()}.")
            if "type" in setting and not _is_registered(setting["type"], MODELS):
                raise InputError(
                    f"{self.source}: {setting['type']!r} is not a registered model part. If it is "
                    "your own, import its module first, or name that with --plugin."
                )
            setting = list(setting.values())
        if isinstance(setting, list | tuple):
            for inner in setting:
                self._check_parts(inner)


def _is_registered(name: object, registry: Registry | None) -> bool:
    if registry is None or not isinstance(name, str):
        return False
    return name in registry.module_dict or _is_registered(name, registry.parent)


def _self_contained(setting: Any) -> Any:
    if not isinstance(setting, dict):
        return setting
    return {key: _self_contained(value) for key, value in setting.items() if key not in _OUTSIDE}
