from mmengine.dist import all_reduce, get_world_size
from torch import Tensor


def sum_over_ranks(local: Tensor) -> Tensor:
    """The sum over all processes, for a loss that is not a mean over crops."""
    total = local.detach().clone()
    all_reduce(total)
    # DDP will average the ranks' gradients, where a sum needs them added.
    return total + get_world_size() * (local - local.detach())
