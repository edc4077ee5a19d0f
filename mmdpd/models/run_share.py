from mmengine.logging import MessageHub


def run_share() -> float:
    """How much of the current run is done, from 0 to 1. Outside a run it is 1."""
    hub = MessageHub.get_current_instance()
    return hub.get_info("iter", 1) / hub.get_info("max_iters", 1)
