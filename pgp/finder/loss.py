"""The judge learns from the detector's own mistakes."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torchvision.ops import box_iou

from yolov5.assign import Targets
from yolov5.head import AnchorOutputs
from yolov5.hyperparameters import Hyperparameters
from yolov5.loss import box_errors
from yolov5.nms import Thresholds, suppress

from .head import FinderHead

_PROPOSALS = Thresholds.of(conf_thres=0.003, iou_thres=0.45, max_det=80)
_CROPS_PER_IMAGE = 16  # a fixed number, since a CPU compiles its kernels anew for each shape
_WRONG, _RIGHT = 0.47, 0.63  # the IoU with a pill at which a box is plainly so; half a capsule must be wrong
_JITTER = 0.1  # of a labelled box's edges, in lengths of its sides
_JITTERED_SCORE = 0.1
_GAIN = 0.2


def judging_losses(
    head: FinderHead, outputs: AnchorOutputs, targets: Targets, hyp: Hyperparameters
) -> dict[str, Tensor]:
    """`cls`: whether a box holds a pill. `fusion`: 1 - CIoU of the corrected boxes that do."""
    image, boxes, scores = _candidates(outputs, targets)
    overlaps = box_iou(boxes, targets.boxes) * (image[:, None] == targets.image)
    overlap, nearest = torch.cat([overlaps, overlaps.new_zeros(len(boxes), 1)], 1).max(1)
    is_right = overlap > (_WRONG + _RIGHT) / 2
    chosen = _hardest(image, scores, is_right, _CROPS_PER_IMAGE * len(outputs.boxes))
    logits, corrected = head.judge(outputs.maps[-1], image[chosen], boxes[chosen])
    wanted = ((overlap[chosen] - _WRONG) / (_RIGHT - _WRONG)).clamp(0, 1)
    is_near = overlap[chosen] > _WRONG
    errors = box_errors(corrected[is_near], targets.boxes[nearest[chosen][is_near]])
    return {
        "cls": _GAIN * hyp.cls * binary_cross_entropy_with_logits(logits, wanted),
        "fusion": 4 * hyp.box * errors.sum() / max(len(errors), 1),
    }


def _candidates(outputs: AnchorOutputs, targets: Targets) -> tuple[Tensor, Tensor, Tensor]:
    """The detector's proposals, each image's best anchor in any case, and every pill's own box, shaken."""
    objectness = outputs.objectness.detach().sigmoid()
    image, anchor = suppress(outputs.boxes, objectness, _PROPOSALS)
    image = torch.cat([image, torch.arange(len(objectness), device=image.device)])
    anchor = torch.cat([anchor, objectness.argmax(1)])
    near, far = targets.boxes.chunk(2, 1)
    shaken = targets.boxes + _JITTER * torch.randn_like(targets.boxes).clamp(-3, 3) * (far - near).repeat(1, 2)
    return (
        torch.cat([image, targets.image]),
        torch.cat([outputs.boxes.detach()[image, anchor], shaken]),
        torch.cat([objectness[image, anchor], torch.full_like(shaken[:, 0], _JITTERED_SCORE)]),
    )


def _hardest(image: Tensor, scores: Tensor, is_right: Tensor, count: int) -> Tensor:
    """As many right boxes as wrong ones, drawn by how far the detector erred. A heap counts little more than a dose."""
    group = 2 * image + is_right
    odds = torch.where(is_right, 1.3 - scores, scores) / torch.bincount(group)[group] ** 0.7
    order = (odds / torch.empty_like(odds).exponential_()).argsort(descending=True)
    place = torch.where(is_right[order], is_right[order].cumsum(0), (~is_right[order]).cumsum(0))
    ranked = order[place.argsort(stable=True)]
    return ranked[torch.arange(count, device=ranked.device) % len(ranked)]
