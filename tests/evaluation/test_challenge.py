from pathlib import Path

import numpy as np
import pytest

from pgp.datasets.photo_set import Example
from pgp.datasets.records import UNNAMED, LabelledPhoto
from pgp.evaluation.challenge import Challenge
from pgp.models.runner import Found, Selection


def test_wmap_by_hand():
    boxes = np.array([[0.0, 0, 50, 50], [100, 0, 150, 50], [200, 0, 250, 50]])
    photo = LabelledPhoto(Path("=a.jpg"), boxes, np.array([3, 4, UNNAMED]), prescription="p")
    probabilities = np.zeros((3, 107))
    probabilities[0, 3] = probabilities[1, 9] = 1  # the second is prescribed, and named as a drug that is not
    probabilities[2, [7, 8]] = 0.5
    found = Found(boxes, np.array([0.9, 0.9, 0.8]), probabilities, probabilities)
    challenge = Challenge({"p": frozenset({3, 4})}, Selection(0.001, 0.6, 300))
    assert len(list(challenge.overhear([(Example(photo, 300, 100, None, 0), found)]))) == 1
    # Class 3 has AP 1 and class 4 has 0. The one pill of class 107 comes second of two, so its AP is a half.
    assert challenge.figures() == pytest.approx({"wmAP": (1 + 10 * 0.5) / 117, "AP_off_prescription": 0.5})
    challenge.save(Path())
    assert Path("results.csv").read_text().splitlines()[3] == "'=a.jpg,107,0.8,200.0,0.0,250.0,50.0"
