"""The PGP head's losses, and the choice of the nodes that it trains on."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torchvision.ops import box_iou, complete_box_iou_loss

from pgp.datasets.records import UNNAMED
from yolov5.assign import Positives, Targets
from yolov5.head import AnchorOutputs
from yolov5.hyperparameters import Hyperparameters
from yolov5.nms import Thresholds

from .aux_loss import aux_loss, neighbour_sets
from .padding import Padding
from .pill_head import Nodes, PillHead

_CLASS_GAIN = 0.1  # brings a softmax cross-entropy to the scale of YOLOv5's other losses, at its `cls` of 0.5
_ANCHORS_PER_PILL = 4  # its dozen others would read nearly the same features again
_FALSE_CANDIDATES = Thresholds.of(conf_thres=0.1, iou_thres=0.45, max_det=30)


def naming_losses(
    head: PillHead, outputs: AnchorOutputs, targets: Targets, positives: Positives, hyp: Hyperparameters
) -> dict[str, Tensor]:
    """`cls`: the pseudo-classifier at each pill's surest anchors. `aux`: eq. 7. `fusion`: the final class and box of each pill."""
    rank = _rank_within_pill(outputs, positives)
    used = (rank < _ANCHORS_PER_PILL) & (targets.classes[positives.target] != UNNAMED)
    positives, rank = Positives(*(field[used] for field in positives)), rank[used]
    false_image, false_anchor, false_source = _false_candidates(head, outputs, targets)
    seen = head.look(outputs, torch.cat([positives.image, false_image]), torch.cat([positives.anchor, false_anchor]))
    truth = torch.cat([targets.classes[positives.target], torch.full_like(false_image, UNNAMED)])
    source = torch.cat([targets.source[positives.target], false_source])

    [chosen] = torch.cat([rank, torch.zeros_like(false_image)]).eq(0).nonzero(as_tuple=True)
    chosen = chosen[source[chosen].argsort(stable=True)]
    photos, photo = source[chosen].unique(return_inverse=True)
    padding = Padding(photo, max(len(photos), 1))
    everyone = torch.ones_like(chosen, dtype=torch.bool)
    nodes = Nodes(seen.features[chosen], seen.logits[chosen], seen.boxes[chosen], informs=everyone)
    logits, boxes = head.reason(nodes, padding)

    classes = truth[chosen]
    real = classes != UNNAMED
    box_errors = complete_box_iou_loss(boxes[real], targets.boxes[positives.target[chosen[real]]])
    class_gain = _CLASS_GAIN * hyp.cls
    neighbours = neighbour_sets(head.fusion.priors.cooccurrence)
    aux = aux_loss(*map(padding.pad, (nodes.logits, classes, everyone)), *neighbours)
    return {
        "cls": class_gain * _class_error(seen.logits, truth),
        "aux": class_gain * head.config.aux_loss * aux,
        "fusion": class_gain * _class_error(logits, classes) + hyp.box * box_errors.sum() / max(len(box_errors), 1),
    }


def _class_error(logits: Tensor, truth: Tensor) -> Tensor:
    return cross_entropy(logits, truth, ignore_index=UNNAMED, reduction="sum") / (truth != UNNAMED).sum().clamp(min=1)


def _rank_within_pill(outputs: AnchorOutputs, positives: Positives) -> Tensor:
    """Each positive's place among those of its pill, by objectness. NMS would keep the one at 0."""
    order = outputs.objectness[positives.image, positives.anchor].argsort(descending=True, stable=True)
    pill, by_pill = positives.target[order].sort(stable=True)
    rank = torch.arange(len(pill), device=pill.device) - torch.searchsorted(pill, pill)
    return rank[order[by_pill].argsort()]


def _false_candidates(head: PillHead, outputs: AnchorOutputs, targets: Targets) -> tuple[Tensor, Tensor, Tensor]:
    """The image, anchor and source photo of candidates that are no pill. Each joins its nearest pill's photo."""
    image, anchor = head.candidates(outputs, _FALSE_CANDIDATES)
    if not len(targets.image):
        return image[:0], anchor[:0], image[:0]
    boxes, together = outputs.boxes[image, anchor].detach(), image[:, None] == targets.image
    false = together.any(1) & ((box_iou(boxes, targets.boxes) * together).amax(1) < 0.1)
    distances = (boxes[false, None] - targets.boxes).abs().sum(2).masked_fill(~together[false], torch.inf)
    return image[false], anchor[false], targets.source[distances.argmin(1)]
