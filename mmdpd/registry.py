"""Child registries of MMSegmentation's, under the scope "mmdpd".

A child doesn't import its parent's parts, so it lists their modules too.
"""

from contextlib import AbstractContextManager

from mmengine.registry import Registry
from mmseg import registry as mmseg

import mmdpd.config  # noqa: F401  Lets a config inherit from "mmdpd::...".


def _child(parent: Registry, *locations: str) -> Registry:
    # With no location at all, mmengine would look for a `mmdpd.utils`, and warn.
    return Registry(parent.name, parent=parent, scope="mmdpd", locations=[*locations] or [__name__])


def own_scope() -> AbstractContextManager:
    """Inside it, our parts and MMSegmentation's go by their bare names, whatever the default."""
    return MODELS.switch_scope_and_registry("mmdpd")


# A Runner builds the model first, so the engine's DDP wrapper is in place in time.
MODELS = _child(mmseg.MODELS, "mmdpd.models", "mmdpd.methods", "mmdpd.engine")
TERMS = Registry("term", scope="mmdpd", locations=["mmdpd.methods"])

DATASETS = _child(
    mmseg.DATASETS,
    "mmdpd.datasets.benchmarks",
    "mmdpd.datasets.crowd",
    "mmdpd.datasets.empty",
    "mmdpd.datasets.generated",
    "mmdpd.datasets.model_labelled",
    "mmdpd.datasets.portraits",
    "mmdpd.datasets.unlabelled",
)
DATA_SAMPLERS = _child(mmseg.DATA_SAMPLERS, "mmdpd.datasets.mixing")
TRANSFORMS = _child(mmseg.TRANSFORMS, "mmdpd.datasets.transforms")
METRICS = _child(mmseg.METRICS, "mmseg.evaluation", "mmdpd.evaluation.metric")

HOOKS = _child(mmseg.HOOKS, "mmseg.engine", "mmdpd.engine")
LOOPS = _child(mmseg.LOOPS, "mmdpd.engine")
OPTIM_WRAPPERS = _child(mmseg.OPTIM_WRAPPERS, "mmdpd.engine")
PARAM_SCHEDULERS = _child(mmseg.PARAM_SCHEDULERS, "mmseg.engine", "mmdpd.engine")

# These hold nothing of ours, but mmengine warns of each registry that a scope lacks.
EVALUATOR = _child(mmseg.EVALUATOR)
LOG_PROCESSORS = _child(mmseg.LOG_PROCESSORS)
MODEL_WRAPPERS = _child(mmseg.MODEL_WRAPPERS)
OPTIMIZERS = _child(mmseg.OPTIMIZERS)
OPTIM_WRAPPER_CONSTRUCTORS = _child(mmseg.OPTIM_WRAPPER_CONSTRUCTORS, "mmseg.engine")
VISBACKENDS = _child(mmseg.VISBACKENDS)
VISUALIZERS = _child(mmseg.VISUALIZERS, "mmseg.visualization")
WEIGHT_INITIALIZERS = _child(mmseg.WEIGHT_INITIALIZERS)
