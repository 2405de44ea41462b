"""Random changes to a whole batch of images (B, 3, H, W), on the device that trains. None mirrors an imprint."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """A number for each image, (B, channels, 1, 1)."""
    return low + (high - low) * torch.rand(len(like), channels, 1, 1, device=like.device)


def log_uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return uniform(like, math.log(low), math.log(high), channels).exp()


def normal(like: Tensor, deviation: float, channels: int = 1) -> Tensor:
    return deviation * torch.randn(len(like), channels, 1, 1, device=like.device)


def chance(like: Tensor, probability: float | Tensor) -> Tensor:
    return uniform(like, 0, 1) < probability


def axes(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The x and y of each pixel's centre, from -1 to 1."""
    steps = (torch.arange(side, device=device) + 0.5) * (2 / side) - 1
    return steps.view(1, 1, 1, side), steps.view(1, 1, side, 1)


def turned(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    return angle.cos() * x - angle.sin() * y, angle.sin() * x + angle.cos() * y


def sample(images: Tensor, x: Tensor, y: Tensor, beyond: str = "zeros") -> Tensor:
    """The images' values at these points, (B, 1, H, W) each."""
    grid = torch.stack(torch.broadcast_tensors(x[:, 0], y[:, 0]), -1).expand(len(images), -1, -1, -1)
    return functional.grid_sample(images, grid, padding_mode=beyond, align_corners=False)


def warped(images: Tensor, side: int) -> Tensor:
    """At any angle, and with some change of scale, shear, perspective and place."""
    x, y = axes(side, images.device)
    depth = (1 + normal(images, 0.05) * x + normal(images, 0.05) * y) * log_uniform(images, 0.7, 1.15)
    x, y = (x + normal(images, 0.06) * y + normal(images, 0.04)) / depth, (y + normal(images, 0.04)) / depth
    return sample(images, *turned(x, y, uniform(images, 0, math.tau)))


def recoloured(images: Tensor, strength: float = 1) -> Tensor:
    """Another exposure, white balance, saturation and contrast."""
    grey = images.mean(1, keepdim=True)
    images = grey + (images - grey) * normal(images, 0.2 * strength).exp()
    gains = (normal(images, 0.2 * strength) + normal(images, 0.07 * strength, 3)).exp()
    return (images * gains).clamp(0, 1) ** normal(images, 0.15 * strength).exp()


def degraded(images: Tensor) -> Tensor:
    """Softer or sharper, and noisy."""
    soft = functional.avg_pool2d(images, 5, 1, 2, count_include_pad=False)
    return (images.lerp(soft, uniform(images, -1, 1)) + uniform(images, 0, 0.02) * torch.randn_like(images)).clamp(0, 1)
