"""Finding and naming, taken apart: what `detect.py` would call each labelled pill."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yolov5.boxes import iou

from .matching import UNMATCHED, match
from .predictions import Prediction


@dataclass(frozen=True)
class Naming:
    confusion: np.ndarray  # rows are predicted and columns true; background is last
    right_by_appearance: int  # of the pills that were found
    count_errors: np.ndarray  # pills found less pills labelled, for each photo

    @property
    def found(self) -> int:
        return int(self.confusion[:-1, :-1].sum())

    @property
    def right(self) -> int:
        return int(self.confusion[:-1, :-1].trace())

    def most_confused(self, count: int) -> list[tuple[int, int, int]]:
        """True class, predicted class and how often."""
        mistakes = self.confusion[:-1, :-1]
        pairs = [(int(t), int(p), int(mistakes[p, t])) for p, t in zip(*mistakes.nonzero(), strict=True) if p != t]
        return sorted(pairs, key=lambda pair: -pair[2])[:count]


def judge_naming(predictions: Sequence[Prediction], classes: int) -> Naming:
    """A pill is found if a detection of any class, at `detect.py`'s default thresholds, overlaps it by IoU 0.5."""
    confusion = np.zeros((classes + 1, classes + 1), int)
    right_by_appearance, count_errors = 0, []
    for prediction in predictions:
        photo, named = prediction.example.photo, prediction.as_detected()
        pills = match(iou(named.boxes, photo.boxes), 0.5)
        truth = np.append(photo.classes, classes)[pills]  # UNMATCHED picks the background
        np.add.at(confusion, (named.classes, truth), 1)
        np.add.at(confusion[-1], np.delete(photo.classes, pills[pills != UNMATCHED]), 1)
        right_by_appearance += int((named.by_appearance == truth).sum())
        count_errors.append(len(named.boxes) - len(photo.boxes))
    return Naming(confusion, right_by_appearance, np.array(count_errors))
