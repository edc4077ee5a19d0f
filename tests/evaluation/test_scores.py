import json
import sys
from functools import cache

import numpy as np
import pytest
from runs import shell
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from mmdpd import Heads, InputError
from mmdpd.evaluation import matching
from mmdpd.evaluation.matching import match
from mmdpd.evaluation.scores import Tally, summarize


def most_matches(allowed):
    """Tries every assignment."""

    @cache
    def best(head, used):
        if head == len(allowed):
            return 0
        free = [p for p in np.flatnonzero(allowed[head]) if p not in used]
        return max([best(head + 1, used), *(1 + best(head + 1, used | {p}) for p in free)])

    return best(0, frozenset())


@pytest.mark.parametrize("seed", range(150))
def test_matching_is_valid_and_as_large_as_brute_force(seed):
    rng = np.random.default_rng(seed)
    predicted, true = (rng.integers(0, 12, (rng.integers(9), 2)) for _ in range(2))
    radii = rng.integers(-1, 7, len(true))
    allowed = np.linalg.norm(true[:, None] - predicted, axis=2) <= radii[:, None]

    matched = match(Heads(predicted), Heads(true, radii=np.c_[radii, radii]), "large")

    heads = np.flatnonzero(matched >= 0)
    assert allowed[heads, matched[heads]].all()
    assert len(set(matched[heads])) == len(heads) == most_matches(allowed)


@pytest.mark.parametrize("seed", range(30))
def test_matching_of_crowds_with_outliers_is_as_large_as_the_dense_matrixs(seed):
    rng = np.random.default_rng(seed)
    predicted, true = (rng.normal(0, 60, (rng.integers(50, 600), 2)) for _ in range(2))
    if seed % 2:  # Ties, and distances of exactly the radius.
        predicted, true = predicted.round(-1), true.round(-1)
    predicted[:3] = true[:3] = [(1e12, 0), (-3e9, -5e15), (0, 1e12)]
    radii = rng.choice([-3, 0, 5, 10, 20, 300], len(true), p=[0.1, 0.1, 0.4, 0.3, 0.09, 0.01])
    allowed = cdist(true, predicted) <= radii[:, None]

    matched = match(Heads(predicted), Heads(true, radii=np.c_[radii, radii]), "large")

    assert allowed[matched >= 0, matched[matched >= 0]].all()
    assert np.sum(matched >= 0) == allowed[linear_sum_assignment(allowed, maximize=True)].sum()


def test_a_dense_crowd_is_matched_whole():
    """SciPy's `maximum_bipartite_matching` doesn't finish on this one."""
    rng = np.random.default_rng(0)
    true = rng.uniform(0, (2000, 1000), (20_000, 2))
    predicted = rng.permutation(true + rng.normal(0, 3, true.shape))
    assert sorted(match(Heads(predicted), Heads(true), 30)) == list(range(20_000))


def test_a_decimal_distance_of_exactly_the_radius_is_a_hit():
    assert match(Heads([(0.2, 5)]), Heads([(4.2, 5)]), 4).tolist() == [0]


def test_scores_follow_a_worked_example():
    truth = Heads.from_boxes([[0, 0, 6, 8], [100, 100, 130, 140]])  # Radii 3 and 5; 15 and 25.
    predicted = Heads([[3, 9], [115, 134], [300, 300]])
    none = Heads.empty()

    large = summarize([Tally.of(predicted, truth, "large"), Tally.of(predicted, none, "large")])
    small = summarize([Tally.of(predicted, truth, "small")])

    assert (large["tp"], large["fp"], large["fn"], large["f1"]) == (2, 4, 0, 50)
    assert (large["mae"], large["nae"]) == (2, 0.5)
    assert (large["bias"], summarize([Tally.of(none, truth, 8)])["bias"]) == (2, -2)
    assert large["rmse"] == pytest.approx(5**0.5)
    assert (small["recall_level_1"], small["recall_level_3"]) == (0, 100)


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(matching, "MAX_PAIRS", 99)
    heap = Heads(np.zeros((10, 2)))
    with pytest.raises(InputError, match="smaller radius"):
        match(heap, heap, 1)


