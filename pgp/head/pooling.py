"""Read a feature map over boxes."""

import torch
from torch import Tensor


def pool(features: Tensor, image: Tensor, boxes: Tensor, points: int) -> Tensor:
    """Bilinear samples of (B, C, rows, columns) on a grid over each of n boxes, given in cells: (n, points² C).

    This is RoIAlign with one sample a bin. torchvision's first copies the whole map out of its channels-last,
    16-bit layout, and its gradient back, which costs a sixth of a training step.
    """
    _, channels, rows, columns = features.shape
    steps = (torch.arange(points, device=boxes.device) + 0.5) / points
    x, x_weights = _neighbours(boxes[:, 0, None] + steps * (boxes[:, 2] - boxes[:, 0])[:, None], columns)
    y, y_weights = _neighbours(boxes[:, 1, None] + steps * (boxes[:, 3] - boxes[:, 1])[:, None], rows)
    # (2 rows, 2 columns, n, points down, points across)
    cells = (image[:, None, None] * rows + y[:, None, :, :, None]) * columns + x[None, :, :, None]
    weights = y_weights[:, None, :, :, None] * x_weights[None, :, :, None]
    samples = features.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, cells.flatten())
    return (samples * weights.reshape(-1, 1)).view(4, -1, points * points * channels).sum(0)


def _neighbours(positions: Tensor, cells: int) -> tuple[Tensor, Tensor]:
    """The cells on either side of each position along one axis, and their weights: both (2, ...)."""
    before = (positions - 0.5).floor()
    share = positions - 0.5 - before
    return torch.stack([before, before + 1]).long().clamp(min=0).clamp(max=cells - 1), torch.stack([1 - share, share])
