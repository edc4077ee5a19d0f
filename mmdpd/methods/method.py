"""The two ways in which a config names a method."""

from collections.abc import Mapping
from inspect import signature
from typing import Any, TypeVar

from mmdpd.models import ERM, Term
from mmdpd.registry import MODELS, TERMS

T = TypeVar("T", bound=type[Term])
_OF_ERM = signature(ERM).parameters.keys()


def register_method(term: T) -> T:
    """Lets a config list a `Term` in `model.terms`, or name it as `model.type`.

    `model = dict(type="IRM", weight=10, ...)` is short for `ERM` with that as its last term.
    """

    def build_model(**settings: Any) -> ERM:
        return ERM(**spelled_out({**settings, "type": term.__name__}))

    TERMS.register_module(module=term)
    MODELS.register_module(term.__name__, module=build_model)
    return term


def spelled_out(model: Mapping[str, Any]) -> dict[str, Any]:
    """`ERM`'s arguments, from the config of a model whose type is `ERM` or a method."""
    erm = {key: value for key, value in model.items() if key in _OF_ERM}
    if model["type"] == "ERM" or not isinstance(terms := erm.get("terms") or {}, Mapping):
        return erm
    own = {key: value for key, value in model.items() if key not in _OF_ERM}
    return {**erm, "terms": {**terms, f"model.{model['type']}": own}}


def starts_as_erm(model: Mapping[str, Any]) -> bool:
    """Whether a model's config trains as plain ERM does, at least until `MomentumHook`'s switch."""
    if model["type"] != "ERM" and model["type"] not in TERMS:
        return False
    terms = spelled_out(model).get("terms") or {}
    kinds = [TERMS.get(term["type"]) for term in terms.values() if term]
    return all(kind and kind.waits_for_switch for kind in kinds)
