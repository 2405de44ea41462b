"""Refit the anchors when they cannot reach the data set's boxes."""

import torch
from scipy.cluster.vq import kmeans
from torch import Tensor

from .assign import shape_misfit
from .head import AnchorHead

ENOUGH_RECALL = 0.98
_MOST_BOXES = 20_000


def best_possible_recall(sizes: Tensor, anchors: Tensor, tolerance: float) -> float:
    """The share of box sizes (T, 2) that some anchor (S, 2) may answer for."""
    return float((shape_misfit(sizes, anchors).amin(1) < tolerance).float().mean())


def refit_anchors(head: AnchorHead, sizes: Tensor, tolerance: float, force: bool = False) -> tuple[float, float]:
    """Replace the head's anchors if that helps. `sizes` are pixels at network size. Returns recall before and after."""
    strides = torch.tensor(head.strides).view(-1, 1, 1)
    before = best_possible_recall(sizes, (head.anchors * strides).flatten(0, 1), tolerance)
    if before > ENOUGH_RECALL and not force:
        return before, before
    fitted = _cluster(sizes.clamp(min=2), head.anchors.numel() // 2)
    after = best_possible_recall(sizes, fitted, tolerance)
    if after <= before and not force:
        return before, before
    by_stride = strides.flatten().argsort().argsort()
    head.anchors.copy_(fitted.view_as(head.anchors)[by_stride] / strides)
    return before, after


def _cluster(sizes: Tensor, count: int) -> Tensor:
    """k-means on log sizes, since anchors match by ratio; smallest first."""
    generator = torch.Generator().manual_seed(0)
    logs = sizes[torch.randint(len(sizes), (_MOST_BOXES,), generator=generator)].log()
    logs += 0.1 * torch.randn(_MOST_BOXES, 1, generator=generator)  # as zooming will; also parts equal boxes
    start = logs[logs.sum(1).argsort()[torch.linspace(0, _MOST_BOXES - 1, count + 2).long()[1:-1]]]
    centres = torch.from_numpy(kmeans(logs.numpy(), start.numpy())[0])
    centres = torch.cat([centres, start[len(centres) :]]).exp()  # k-means drops clusters that fall empty
    return centres[centres.prod(1).argsort()]
