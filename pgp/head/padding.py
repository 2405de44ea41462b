"""Between a flat list of pills and one padded row for each photo."""

import torch
from torch import Tensor


class Padding:
    """For n pills, given the photo of each: (n,), ascending, and below `photos`."""

    def __init__(self, photo: Tensor, photos: int) -> None:
        belongs = torch.arange(photos, device=photo.device)[:, None] == photo
        counts = belongs.sum(1)
        starts = counts.cumsum(0) - counts
        # A row is never empty, so that a batch without pills takes the same path as any other.
        slots = torch.arange(counts.max().clamp(min=1), device=photo.device)  # type: ignore[call-overload]
        self._photo = photo
        self._slot = torch.arange(photo.shape[0], device=photo.device) - starts[photo]
        self._index = torch.where(slots < counts[:, None], starts[:, None] + slots, counts.sum())

    def pad(self, values: Tensor) -> Tensor:
        """(n, ...) to (G, M, ...), filled with zeros."""
        return torch.cat([values, values.new_zeros(1, *values.shape[1:])])[self._index]

    def unpad(self, values: Tensor) -> Tensor:
        return values[self._photo, self._slot]
