"""The figures that `val.py` reports, as fractions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from yolov5.boxes import iou

from .coco import coco_precision
from .matching import UNMATCHED, match
from .predictions import Prediction

THRESHOLDS = np.linspace(0, 1, 1001)


class Row(NamedTuple):
    """Of one class or of all. Precision and recall are at IoU 0.5 and the confidence with the best mean F1."""

    images: int
    instances: int
    precision: float
    recall: float
    ap50: float
    ap75: float
    ap: float


@dataclass(frozen=True)
class Scores:
    """Only classes that have a labelled pill are scored; the curves have a row for each of `classes`."""

    overall: Row
    classes: dict[int, Row]
    ap_by_area: dict[str, float]  # small, medium and large; NaN where there is no such pill
    best_threshold: float
    precision_by_recall: np.ndarray  # at IoU 0.5, over 101 steps of recall
    precision_by_threshold: np.ndarray  # over THRESHOLDS
    recall_by_threshold: np.ndarray


def score(predictions: Sequence[Prediction], classes: int) -> Scores:
    photos = [prediction.example.photo for prediction in predictions]
    instances = np.bincount(np.concatenate([photo.classes for photo in photos]), minlength=classes)
    images = np.bincount(np.concatenate([np.unique(photo.classes) for photo in photos]), minlength=classes)
    present = np.flatnonzero(instances)
    coco = coco_precision(predictions, classes)[:, :, present]
    ap = coco[..., 0].mean(1)  # by IoU and class

    right, claimed = (counts[present] for counts in _counts_by_threshold(predictions, classes))
    precision, recall = np.where(claimed, right / claimed.clip(1), 1), right / instances[present, None]
    best = int(uniform_filter1d(f1(precision, recall).mean(0), 101, mode="nearest").argmax())
    table = np.column_stack([precision[:, best], recall[:, best], ap[0], ap[5], ap.mean(0)])
    return Scores(
        overall=Row(len(photos), int(instances.sum()), *table.mean(0).tolist()),
        classes={
            int(c): Row(int(images[c]), int(instances[c]), *row) for c, row in zip(present, table.tolist(), strict=True)
        },
        ap_by_area={name: _mean(coco[..., area]) for area, name in enumerate(("small", "medium", "large"), 1)},
        best_threshold=float(THRESHOLDS[best]),
        precision_by_recall=coco[0, :, :, 0].T,
        precision_by_threshold=precision,
        recall_by_threshold=recall,
    )


def occluded(predictions: Sequence[Prediction]) -> list[Prediction]:
    """The paper's occlusion subset: photos in which two labelled boxes overlap by an IoU above 0.3."""
    return [
        p for p in predictions if np.triu(iou(p.example.photo.boxes, p.example.photo.boxes), 1).max(initial=0) > 0.3
    ]


def f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return 2 * precision * recall / (precision + recall).clip(1e-12)


def _mean(values: np.ndarray) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmean(values))


def _counts_by_threshold(predictions: Sequence[Prediction], classes: int) -> np.ndarray:
    """The right detections and all detections that reach each threshold, (2, classes, thresholds)."""
    counts = np.zeros((2, classes, len(THRESHOLDS)), int)
    for prediction in predictions:
        photo = prediction.example.photo
        overlaps = iou(prediction.boxes, photo.boxes) * (prediction.classes[:, None] == photo.classes)
        step = np.searchsorted(THRESHOLDS, prediction.confidences, "right") - 1
        np.add.at(counts[0], (prediction.classes, step), match(overlaps, 0.5) != UNMATCHED)
        np.add.at(counts[1], (prediction.classes, step), 1)
    return counts[..., ::-1].cumsum(2)[..., ::-1]
