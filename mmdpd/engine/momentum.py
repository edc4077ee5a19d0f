"""Hooks for DPD's second phase."""

from typing import Any

import torch
from mmengine.dist import broadcast
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmdpd.engine.batches import SECOND_PHASE, SecondCropHook
from mmdpd.engine.distributed import unwrapped
from mmdpd.errors import InputError
from mmdpd.registry import HOOKS


@HOOKS.register_module()
class MomentumHook(Hook):
    """Keeps the momentum model: a copy of the locator at the switch, and then its average.

    It brings along the `SecondCropHook`, without whose crops that model would have no use.

    Args:
        momentum: μ of Eq. 23.
        start: The share of the run that is plain ERM.
    """

    def __init__(self, momentum: float = 0.99, start: float = 0.5) -> None:
        for name, share in dict(momentum=momentum, start=start).items():
            if not 0 <= share <= 1:
                raise InputError(f"MomentumHook's {name} is {share}. Give a share, from 0 to 1.")
        self.momentum, self.start = momentum, start

    def switch_step(self, max_iters: int) -> int:
        return int(self.start * max_iters)

    def before_train(self, runner: Runner) -> None:
        _require(runner, "momentum", self)
        if not any(isinstance(hook, SecondCropHook) for hook in runner.hooks):
            runner.register_hook(SecondCropHook(), self.priority)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        hub, model = runner.message_hub, unwrapped(runner.model)
        if not hub.get_info(SECOND_PHASE) and runner.iter >= self.switch_step(runner.max_iters):
            runner.logger.info(f"ERM ends, and the DPD phase starts at step {runner.iter + 1}.")
            model.momentum.load_state_dict(model.locator.state_dict())
            hub.update_info(SECOND_PHASE, True)

    @torch.no_grad()
    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if runner.message_hub.get_info(SECOND_PHASE):
            model = unwrapped(runner.model)
            averaged, current = (
                [tensor for tensor in part.state_dict().values() if tensor.is_floating_point()]
                for part in (model.momentum, model.locator)
            )
            torch._foreach_lerp_(averaged, current, 1 - self.momentum)  # Eq. 23


@HOOKS.register_module()
class GeneratorRestartHook(Hook):
    """Draws the generator's weights afresh `every` so many steps of a run. The paper doesn't."""

    def __init__(self, every: int) -> None:
        self.every = every

    def before_train(self, runner: Runner) -> None:
        _require(runner, "generator", self)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if runner.message_hub.get_info(SECOND_PHASE) and runner.iter % self.every == 0:
            generator = unwrapped(runner.model).generator
            for layer in generator.modules():
                if reset := getattr(layer, "reset_parameters", None):
                    reset()
            for parameter in generator.parameters():
                broadcast(parameter.data)
                runner.optim_wrapper.optimizer.state.pop(parameter, None)


def _require(runner: Runner, part: str, hook: Hook) -> None:
    if not hasattr(unwrapped(runner.model), part):
        raise InputError(
            f"{type(hook).__name__} needs a model with a `{part}`, such as type='DPD'. To train "
            "without one, remove the hook, as by default_hooks.momentum=None."
        )
