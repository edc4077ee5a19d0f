from typing import Any

import torch
from mmengine.dist import broadcast
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmdpd.engine.distributed import unwrapped
from mmdpd.registry import HOOKS

# In the message hub, which a resumed run gets back and a run from `load_from` doesn't.
_STARTED = "dpd_phase"


@HOOKS.register_module()
class MomentumHook(Hook):
    """Runs DPD's second phase: it adds a second crop to each step, and averages the weights.

    Args:
        momentum: μ of Eq. 23.
        start: The share of the run that is plain ERM.
        restart_every: Draw the generator's weights afresh after this many steps. The paper doesn't.
    """

    def __init__(
        self, momentum: float = 0.99, start: float = 0.5, restart_every: int | None = None
    ) -> None:
        self.momentum = momentum
        self.start = start
        self.restart_every = restart_every

    def switch_step(self, max_iters: int) -> int:
        return int(self.start * max_iters)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        hub, model = runner.message_hub, unwrapped(runner.model)
        since_switch = runner.iter - self.switch_step(runner.max_iters)
        if not hub.get_info(_STARTED) and since_switch >= 0:
            runner.logger.info(f"The DPD phase starts after {runner.iter} steps of ERM.")
            model.momentum.load_state_dict(model.locator.state_dict())
            hub.update_info(_STARTED, True)
        if hub.get_info(_STARTED):
            data_batch["second"] = next(runner.train_loop.dataloader_iterator)
            if self.restart_every and since_switch > 0 and since_switch % self.restart_every == 0:
                _restart(model.generator, runner.optim_wrapper.optimizer)

    @torch.no_grad()
    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if runner.message_hub.get_info(_STARTED):
            model = unwrapped(runner.model)
            averaged, current = (
                [tensor for tensor in part.state_dict().values() if tensor.is_floating_point()]
                for part in (model.momentum, model.locator)
            )
            torch._foreach_lerp_(averaged, current, 1 - self.momentum)  # Eq. 23


def _restart(generator: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    for layer in generator.modules():
        if reset := getattr(layer, "reset_parameters", None):
            reset()
    for parameter in generator.parameters():
        broadcast(parameter.data)
        optimizer.state.pop(parameter, None)
