"""YOLOv5's three losses, each with its gain applied."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torchvision.ops import complete_box_iou_loss

from .assign import Positives, Targets
from .head import AnchorHead, AnchorOutputs
from .hyperparameters import Hyperparameters

_LEAST_SIDE = 0.01  # pixels


def box_errors(predicted: Tensor, true: Tensor) -> Tensor:
    """1 - CIoU. An untrained network can predict a box with no height, whose aspect ratio has no gradient."""
    near, far = predicted.chunk(2, -1)
    return complete_box_iou_loss(torch.cat([near, far.maximum(near + _LEAST_SIDE)], -1), true)


def locating_losses(
    head: AnchorHead, outputs: AnchorOutputs, targets: Targets, positives: Positives, hyp: Hyperparameters, size: int
) -> dict[str, Tensor]:
    """`box`: 1 - CIoU at positives. `obj`: objectness everywhere, against that CIoU. `size` is the training size."""
    levels, shapes = head.anchors.shape[:2]
    errors = box_errors(outputs.boxes[positives.image, positives.anchor], targets.boxes[positives.target])
    wanted = torch.zeros_like(outputs.objectness)
    place = positives.image * wanted.shape[1] + positives.anchor
    wanted.view(-1).scatter_reduce_(0, place, 1 - errors.detach(), "amax")  # objects may share an anchor
    per_level = _cross_entropy(outputs.objectness, wanted, hyp.obj_pw, hyp.fl_gamma).split(
        [shapes * features.shape[2] * features.shape[3] for features in outputs.maps[:levels]], 1
    )
    balance = (4.0, 1.0, 0.4) if levels == 3 else (4.0, 1.0, 0.25, 0.06, 0.02)
    objectness = torch.stack([weight * loss.mean() for weight, loss in zip(balance, per_level, strict=False)]).sum()
    return {
        "box": hyp.box * 3 / levels * _sum_of_level_means(errors, positives.level),
        "obj": hyp.obj * 3 / levels * (size / 640) ** 2 * objectness,
    }


def class_loss(
    head: AnchorHead, outputs: AnchorOutputs, targets: Targets, positives: Positives, hyp: Hyperparameters
) -> Tensor:
    """A sigmoid per class at the positives of objects whose class is known. One class needs none."""
    classes = outputs.class_logits.shape[2]
    truth = targets.classes[positives.target]
    known = (truth >= 0) & (classes > 1)
    logits = outputs.class_logits[positives.image[known], positives.anchor[known]].float()
    errors = _cross_entropy(logits, one_hot(truth[known], classes).float(), hyp.cls_pw, hyp.fl_gamma).mean(1)
    return hyp.cls * classes / 80 * 3 / len(head.strides) * _sum_of_level_means(errors, positives.level[known])


def _sum_of_level_means(values: Tensor, level: Tensor) -> Tensor:
    return (values / torch.bincount(level)[level]).sum()


def _cross_entropy(logits: Tensor, wanted: Tensor, positive_weight: float, focal_gamma: float) -> Tensor:
    loss = binary_cross_entropy_with_logits(
        logits, wanted, pos_weight=logits.new_tensor(positive_weight), reduction="none"
    )
    if focal_gamma > 0:
        wrongness = torch.lerp(logits.sigmoid(), (-logits).sigmoid(), wanted)
        loss = loss * (0.75 - 0.5 * wanted) * wrongness**focal_gamma  # focal loss with alpha 0.25
    return loss
