"""Every diagnostic of some models on some domains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.models import IIMLocator
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.analysis.advice import next_steps
from mmdpd.workflows.analysis.appearance import Appearance
from mmdpd.workflows.analysis.behaviour import Behaviour
from mmdpd.workflows.analysis.distance import patch_features, proxy_a_distance
from mmdpd.workflows.analysis.domains import Domain
from mmdpd.workflows.analysis.gallery import SideBySide
from mmdpd.workflows.analysis.statistics import dataset_statistics, unlabelled_statistics
from mmdpd.workflows.scoring import Scene, score_scenes

FORMAT_VERSION = 1


def analyze(
    models: Mapping[str, ModelFile], domains: Sequence[Domain], most: int, has_source: bool
) -> dict[str, Any]:
    """The findings. Distances are from the first domain, which `has_source` says is the source."""
    locators = {name: Locator(model) for name, model in models.items()}
    networks = {name: model.build_on(None).eval() for name, model in models.items()}
    first_features: dict[str, list[np.ndarray]] = {}
    findings: dict[str, Any] = dict(
        version=FORMAT_VERSION,
        reference=domains[0].name,
        has_source=has_source,
        domains=[],
        runs=[],
    )
    for domain in domains:
        visit = _Visit(domain, locators, networks)
        scores = score_scenes(domain.scenes(), min(most, domain.available), domain.radius, visit)
        findings["domains"].append(visit.summary())
        for name, own in visit.features.items():
            reference = first_features.setdefault(name, own)
            # The reference's distance is between its own halves: what no shift at all looks like.
            pair = (own[::2], own[1::2]) if reference is own else (reference, own)
            run = dict(model=name, domain=domain.name, proxy_a_distance=proxy_a_distance(*pair))
            run.update(visit.behaviours[name].summary(scores[name]))
            is_source = has_source and domain is domains[0]
            steps = [] if is_source else next_steps(run, domain, name)
            findings["runs"].append({**run, "next_steps": steps})
    return findings


class _Visit:
    """Gives each model's heads for a scene, and gathers all else that the scene shows."""

    def __init__(
        self, domain: Domain, locators: Mapping[str, Locator], networks: Mapping[str, IIMLocator]
    ) -> None:
        self.domain, self.networks = domain, networks
        self.appearance, self.side_by_side = Appearance(), SideBySide()
        self.behaviours = {name: Behaviour(locator, domain) for name, locator in locators.items()}
        self.features: dict[str, list[np.ndarray]] = {name: [] for name in locators}

    def __call__(self, scene: Scene) -> dict[str, Heads]:
        self.appearance.add(scene)
        outcomes = {name: behaviour.add(scene) for name, behaviour in self.behaviours.items()}
        self.side_by_side.add(scene.name, outcomes)
        for name, network in self.networks.items():
            self.features[name].append(patch_features(network, scene.image))
        return {name: outcome.heads for name, outcome in outcomes.items()}

    def summary(self) -> dict[str, Any]:
        domain = self.domain
        if not self.appearance.colours:
            raise InputError(f"{domain.name}: has no image or frame that can be read.")
        statistics = (
            dataset_statistics(domain.parts)
            if domain.parts
            else unlabelled_statistics(domain.available, self.appearance.sizes_wh)
        )
        return dict(
            name=domain.name,
            available=domain.available,
            radius=domain.radius,
            **self.appearance.summary(),
            statistics=statistics,
            side_by_side=self.side_by_side.entries,
        )
