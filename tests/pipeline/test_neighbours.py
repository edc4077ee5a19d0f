import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mmdpd.pipeline.neighbours import nearest


@pytest.mark.parametrize("seed", range(20))
def test_the_nearest_are_those_of_a_full_search(seed):
    rng = np.random.default_rng(seed)
    # Whole pixels in a small square give ties and repeats.
    queries, points = (rng.integers(0, 4 ** (1 + seed % 7), (n, 2)) for n in rng.choice(400, 2))
    distances, indices = nearest(queries, points, count := int(rng.integers(1, 70)))
    every = cdist(queries, points)
    assert distances == pytest.approx(np.sort(every)[:, :count])
    assert distances == pytest.approx(np.take_along_axis(every, indices, 1))
    assert all(len(set(row)) == len(row) for row in indices)


@pytest.mark.parametrize(("queries", "points"), [(0, 0), (0, 2), (3, 0), (3, 2)])
def test_there_are_no_more_columns_than_points(queries, points):
    distances, indices = nearest(np.zeros((queries, 2)), np.ones((points, 2)), 5)
    assert distances.shape == indices.shape == (queries, points)


def test_a_point_that_is_nowhere_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        nearest(np.zeros((1, 2)), np.array([[0, np.nan]]))
