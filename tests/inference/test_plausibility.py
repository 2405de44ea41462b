import numpy as np
import pytest

from pgp.inference.plausibility import weighed
from pgp.models.runner import Found

CERTAIN = (100, 100, 140, 140, 0.95)


def confidences(*rows):
    rows, ones = np.array(rows, float).reshape(-1, 5), np.ones((len(rows), 1))
    return weighed(Found(rows[:, :4], rows[:, 4], ones, ones), 1000, 1000).objectness.tolist()


@pytest.mark.parametrize(
    ("box", "odds"),
    [
        ((300, 300, 380, 380), 1),  # twice the size
        ((300, 300, 420, 420), 16 / 81),  # three times
        ((300, 300, 305, 305), 0.1),
        ((0, 300, 40, 340), 0.3),
    ],
)
def test_an_even_chance_beside_a_certain_pill(box, odds):
    assert confidences(CERTAIN, (*box, 0.5)) == pytest.approx([0.95, odds / (1 + odds)])


def test_in_a_heap_a_doubtful_thing_of_the_same_size_gains():
    alike, other = (300, 300, 340, 340, 0.5), (400, 400, 460, 460, 0.5)
    assert confidences(*[CERTAIN] * 20, alike, other)[-2:] == pytest.approx([2.5 / 3.5, 0.5])


def test_what_is_left_alone():
    assert confidences() == []
    assert confidences((0, 0, 1000, 800, 0.6)) == pytest.approx([0.6])  # a close-up may touch the frame
    assert confidences(CERTAIN, (300, 300, 700, 700, 0.95)) == pytest.approx([0.95, 0.95])
