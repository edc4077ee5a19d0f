"""Random draws from NumPy's global generator, which mmengine seeds for each rank and worker."""

import math

from numpy import random


def chance(probability: float) -> bool:
    return random.random() < probability


def log_uniform(low: float, high: float) -> float:
    return low * math.exp(random.random() * math.log(high / low))