def test_coordinates_whose_squares_overflow_are_still_scored():
    assert match(Heads([(1e200, 0), (5, 5)]), Heads([(5, 6), (0, -1e300)]), 4).tolist() == [1, -1]


def test_a_set_with_no_head_gets_its_false_alarms_and_no_f1(mmdpd, tmp_path):
    (tmp_path / "p.txt").write_text("1 1 5 5\n2 0")
    (tmp_path / "a|b.txt").write_text("1 0\n2 0")
    row = mmdpd("score", "p.txt", "a|b.txt").out.splitlines()[-1]
    assert row.replace(" ", "") == r"|a\|b|2|-|-|-|large|0.50|0.71|+0.50|"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("predictions", "truth", "radius", "expected"),
    [
        ("nwpu_val_raz", "nwpu_val_gt", "large", (111_668, 62.49, 69.29, 56.90, 128.71, 665.39)),
        ("nwpu_val_raz", "nwpu_val_gt", "small", (97_432, 54.52, 60.46, 49.65)),
        ("shhb_test_fidtm", "shhb_test_gt_4px_8px", "large", (32_608, 83.54, 83.92, 83.17)),
        ("shhb_test_fidtm", "shhb_test_gt_4px_8px", "small", (25_235, 64.65, 64.94, 64.36)),
        ("shhb_test_fidtm", "shhb_test_gt_4px_8px", "4", (25_235, 64.65, 64.94, 64.36)),
    ],
)
def test_known_scores_come_out_exactly(mmdpd, real_data, predictions, truth, radius, expected):
    files = (real_data / "scoring" / f"{name}.txt" for name in (predictions, truth))
    scores = json.loads(mmdpd("score", *files, "--radius", radius, "--json").out)
    names = ("tp", "f1", "precision", "recall", "mae", "rmse")[: len(expected)]
    assert tuple(round(scores[name], 2) for name in names) == expected


@pytest.mark.parametrize(
    ("predictions", "truth", "flags", "code", "message"),
    [
        ("1 1 5 5", "1 1 5 5 4 8 1\n2 0", (), 1, "p.txt: has no line for 1"),
        ("1 0\n2 0", "1 0", (), 1, "t.txt: has no line for 1"),
        ("1 1 5 5", "1 1 5 5", (), 1, "t.txt: heads without a size have no large radius"),
        ('{"image": "1.jpg", "count": 0}', "1 0", (), 1, "p.txt: is JSON. `mmdpd predict --nwpu`"),
        ("1 0", "1 0", ("--radius", "nan"), 2, "not large, small or a number"),
    ],
)
def test_score_names_what_is_wrong(mmdpd, tmp_path, predictions, truth, flags, code, message):
    (tmp_path / "p.txt").write_text(predictions)
    (tmp_path / "t.txt").write_text(truth)
    outcome = mmdpd("score", "p.txt", "t.txt", *flags)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err


def test_an_id_in_braces_is_not_taken_for_json(mmdpd, tmp_path):
    (tmp_path / "p.txt").write_text("{3F25-04E0} 1 5 5")
    outcome = mmdpd("score", "p.txt", "p.txt", "--radius", 8, "--json")
    assert json.loads(outcome.out)["tp"] == 1


def test_score_prints_a_table_and_imports_no_torch(tmp_path):
    (tmp_path / "p.txt").write_text("1 1 5 5")
    (tmp_path / "t.txt").write_text("1 2 5 5 4 8 1 50 50 4 8 2")
    done = shell(
        sys.executable, "-X", "importtime", "-m", "mmdpd", "score", "p.txt", "t.txt", cwd=tmp_path
    )
    assert "66.67" in done.stdout and "1: 100.00, 2: 0.00" in done.stdout
    assert "torch" not in done.stderr and "mmengine" not in done.stderr
