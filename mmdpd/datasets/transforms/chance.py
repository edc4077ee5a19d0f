"""Random draws from NumPy's global generator, which mmengine seeds for each rank and worker."""

import numpy as np
from numpy import random


def chance(probability: float) -> bool:
    return random.random() < probability


def log_uniform(low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
