"""PGPNet's head on YOLOv5's anchors."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from yolov5.head import AnchorHead, AnchorOutputs, Detections
from yolov5.nms import Thresholds, suppress

from .calibration import Calibration
from .config import HeadConfig
from .fusion import Fusion
from .padding import Padding
from .pooling import pool

SURE = 0.25  # only a candidate of this objectness informs others, so no name depends on --conf-thres
_EDGE = 3  # pixels; a box this near the frame may be cut by it
_MARGIN = 0.1  # features are read a little past the box, where its edge can be seen


class Nodes(NamedTuple):
    """The pills of a batch, flat or padded."""

    features: Tensor
    logits: Tensor  # the pseudo-classifier's
    boxes: Tensor
    objectness: Tensor  # the anchor's, times the head's own check that the box holds one pill
    whole: Tensor  # false if the frame cuts the box, so that its size means nothing


class PillHead(AnchorHead):
    """Every anchor gets a box and an objectness. Only those that are used are classified.

    Its inputs are one map for each level of anchors, and then one for each layer of `config.pool`.
    """

    def __init__(
        self, config: HeadConfig, classes: int, anchors: Tensor, channels: Sequence[int], strides: Sequence[int]
    ) -> None:
        super().__init__(anchors, channels, strides, dense_classes=0)
        self.config = config
        levels = len(self.strides)
        self.pooling = list(zip(config.pool.values(), strides[levels:], strict=True))
        pooled = sum(points**2 * width for points, width in zip(config.pool.values(), channels[levels:], strict=True))
        self.embed = nn.Sequential(nn.Linear(pooled, config.features), nn.LayerNorm(config.features), nn.SiLU())
        self.classifier = nn.Linear(config.features, classes)
        self.verifier = nn.Linear(config.features, 1)
        nn.init.constant_(self.verifier.bias, 2)
        self.fusion = Fusion(classes, config)
        self.calibration = Calibration()

    def look(self, outputs: AnchorOutputs, image: Tensor, anchor: Tensor) -> Nodes:
        """The visual features and the pseudo-classifier's logits at n anchors, each read over its own box."""
        boxes = outputs.boxes[image, anchor].detach()
        reach = _MARGIN * (boxes[:, 2:] - boxes[:, :2])
        regions = boxes + torch.cat([-reach, reach], 1)
        pooled = [
            pool(features, image, regions / stride, points)
            for features, (points, stride) in zip(outputs.maps[len(self.strides) :], self.pooling, strict=True)
        ]
        features = self.embed(torch.cat(pooled, 1))
        objectness = outputs.objectness[image, anchor].sigmoid() * self.verifier(features)[:, 0].sigmoid()
        height, width = (cells * self.strides[0] - _EDGE for cells in outputs.maps[0].shape[2:])
        whole = (boxes[:, 0] > _EDGE) & (boxes[:, 1] > _EDGE) & (boxes[:, 2] < width) & (boxes[:, 3] < height)
        return Nodes(features, self.classifier(features), boxes, objectness, whole)

    def reason(self, nodes: Nodes, padding: Padding) -> tuple[Tensor, Tensor]:
        """The final logits (n, N) and boxes (n, 4) of flat nodes."""
        features, logits, boxes, objectness, whole = map(padding.pad, nodes)
        logits, boxes = self.fusion(features, logits, boxes, self.informs(objectness), self.classifier.weight, whole)
        return padding.unpad(logits), padding.unpad(boxes)

    def informs(self, objectness: Tensor) -> Tensor:
        """Which candidates may sway the names of others."""
        return (objectness > SURE) & self.fusion.priors.shows_doses

    def candidates(self, outputs: AnchorOutputs, thresholds: Thresholds) -> tuple[Tensor, Tensor]:
        """One anchor for each pill, whatever its class, so that a pill cannot vouch for itself through a second."""
        every_informant = thresholds._replace(conf_thres=thresholds.conf_thres.clamp(max=SURE))
        return suppress(outputs.boxes, outputs.objectness.sigmoid(), every_informant)

    def detect(self, outputs: AnchorOutputs, thresholds: Thresholds) -> Detections:
        image, anchor = self.candidates(outputs, thresholds)
        nodes = self.look(outputs, image, anchor)
        logits, boxes = self.reason(nodes, Padding(image, outputs.boxes.shape[0]))
        return Detections(image, boxes, *self.calibration(nodes.objectness, logits, nodes.logits))
