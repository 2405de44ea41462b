"""Finding and naming, taken apart: what `detect.py` would call each labelled pill."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pgp.models.card import ModelCard
from yolov5.boxes import iou

from .matching import UNMATCHED, match
from .predictions import Prediction


@dataclass(frozen=True)
class Naming:
    confusion: np.ndarray  # rows are predicted and columns true; background is last
    right_by_appearance: int  # of the pills that were found
    count_errors: np.ndarray  # pills found less pills labelled, for each photo
    confidences: np.ndarray  # of every detection
    is_right: np.ndarray  # whether it is a pill, and that drug

    @property
    def found(self) -> int:
        return int(self.confusion[:-1, :-1].sum())

    @property
    def right(self) -> int:
        return int(self.confusion[:-1, :-1].trace())

    def reliability(self) -> np.ndarray:
        """Rows of detections, mean confidence and share right, for each tenth of confidence that has any."""
        tenth = np.minimum(10 * self.confidences, 9).astype(int)
        sums = np.column_stack([np.bincount(tenth, weights, 10) for weights in (None, self.confidences, self.is_right)])
        sums = sums[sums[:, 0] > 0]
        return np.column_stack([sums[:, 0], sums[:, 1:] / sums[:, :1]])

    @property
    def calibration_error(self) -> float:
        """ECE: the mean gap between confidence and being right."""
        detections, confidence, right = self.reliability().T
        return float(detections @ abs(confidence - right) / detections.sum()) if len(detections) else math.nan

    def most_confused(self, count: int) -> list[tuple[int, int, int]]:
        """True class, predicted class and how often."""
        mistakes = self.confusion[:-1, :-1]
        pairs = [(int(t), int(p), int(mistakes[p, t])) for p, t in zip(*mistakes.nonzero(), strict=True) if p != t]
        return sorted(pairs, key=lambda pair: -pair[2])[:count]


def judge_naming(predictions: Sequence[Prediction], classes: int, conf_thres: float = ModelCard.conf_thres) -> Naming:
    """A pill is found if a detection of any class, at `detect.py`'s default thresholds, overlaps it by IoU 0.5."""
    confusion = np.zeros((classes + 1, classes + 1), int)
    right_by_appearance, count_errors, confidences, is_right = 0, [], [], []
    for prediction in predictions:
        photo, named = prediction.example.photo, prediction.as_detected(conf_thres)
        pills = match(iou(named.boxes, photo.boxes), 0.5)
        truth = np.append(photo.classes, classes)[pills]  # UNMATCHED picks the background
        np.add.at(confusion, (named.classes, truth), 1)
        np.add.at(confusion[-1], np.delete(photo.classes, pills[pills != UNMATCHED]), 1)
        right_by_appearance += int((named.by_appearance == truth).sum())
        count_errors.append(len(named.boxes) - len(photo.boxes))
        confidences.append(named.confidences)
        is_right.append(named.classes == truth)
    return Naming(
        confusion, right_by_appearance, np.array(count_errors), np.concatenate(confidences), np.concatenate(is_right)
    )
