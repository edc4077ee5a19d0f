from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmdpd.engine.distributed import unwrapped
from mmdpd.errors import InputError
from mmdpd.registry import HOOKS
from mmdpd.runtime.model_file import ModelFile


@HOOKS.register_module()
class WarmStartHook(Hook):
    """Starts a larger network from a model: each weight of the same name and shape is taken."""

    def __init__(self, model: str) -> None:
        self.model = model

    def before_train(self, runner: Runner) -> None:
        if runner.iter or runner.cfg.get("load_from"):
            return
        network, stored = unwrapped(runner.model), ModelFile.read(self.model).weights
        shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
        shared = {name: value for name, value in stored.items() if value.shape == shapes.get(name)}
        if not shared:
            raise InputError(f"{self.model}: has no weight that fits this network.")
        network.load_state_dict(shared, strict=False)
        runner.logger.info(f"{len(shared)} of {len(shapes)} tensors start from {self.model}.")
