"""Calibrate a trained checkpoint's confidences on the validation photos."""

import logging
from dataclasses import replace

import numpy as np
import torch

from pgp.datasets.photo_set import PhotoSet
from pgp.evaluation.matching import match
from pgp.evaluation.predictions import find_all
from pgp.head.pill_head import PillHead
from pgp.inference.options import DetectOptions
from pgp.models.checkpoint import Checkpoint
from pgp.models.runner import Selection
from pgp.models.torch_runner import TorchRunner, place
from yolov5.boxes import iou

log = logging.getLogger(__name__)

LEAST_PILLS = 300  # fewer would not show how often the model errs
_SELECTION = Selection(0.05, DetectOptions.iou_thres, DetectOptions.max_det)


def calibrated(checkpoint: Checkpoint, photos: PhotoSet, device: torch.device, batch_size: int) -> Checkpoint:
    """Plain models keep YOLOv5's scores."""
    model = place(checkpoint.model(), device)
    if not isinstance(model.head, PillHead):
        return checkpoint
    if len(photos.box_sizes()) < LEAST_PILLS:
        log.info(f"Confidences are not calibrated: that takes {LEAST_PILLS} validation pills")
        return checkpoint
    model.head.calibration.shifts.zero_()
    runner, rows = TorchRunner(model, checkpoint.card), []
    for example, found in find_all(lambda b: runner(b.images.numpy(), _SELECTION), photos, model.stride, batch_size):
        order = np.argsort(-found.objectness)
        truth = np.append(example.photo.classes, -1)[match(iou(found.boxes[order], example.photo.boxes), 0.5)]
        rows.append([*(field[order] for field in found[1:]), truth])
    objectness, final, appearance, classes = (torch.from_numpy(np.concatenate(c)) for c in zip(*rows, strict=True))
    if (classes >= 0).sum() < LEAST_PILLS / 2:
        log.info("Confidences are not calibrated: too few of the validation pills are found")
        return checkpoint
    model.head.calibration.fit(objectness, (final + 1e-30).log(), (appearance + 1e-30).log(), classes)
    log.info(f"Confidences are calibrated on {len(photos):,} validation photos")
    return replace(checkpoint, weights=model.state_dict())
