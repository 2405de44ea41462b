"""COCO's average precision, from faster-coco-eval."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from .predictions import Prediction


def coco_precision(predictions: Sequence[Prediction], classes: int) -> np.ndarray:
    """Precision by IoU (0.5 to 0.95), recall (101 steps), class and area. NaN where there is no such labelled pill."""
    truth: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    for image, prediction in enumerate(predictions):
        photo = prediction.example.photo
        truth += coco_boxes(image, photo.boxes, photo.classes, np.ones(len(photo.boxes)))
        found += coco_boxes(image, prediction.boxes, prediction.classes, prediction.confidences)

    def data_set(boxes: list[dict[str, Any]]) -> COCO:
        annotations = [
            box | {"id": number, "iscrowd": 0, "area": box["bbox"][2] * box["bbox"][3]}
            for number, box in enumerate(boxes, 1)
        ]
        images, categories = ([{"id": index} for index in range(count)] for count in (len(predictions), classes))
        return COCO({"images": images, "categories": categories, "annotations": annotations})

    evaluation = COCOeval_faster(data_set(truth), data_set(found), "bbox", print_function=lambda *_: None)
    # COCO's 100 detections for a photo and class, unless a tray holds more pills than that.
    most = max(np.bincount(prediction.example.photo.classes, minlength=1).max() for prediction in predictions)
    evaluation.params.maxDets = [100 if most <= 100 else max(len(p.boxes) for p in predictions) + 1]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0]
    return np.where(precision < 0, np.nan, precision)


def coco_boxes(
    image: int | str, boxes: np.ndarray, classes: np.ndarray, scores: np.ndarray
) -> Iterator[dict[str, Any]]:
    for (left, top, right, bottom), label, score in zip(boxes.tolist(), classes.tolist(), scores.tolist(), strict=True):
        box = [round(value, 3) for value in (left, top, right - left, bottom - top)]
        yield {"image_id": image, "category_id": label, "bbox": box, "score": round(score, 5)}
