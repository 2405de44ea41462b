"""From a feature at each place, (B, places, channels), to one vector for the image, (B, width)."""

import torch
from torch import Tensor, nn


class Average(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.width = channels

    def forward(self, features: Tensor) -> Tensor:
        return features.mean(1)


class Bilinear(nn.Module):
    """B-CNN: the mean outer product of each place's feature with itself."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.width = channels**2

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            pooled = self.products(features.float())
        # The signed root, without its infinite slope at zero.
        return nn.functional.normalize(pooled * (pooled.abs() + 1e-4).rsqrt())

    def products(self, features: Tensor) -> Tensor:
        return (features.mT @ features).flatten(1) / features.shape[1]


class CompactBilinear(Bilinear):
    """CBP by Tensor Sketch: the convolution of two count sketches is a count sketch of the outer product."""

    bins: Tensor
    signs: Tensor

    def __init__(self, channels: int, width: int = 8192) -> None:
        super().__init__(channels)
        self.width = width
        self.register_buffer("bins", torch.randint(width, (2, channels)))
        self.register_buffer("signs", torch.randint(2, (2, channels)) * 2 - 1)

    def products(self, features: Tensor) -> Tensor:
        # Sketching the pooled outer product gives the same sums as convolving at each place, without any FFT.
        bins = (self.bins[0, :, None] + self.bins[1]).flatten() % self.width
        signed = super().products(features) * (self.signs[0, :, None] * self.signs[1]).flatten()
        return signed.new_zeros(len(signed), self.width).index_add(1, bins, signed)


POOLINGS: dict[str, type[Average | Bilinear]] = {"average": Average, "bcnn": Bilinear, "cbp": CompactBilinear}
