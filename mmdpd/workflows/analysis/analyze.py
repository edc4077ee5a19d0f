"""Every diagnostic of some models on some domains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmdpd.errors import InputError
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.analysis.advice import next_steps
from mmdpd.workflows.analysis.appearance import Appearance
from mmdpd.workflows.analysis.behaviour import Behaviour
from mmdpd.workflows.analysis.distance import patch_features, proxy_a_distance
from mmdpd.workflows.analysis.domains import Domain
from mmdpd.workflows.analysis.gallery import SideBySide
from mmdpd.workflows.analysis.statistics import dataset_statistics, unlabelled_statistics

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
        appearance, side_by_side = Appearance(), SideBySide()
        behaviours = {name: Behaviour(locator, domain) for name, locator in locators.items()}
        features: dict[str, list[np.ndarray]] = {name: [] for name in locators}
        with progress_bar() as bar:
            for scene in bar.track(domain.scenes(), min(most, domain.available)):
                appearance.add(scene)
                side_by_side.add(scene.name, {n: b.add(scene) for n, b in behaviours.items()})
                for name, network in networks.items():
                    features[name].append(patch_features(network, scene.image))
        if not appearance.colours:
            raise InputError(f"{domain.name}: has no image or frame that can be read.")
        about = dict(name=domain.name, available=domain.available, radius=domain.radius)
        statistics = (
            dataset_statistics(domain.parts)
            if domain.parts
            else unlabelled_statistics(domain.available, appearance.sizes_wh)
        )
        findings["domains"].append(
            dict(
                about,
                **appearance.summary(),
                statistics=statistics,
                side_by_side=side_by_side.entries,
            )
        )
        for name, own in features.items():
            reference = first_features.setdefault(name, own)
            # The reference's distance is between its own halves: what no shift at all looks like.
            pair = (own[::2], own[1::2]) if reference is own else (reference, own)
            run = dict(model=name, domain=domain.name, proxy_a_distance=proxy_a_distance(*pair))
            run.update(behaviours[name].summary())
            is_source = has_source and domain is domains[0]
            steps = [] if is_source else next_steps(run, domain, name)
            findings["runs"].append({**run, "next_steps": steps})
    return findings
