import numpy as np
import pytest

from mmdpd import Heads
from mmdpd.evaluation.reliability import Verdicts, best_min_score, fit_calibration
from mmdpd.pipeline.calibration import Calibration


def test_a_second_mark_on_one_head_is_wrong_and_the_surer_one_right():
    predicted = Heads([(0, 0), (1, 0), (50, 0)], scores=[0.31, 0.91, 0.71])
    verdicts = Verdicts.of([(predicted, Heads([(0, 0), (50, 0), (99, 0)]))], 4)
    assert [verdicts.share_right(low, low + 0.1) for low in (0.3, 0.7, 0.9)] == [0, 1, 1]
    assert verdicts.f1().max() == pytest.approx(0.8)
    assert 0.31 < best_min_score([verdicts]) < 0.71


def test_the_fit_recovers_the_line_that_drew_the_verdicts():
    rng, line = np.random.default_rng(0), Calibration(slope=1.6, shift=0.7)
    scores = rng.uniform(0.02, 0.98, 6000)
    heads = Heads(np.c_[10 * np.arange(6000), np.zeros(6000)], scores=scores)
    verdicts = Verdicts.of([(heads, heads[rng.random(6000) < line.chance(scores)])], 1)
    fitted = fit_calibration([verdicts])
    assert (fitted.slope, fitted.shift) == pytest.approx((1.6, 0.7), abs=0.1)
