"""Non-maximum suppression that exports as ONNX's own operator, with its thresholds left as inputs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torchvision.ops import nms

CANDIDATES_PER_DETECTION = 30  # the work is bounded by a count, never by the clock


class Thresholds(NamedTuple):
    """One-element tensors, so that an exported model can be given other values."""

    conf_thres: Tensor
    iou_thres: Tensor
    max_det: Tensor
    per_class: Tensor  # 1: boxes of different classes do not suppress each other

    @classmethod
    def of(cls, conf_thres: float, iou_thres: float, max_det: int, per_class: bool = False) -> Thresholds:
        return cls(*(torch.tensor([v]) for v in (float(conf_thres), float(iou_thres), max_det, float(per_class))))


class _Suppression(torch.autograd.Function):
    """Rows of (image, 0, anchor), as ONNX's NonMaxSuppression gives them."""

    @staticmethod
    def forward(_: Any, boxes: Tensor, scores: Tensor, max_det: Tensor, iou: Tensor, conf: Tensor) -> Tensor:
        rows = []
        for image, score in enumerate(scores[:, 0]):
            strong = min(int((score > float(conf)).sum()), CANDIDATES_PER_DETECTION * int(max_det))
            score, anchors = (column[:strong] for column in score.sort(descending=True, stable=True))
            kept = anchors[nms(boxes[image, anchors], score, float(iou))[: int(max_det)]]
            rows.append(torch.stack([torch.full_like(kept, image), torch.zeros_like(kept), kept], 1))
        return torch.cat(rows)

    @staticmethod
    def symbolic(graph: Any, *inputs: Any) -> Any:
        node = graph.op("NonMaxSuppression", *inputs)
        return node.setType(node.type().with_dtype(torch.int64).with_sizes([None, 3]))


def suppress(boxes: Tensor, scores: Tensor, thresholds: Thresholds) -> tuple[Tensor, Tensor]:
    """The image and anchor of each survivor among boxes (B, A, 4) and scores (B, A): by image, then best first."""
    conf, iou, max_det, _ = thresholds
    rows = _Suppression.apply(boxes.detach(), scores.detach()[:, None], max_det, iou, conf)
    return rows[:, 0], rows[:, 2]
