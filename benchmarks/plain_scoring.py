"""The baseline for scoring: a dense matrix of distances, and an assignment solver."""

from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


def true_positives(predicted_xy, true_xy, radii):
    within = cdist(true_xy, predicted_xy) <= radii[:, None]
    return int(within[linear_sum_assignment(within, maximize=True)].sum())


def read(path, columns):
    lines = (line.split() for line in Path(path).read_text().splitlines())
    return {line[0]: np.array(line[2:], float).reshape(-1, columns) for line in lines}


def score_files(predictions, truth):
    found, true = read(predictions, 2), read(truth, 5)
    return sum(true_positives(found[i], t[:, :2], t[:, 3]) for i, t in true.items())
