import numpy as np
import pytest
from sklearn.metrics import average_precision_score, label_ranking_average_precision_score

from pgp.datasets.epillid import read_epillid
from pgp.evaluation.retrieval import Retrieval, by_protocol


@pytest.mark.parametrize("seed", range(6))
def test_the_metrics_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(30, size=80)
    is_right = np.eye(30)[truth]
    scores = rng.normal(size=(80, 30)) + 2 * is_right
    tops = scores.argmax(1) == truth
    assert Retrieval.of(scores, truth).top1 == tops.mean()
    assert Retrieval.of(scores, truth).gap1 == pytest.approx(average_precision_score(tops, scores.max(1)))
    for cells in (scores, scores.round()):  # with ties too
        ours = Retrieval.of(cells, truth)
        assert ours.map == pytest.approx(label_ranking_average_precision_score(is_right, cells))
        assert ours.gap == pytest.approx(average_precision_score(is_right.ravel(), cells.ravel()))


def test_a_random_ranking_scores_as_chance_does():
    rng, types = np.random.default_rng(0), 50
    scores = Retrieval.of(rng.random((20_000, types)), rng.integers(types, size=20_000))
    harmonic = sum(1 / rank for rank in range(1, types + 1))
    assert scores == pytest.approx((1 / types, harmonic / types, 1 / types, 1 / types), rel=0.15)


def test_equal_scores_win_nothing():
    assert Retrieval.of(np.zeros((3, 10)), np.array([0, 4, 9])) == pytest.approx((0, 0.1, 0.1, 0))


def test_two_sides_are_averaged_and_the_small_gallery_drops_the_distractors(epillid):
    data = read_epillid(epillid)
    queries = data.folds[4]  # a front, a back and a front, of types 4 and 9
    scores = np.zeros((6, 14))
    scores[:3, 4], scores[3:, 9] = 0.6, 0.6
    scores[0, 0] = 0.9  # misleads one side, but not a pair
    scores[3:, 13] = 0.7  # a distractor
    top1 = {name: row.top1 for name, row in by_protocol(data, queries, scores).items()}
    assert top1 == {
        "both sides, 14 types": 0.5,
        "one side, 14 types": 2 / 6,
        "both sides, 11 types": 1,
        "one side, 11 types": 5 / 6,
    }
