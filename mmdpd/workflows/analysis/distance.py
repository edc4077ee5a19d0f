"""Proxy A-distance: how easily a classifier tells two domains' features apart (DPD, Eq. 12)."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch

from mmdpd.models import IIMLocator
from mmdpd.pipeline.maps import PADDING_RGB

MIN_IMAGES = 4
_PATCH = 128  # Pixels.
_FOLDS = 4
_SHRINKAGE = 0.1


@torch.inference_mode()
def patch_features(locator: IIMLocator, image: np.ndarray) -> np.ndarray:
    """(9, C): the mean features of patches on a 3×3 grid."""
    patches = np.full((9, _PATCH, _PATCH, 3), PADDING_RGB, np.uint8)
    starts = (
        np.linspace(0, max(side - _PATCH, 0), 7)[1::2].astype(int) for side in image.shape[:2]
    )
    for patch, (top, left) in zip(patches, product(*starts), strict=True):
        window = image[top : top + _PATCH, left : left + _PATCH]
        patch[: window.shape[0], : window.shape[1]] = window
    features = locator.encode(torch.from_numpy(patches).to(locator.mean.device))
    return features.mean((2, 3)).cpu().numpy()


def proxy_a_distance(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> float | None:
    """2·(1 − 2ε), from 0 to 2, given each image's samples; None if the images are too few.

    ε is the balanced error of a linear discriminant on images that it was not fitted to.
    """
    if min(len(first), len(second)) < MIN_IMAGES:
        return None
    errors = []
    for fold in range(_FOLDS):
        fitted = [
            np.vstack([samples for i, samples in enumerate(domain) if i % _FOLDS != fold])
            for domain in (first, second)
        ]
        direction, middle = _discriminant(*fitted)
        is_first, is_first_wrongly = (
            (np.vstack(domain[fold::_FOLDS]) - middle) @ direction > 0 for domain in (first, second)
        )
        errors.append((1 - is_first.mean() + is_first_wrongly.mean()) / 2)
    return max(0.0, 2 * (1 - 2 * float(np.mean(errors))))


def _discriminant(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direction from the second's samples to the first's, and the point between them."""
    covariance = np.cov(first.T) + np.cov(second.T)
    covariance += np.diag(_SHRINKAGE * covariance.diagonal() + 1e-9)
    gap = first.mean(0) - second.mean(0)
    return np.linalg.solve(covariance, gap), second.mean(0) + gap / 2
