import cv2
import numpy as np

_HIGHLIGHTS = 98  # A percentile: lamps and timestamps take less of a dark frame than the rest.
_MOST_GAIN = 16  # Beyond it there is only noise.


def brightened(image: np.ndarray, target: float) -> np.ndarray:
    """The image with the gain that brings its highlights up to `target`. None is made darker."""
    if not target:
        return image
    step = 1 + max(image.shape) // 256
    highlights = np.percentile(image[::step, ::step].max(2), _HIGHLIGHTS)
    gain = target / max(highlights, target / _MOST_GAIN)
    return cv2.convertScaleAbs(image, alpha=gain) if gain > 1 else image
