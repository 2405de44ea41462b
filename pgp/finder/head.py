"""Anchors propose, and the judge decides."""

from collections.abc import Sequence

import torch
from torch import Tensor

from yolov5.head import AnchorHead, AnchorOutputs, Detections
from yolov5.nms import Thresholds, suppress

from .judge import Judge

_LEAST_PROPOSAL = 0.05  # of objectness, unless --conf-thres is lower still
_JUDGES_SAY = 2 / 3  # in the confidence, a weighted geometric mean of its opinion and the anchor's


class FinderHead(AnchorHead):
    """Its last input is the image itself."""

    def __init__(
        self, judge: Judge, classes: int, anchors: Tensor, channels: Sequence[int], strides: Sequence[int]
    ) -> None:
        if classes != 1:
            raise ValueError(f"a model with a `judge` finds one class, and the data has {classes}")
        super().__init__(anchors, channels, strides, dense_classes=0)
        self.judge = judge

    def detect(self, outputs: AnchorOutputs, thresholds: Thresholds) -> Detections:
        objectness = outputs.objectness.sigmoid()
        lenient = thresholds._replace(conf_thres=thresholds.conf_thres.clamp(max=_LEAST_PROPOSAL))
        # One extra box, since not every runtime can convolve an empty batch.
        image, anchor = (torch.cat([ids.new_zeros(1), ids]) for ids in suppress(outputs.boxes, objectness, lenient))
        logits, boxes = self.judge(outputs.maps[-1], image, outputs.boxes[image, anchor])
        confidence = objectness[image, anchor] ** (1 - _JUDGES_SAY) * logits.sigmoid() ** _JUDGES_SAY

        # Two proposals for one pill may have been corrected to the same box.
        batch = torch.arange(outputs.boxes.shape[0], device=image.device)[:, None]
        is_real = torch.arange(image.shape[0], device=image.device) > 0
        scores = torch.where((image == batch) & is_real, confidence, -2.0)
        image, kept = suppress(boxes.expand(batch.shape[0], -1, -1), scores, thresholds)
        certain = torch.ones_like(confidence[kept])[:, None]
        return Detections(image, boxes[kept], confidence[kept], certain, certain.clone())
