"""Choose the anchors that answer for each labelled object."""

from typing import NamedTuple

import torch
from torch import Tensor

from .head import AnchorHead, AnchorOutputs


class Targets(NamedTuple):
    """The T labelled objects of a batch."""

    image: Tensor  # (T,) place in the batch
    boxes: Tensor  # (T, 4)
    classes: Tensor  # (T,) negative for an object of no known class
    source: Tensor  # (T,) the photo it came from, unique within the batch: a mosaic holds several

    def to(self, device: torch.device) -> Targets:
        return Targets(*(field.to(device, non_blocking=True) for field in self))


class Positives(NamedTuple):
    """P pairs of an anchor and the object that it answers for."""

    image: Tensor
    anchor: Tensor
    target: Tensor
    level: Tensor


def shape_misfit(sizes: Tensor, anchors: Tensor) -> Tensor:
    """The factor by which each box size (T, 2) differs from each anchor (S, 2) on its worse side: (T, S)."""
    ratio = sizes[:, None] / anchors
    return torch.maximum(ratio, 1 / ratio).amax(2)


def assign(head: AnchorHead, outputs: AnchorOutputs, targets: Targets, tolerance: float) -> Positives:
    """Anchors within `tolerance` of an object's size, in its centre cell and the nearer neighbour along each axis."""
    near, far = targets.boxes.chunk(2, 1)
    anchor_ids, target_ids, levels = [], [], []
    first_anchor = 0
    for level, (anchors, stride) in enumerate(zip(head.anchors, head.strides, strict=True)):
        rows, columns = outputs.maps[level].shape[2:]
        grid = torch.tensor([columns, rows], device=near.device)
        centres = (near + far) / (2 * stride)
        own_cell = torch.minimum(centres.long(), grid - 1)
        towards = torch.diag_embed((centres - own_cell - 0.5).sign().long())
        cells = torch.cat([own_cell[:, None], own_cell[:, None] + towards], 1)  # (T, 3, 2)
        usable = ((cells >= 0) & (cells < grid)).all(2)
        usable[:, 1:] &= towards.any(2)  # dead centre has no nearer neighbour
        fits = shape_misfit((far - near) / stride, anchors) < tolerance
        target, shape, which = (fits[:, :, None] & usable[:, None]).nonzero(as_tuple=True)
        x, y = cells[target, which].unbind(1)
        anchor_ids.append(first_anchor + (shape * rows + y) * columns + x)
        target_ids.append(target)
        levels.append(torch.full_like(target, level))
        first_anchor += len(anchors) * rows * columns
    target = torch.cat(target_ids)
    return Positives(targets.image[target], torch.cat(anchor_ids), target, torch.cat(levels))
