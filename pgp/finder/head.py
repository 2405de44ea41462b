"""Anchors propose, and the judge decides."""

from collections.abc import Sequence

import torch
from torch import Tensor

from yolov5.head import AnchorHead, AnchorOutputs, Detections
from yolov5.nms import Thresholds, suppress

from .judge import Judge

_LEAST_PROPOSAL = 0.02  # of objectness, unless --conf-thres is lower still
_MARGIN = 0.04  # on each side: composed boxes hug their pills, and people leave about this much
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
        proposals = suppress(outputs.boxes, objectness, lenient)
        # A stand-in where there are none, since not every runtime can convolve an empty batch.
        place = torch.arange(proposals[0].shape[0] + 1, device=objectness.device)
        is_real = place < proposals[0].shape[0]
        is_judged = is_real | (place == 0)
        image, anchor = (torch.cat([ids, ids.new_zeros(1)])[is_judged] for ids in proposals)
        logits, boxes = self.judge(outputs.maps[-1], image, outputs.boxes[image, anchor])
        confidence = objectness[image, anchor] ** (1 - _JUDGES_SAY) * logits.sigmoid() ** _JUDGES_SAY

        # Two proposals for one pill may have been corrected to the same box.
        batch = torch.arange(outputs.boxes.shape[0], device=image.device)[:, None]
        scores = torch.where((image == batch) & is_real[is_judged], confidence, -2.0)
        image, kept = suppress(boxes.expand(batch.shape[0], -1, -1), scores, thresholds)
        certain = torch.ones_like(confidence[kept])[:, None]
        near, far = boxes[kept].chunk(2, 1)
        margin = _MARGIN * (far - near)
        return Detections(
            image, torch.cat([near - margin, far + margin], 1), confidence[kept], certain, certain.clone()
        )
