"""What a phone does to light: exposure, white balance, blur, few pixels, noise and JPEG."""

import math
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pgp.embedding.augment import axes, chance, log_uniform, normal, sample, turned, uniform

from .solids import fused

_FEWEST_PIXELS = 26  # across a crop
_TO_YCC = ((0.299, 0.587, 0.114), (-0.169, -0.331, 0.5), (0.5, -0.419, -0.081))


@fused
def develop(light: Tensor) -> Tensor:
    """From linear light. One picture in eight has the colour of a lamp that the camera did not allow for."""
    cast = 1 + 2.5 * chance(light, 0.125)
    warmth, green = normal(light, 0.09) * cast + 0.05 * (cast - 1), normal(light, 0.03) * cast
    metering = (0.3 / light.mean((1, 2, 3), keepdim=True).clamp(0.03)) ** uniform(light, 0, 0.5)
    exposure = metering * (normal(light, 0.3) + 0.25 - 0.2 * cast).exp()
    light = light.clamp(0) * exposure * torch.cat([warmth, green, -warmth], 1).exp()
    picture = (light / (1 + light**4) ** 0.25).clamp(1e-6) ** (0.5 * normal(light, 0.13).exp())
    grey = picture.mean(1, keepdim=True)
    picture = grey + (picture - grey) * normal(light, 0.17).exp()
    return picture + (normal(light, 0.025) + chance(light, 0.08) * uniform(light, 0, 0.2)) * (1 - picture)


def record(pictures: Tensor, carelessness: Tensor) -> tuple[Tensor, Tensor]:
    """The pictures as a sensor and JPEG leave them, and their blur: a deviation, as a share of the side.

    `carelessness` scales each picture's chances of having few pixels, and of being out of focus.
    """
    side = pictures.shape[-1]
    coarseness = torch.where(chance(pictures, 0.33 * carelessness), log_uniform(pictures, 1, side / _FEWEST_PIXELS), 1)
    focus = (
        uniform(pictures, 0, 0.7) + chance(pictures, 0.2 * carelessness) * log_uniform(pictures, 0.3, 2.2)
    ) * coarseness**0.8
    shake = chance(pictures, 0.08) * log_uniform(pictures, 2, 12)
    across = torch.fft.rfftfreq(side, device=pictures.device).view(1, 1, 1, -1)
    down = torch.fft.fftfreq(side, device=pictures.device).view(1, 1, -1, 1)

    def gaussian(deviation: Tensor) -> Tensor:
        return (-2 * (math.pi * deviation) ** 2 * (across**2 + down**2)).exp()

    softness = focus.hypot(0.4 * (coarseness**2 - 1).sqrt())
    response = gaussian(softness) * (shake * turned(across, down, uniform(pictures, 0, math.pi))[0]).sinc()
    sharpening = chance(pictures, 0.4) * uniform(pictures, 0.2, 1.3)
    response = response * (1 + sharpening * (1 - gaussian(coarseness * uniform(pictures, 0.7, 2))))
    pictures = torch.fft.irfft2(torch.fft.rfft2(pictures) * response)

    # A picture of few pixels takes only a corner of its tensor, until it is enlarged again.
    x, y = axes(side, pictures.device)
    small = sample(pictures, (x + 1) * coarseness - 1, (y + 1) * coarseness - 1, "border")
    small = _compressed(small + log_uniform(small, 0.002, 0.025) * torch.randn_like(small[:, :1]))
    grid = torch.stack(torch.broadcast_tensors(*((axis + 1) / coarseness - 1 for axis in (x, y))), -1)[:, 0]
    pictures = functional.grid_sample(small, grid, "bicubic", "border", align_corners=False)
    return pictures.clamp(0, 1), ((softness**2 + shake**2 / 12 + 0.25).sqrt() / side).flatten()


def _compressed(pictures: Tensor) -> Tensor:
    cosines, to_ycc, to_rgb, steps = _jpeg_tables(pictures.shape[-1], pictures.device)
    spectra = cosines @ (to_ycc @ pictures.flatten(2)).view_as(pictures) @ cosines.T
    steps = steps * log_uniform(pictures, 0.05, 1)
    return (to_rgb @ (cosines.T @ ((spectra / steps).round() * steps) @ cosines).flatten(2)).view_as(pictures)


@cache
def _jpeg_tables(side: int, device: torch.device) -> list[Tensor]:
    cosines = np.kron(np.eye(side // 8), cv2.dct(np.eye(8), flags=cv2.DCT_ROWS).T)
    fineness = np.add.outer(np.arange(side) % 8, np.arange(side) % 8)
    steps = np.stack([8 + 7 * fineness, 8 + 22 * fineness, 8 + 22 * fineness]) / 255
    tables = (cosines, _TO_YCC, np.linalg.inv(_TO_YCC), steps)
    return [torch.tensor(table, dtype=torch.float32, device=device) for table in tables]
