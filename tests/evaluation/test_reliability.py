from dataclasses import astuple

import numpy as np
import pytest

from mmdpd import Heads
from mmdpd.evaluation.reliability import Searched, Verdicts, best_min_score, fit_calibration
from mmdpd.pipeline.calibration import Calibration, log_odds


def test_a_second_mark_on_one_head_is_wrong_and_the_surer_one_right():
    predicted = Heads([(0, 0), (1, 0), (50, 0)], scores=[0.31, 0.91, 0.71])
    verdicts = Verdicts.of([(predicted, Heads([(0, 0), (50, 0), (99, 0)]))], 4)
    assert [verdicts.share_right(low, low + 0.1) for low in (0.3, 0.7, 0.9)] == [0, 1, 1]
    assert verdicts.f1().max() == pytest.approx(0.8)
    assert 0.31 < best_min_score([verdicts]) < 0.71


def test_the_fit_recovers_the_calibration_that_drew_the_verdicts():
    rng, drawn = np.random.default_rng(0), Calibration(1.6, 0.7, 0.9, -0.4, blurred_extent=8)
    points = np.c_[np.cumsum(rng.choice([1, 40], 200, p=[0.85, 0.15])), np.zeros(200)]
    images = []
    for scale in (1, 3) * 100:
        heads = Heads.with_extents(points, np.full(200, 4), rng.beta(0.7, 0.7, 200))
        images.append(Searched(heads, scale, heads[rng.random(200) < drawn(heads, scale).scores]))
    fitted = fit_calibration(Calibration(1, 0, blurred_extent=8), [images], 0.1)
    assert astuple(fitted) == pytest.approx(astuple(drawn), abs=0.15)


def test_a_score_depends_on_its_neighbours_smoothly_and_at_any_scale():
    calibration = Calibration(1, 0, doubt=1.2, certainty=-0.8)

    def chance(neighbour_score, distance, zoom=1):
        points, extents = np.array([(0, 0), (distance * zoom, 0)]), np.full(2, 10 * zoom)
        return calibration(Heads.with_extents(points, extents, [0.4, neighbour_score]), 1).scores[0]

    assert chance(0.95, 10) < 0.4 < chance(0.3, 10) == pytest.approx(chance(0.3, 10, zoom=7))
    assert (chance(0.001, 10), chance(0.95, 100)) == pytest.approx((0.4, 0.4), abs=1e-3)
    assert np.abs(np.diff([chance(score, 10) for score in np.arange(100) / 100])).max() < 0.01


def test_neighbours_count_only_while_the_finest_scale_shows_a_head_too_small():
    heads = Heads.with_extents(np.array([(0, 0), (10, 0)]), np.full(2, 10), [0.4, 0.5])

    def lift(blurred_extent, scale):
        calibration = Calibration(1, 0, doubt=5, blurred_extent=blurred_extent)
        return log_odds(calibration(heads, scale).scores[0]) - log_odds(0.4)

    shares = [lift(20, scale) / lift(None, scale) for scale in (0.5, 2, 8)]
    assert shares == pytest.approx([1, 0.5, 0], abs=0.01)
