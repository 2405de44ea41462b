import cv2
import numpy as np
import pytest

from pgp.identification.cover import hidden_share, lopsidedness

GREY = np.full((160, 160, 3), 128, np.uint8)
DISC = cv2.circle(np.zeros((40, 40), np.float32), (17, 22), 15, 1, -1)
TRIANGLE = cv2.fillConvexPoly(np.zeros((400, 400), np.float32), np.array([[200, 60], [80, 270], [320, 270]]), 1)


def test_half_a_turn_leaves_a_third_of_a_triangle_bare_and_none_of_a_disc():
    assert lopsidedness(TRIANGLE) == pytest.approx(1 / 3, abs=0.01)
    assert lopsidedness(DISC) == pytest.approx(0, abs=0.001)


def test_a_lopsided_face_only_bears_out_a_guess():
    assert hidden_share(0.03, DISC, GREY) == pytest.approx(0.03)
    assert hidden_share(0.03, DISC * (np.arange(40) < 20), GREY) > 0.2
    assert hidden_share(0.005, TRIANGLE, GREY) < 0.05


def test_burnt_pixels_count_only_on_the_pill():
    crop, face = GREY.copy(), np.zeros((40, 40), np.float32)
    crop[:, :80], face[:, 15:35] = 255, 1
    assert hidden_share(0, face, crop) == pytest.approx(0.25, abs=0.001)
