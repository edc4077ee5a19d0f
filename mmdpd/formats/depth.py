"""Pixels of any numeric type as 8 bits."""

import cv2
import numpy as np

_SAMPLED_SIDE = 1000
_HEADROOM = 4  # Highlights may be this much brighter than the picture's bright areas.


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """Scale (H, W) or (H, W, C) by the bits in use: a 12-bit sensor fills only 12 of its 16."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.shape[2:] == (4,):  # Alpha has a range of its own.
        return np.dstack([to_8_bits(pixels[..., :3]), to_8_bits(pixels[..., 3])])
    pixels = np.nan_to_num(pixels, posinf=0).clip(0)
    brightest = _brightest(pixels)
    if pixels.dtype.kind in "fb" and brightest <= 2:  # Resampling overshoots 1 a little.
        return np.rint(pixels.clip(max=1) * 255.0).astype(np.uint8)
    spare_bits = max(0, int(brightest).bit_length() - 8)
    return (pixels // 2**spare_bits).clip(max=255).astype(np.uint8)


def _brightest(pixels: np.ndarray) -> float:
    """The highest value, but for hot pixels, stuck columns and rows of embedded data."""
    rows, columns = (1 + side // _SAMPLED_SIDE for side in pixels.shape[:2])
    areas = cv2.erode(pixels[::rows, ::columns].astype(np.float32), np.ones((3, 3), np.uint8))
    bright = float(np.quantile(areas, 0.998))
    return float(pixels.max(where=pixels <= (_HEADROOM * bright or np.inf), initial=0))
