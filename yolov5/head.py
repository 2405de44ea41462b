"""Detection heads: anchors, the decoding of boxes, and YOLOv5's own `Detect`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .nms import Thresholds, suppress

BOX_AND_OBJECTNESS = 5


class AnchorOutputs(NamedTuple):
    """What a head says at each of A anchors, which are ordered by level, anchor shape, row and column."""

    boxes: Tensor  # (B, A, 4)
    objectness: Tensor  # (B, A) logits
    class_logits: Tensor  # (B, A, classes), or (B, A, 0) from a head that classifies on demand
    maps: list[Tensor]  # the feature maps that the head was given


class Detections(NamedTuple):
    """The n objects found in a batch. The confidence of a class is objectness times its probability."""

    image: Tensor  # (n,) place in the batch, ascending
    boxes: Tensor  # (n, 4)
    objectness: Tensor  # (n,)
    probabilities: Tensor  # (n, classes)
    appearance: Tensor  # (n, classes): the same before the head looked at other objects


class AnchorHead(nn.Module):
    """One 1x1 convolution per level, giving each anchor a box, an objectness and `dense_classes` logits."""

    anchors: Tensor  # (levels, shapes, 2): width and height in cells, as official checkpoints store them

    def __init__(self, anchors: Tensor, channels: Sequence[int], strides: Sequence[int], dense_classes: int) -> None:
        super().__init__()
        levels, shapes = anchors.shape[:2]
        self.strides = list(strides[:levels])
        self.register_buffer("anchors", anchors / torch.tensor(self.strides).view(-1, 1, 1))
        self.m = nn.ModuleList()
        for width, stride in zip(channels, self.strides, strict=False):
            conv = nn.Conv2d(width, shapes * (BOX_AND_OBJECTNESS + dense_classes), 1)
            assert conv.bias is not None
            bias = conv.bias.data.view(shapes, -1)
            bias[:, 4] += math.log(8 / (640 / stride) ** 2)  # expect 8 objects in a 640 px image
            if dense_classes:
                bias[:, BOX_AND_OBJECTNESS:] += math.log(0.6 / (dense_classes - 0.99999))
            self.m.append(conv)

    def forward(self, *maps: Tensor) -> AnchorOutputs:
        boxes, scores = [], []
        for conv, features, anchors, stride in zip(self.m, maps, self.anchors, self.strides, strict=False):
            batch, _, rows, columns = features.shape
            raw = conv(features).view(batch, anchors.shape[0], -1, rows, columns).permute(0, 1, 3, 4, 2)
            y, x = (torch.arange(side, device=raw.device) for side in (rows, columns))
            cells = torch.stack(torch.meshgrid(y, x, indexing="ij")[::-1], -1)
            offsets, scales = (2 * raw[..., :4].float().sigmoid()).chunk(2, -1)
            centres = (offsets - 0.5 + cells) * stride
            halves = scales.square() * anchors[:, None, None] * (stride / 2)
            boxes.append(torch.cat([centres - halves, centres + halves], -1).flatten(1, 3))
            scores.append(raw[..., 4:].flatten(1, 3))
        joined = torch.cat(scores, 1)
        return AnchorOutputs(torch.cat(boxes, 1), joined[..., 0].float(), joined[..., 1:], list(maps))

    def detect(self, outputs: AnchorOutputs, thresholds: Thresholds) -> Detections:
        raise NotImplementedError


class Detect(AnchorHead):
    """YOLOv5's head: an independent sigmoid for every class at every anchor."""

    def __init__(self, classes: int, anchors: Tensor, channels: Sequence[int], strides: Sequence[int]) -> None:
        super().__init__(anchors, channels, strides, dense_classes=classes)
        self.classes = classes

    def detect(self, outputs: AnchorOutputs, thresholds: Thresholds) -> Detections:
        objectness = outputs.objectness.sigmoid()
        best_logit, best_class = outputs.class_logits.max(2)
        # Each class is moved to a region of its own, where it overlaps no other.
        apart = best_class[..., None] * outputs.boxes.max() * 2 * thresholds.per_class.to(objectness.device)
        scores = objectness * self._probabilities(best_logit)
        image, anchor = suppress(outputs.boxes + apart, scores, thresholds)
        probabilities = self._probabilities(outputs.class_logits[image, anchor])
        return Detections(image, outputs.boxes[image, anchor], objectness[image, anchor], probabilities, probabilities)

    def _probabilities(self, logits: Tensor) -> Tensor:
        # A lone class is never trained, so its logit means nothing.
        return logits.float().sigmoid() if self.classes > 1 else torch.ones_like(logits).float()


def prediction_table(outputs: AnchorOutputs) -> Tensor:
    """YOLOv5's own output, (B, A, 5 + classes): centre, size, objectness and class probabilities, before NMS."""
    near, far = outputs.boxes.chunk(2, -1)
    scores = torch.cat([outputs.objectness[..., None], outputs.class_logits.float()], -1).sigmoid()
    return torch.cat([(near + far) / 2, far - near, scores], -1)
