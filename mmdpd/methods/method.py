"""The two ways in which a config names a method."""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any

from mmdpd.models import ERM, Term
from mmdpd.registry import MODELS, TERMS

_OF_ERM = signature(ERM).parameters.keys()


def register_method[T: type[Term]](term: T) -> T:
    """Lets a config list a `Term` in `model.terms`, or name it as `model.type`.

    `model = dict(type="IRM", weight=10, ...)` is short for `ERM` with that as its last term.
    """

    def build_model(terms: Any = None, **settings: Any) -> ERM:
        erm = {key: value for key, value in settings.items() if key in _OF_ERM}
        own = {key: value for key, value in settings.items() if key not in _OF_ERM}
        if not isinstance(terms, Sequence):  # Which `ERM` refuses.
            terms = {**(terms or {}), "model.type": dict(own, type=term)}
        return ERM(terms=terms, **erm)

    TERMS.register_module(module=term)
    MODELS.register_module(term.__name__, module=build_model)
    return term


def starts_as_erm(model: Mapping[str, Any]) -> bool:
    """Whether a model's config trains as plain ERM does, at least until `MomentumHook`'s switch."""
    return all(_waiting(model))


def has_second_phase(model: Mapping[str, Any]) -> bool:
    return any(_waiting(model))


def _waiting(model: Mapping[str, Any]) -> list[bool]:
    """For each of a config's methods, whether it is known to wait for the switch."""
    terms = model.get("terms")
    configs = [model, *(terms.values() if isinstance(terms, Mapping) else ())]
    names = [str(config.get("type")).removeprefix("mmdpd.") for config in configs if config]
    kinds = [TERMS.module_dict.get(name) for name in names if name != "ERM"]
    return [bool(kind and kind.waits_for_switch) for kind in kinds]
