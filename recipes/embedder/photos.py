"""ePillID's own pictures, as views of a side of a pill. They cost a twentieth of what a rendered view does."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from pgp.embedding.augment import axes, chance, log_uniform, normal, sample, turned, uniform
from pgp.identification.crops import FILL

from .faces import GREY
from .stock import Stock


def two_views(stock: Stock, faces: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Each face's reference, and then a consumer's photo of it if there is one; and which are such photos."""
    references, faces = len(stock.colours), faces.repeat_interleave(2)
    is_second = torch.arange(len(faces), device=faces.device) % 2 == 1
    odds = (faces[:, None] == stock.classes[references:]) * torch.rand(
        len(stock.classes) - references, device=faces.device
    )
    is_consumers = is_second & odds.any(1)
    chosen = torch.where(is_consumers, references + odds.argmax(1), faces)
    return _cropped(stock.photos[chosen], stock.boxes[chosen], side), is_consumers


def restaged(references: Tensor) -> Tensor:
    """On another ground, and with the faint lines of the engraving lit from one side."""
    grey = references.mean(1, keepdim=True)
    is_ground = (grey < 0.04) | ((references - GREY / 255).abs().amax(1, keepdim=True) < 0.02)
    ground = functional.avg_pool2d(is_ground.float(), 3, 1, 1)
    is_inside = functional.avg_pool2d(ground, 7, 1, 3) == 0
    detail = (grey - functional.avg_pool2d(grey, 7, 1, 3)).clamp(-0.06, 0.06) * is_inside
    grooves = functional.avg_pool2d(detail.abs(), 3, 1, 1)
    light = sum(normal(grey, 2.5) * (grooves.roll(1, axis) - grooves.roll(-1, axis)) for axis in (2, 3))
    paint = uniform(grey, 0.2, 0.8) * normal(grey, 0.08, 3).exp()
    return (references + detail * uniform(grey, 0, 2) + light).lerp(paint, ground)


def _cropped(photos: Tensor, boxes: Tensor, side: int) -> Tensor:
    """About as the gallery would crop them, had the pill lain at another angle."""
    boxes = boxes[..., None, None] * (2 / photos.shape[1]) - 1
    centre, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    quarters = uniform(boxes, 0, 4).floor() * (math.pi / 2) + normal(boxes, 0.04)
    angle = torch.where(chance(boxes, 0.4), quarters, uniform(boxes, 0, math.tau))
    wide, tall = (
        (half[:, :1] * angle.cos()).hypot(half[:, 1:] * angle.sin()),
        (half[:, :1] * angle.sin()).hypot(half[:, 1:] * angle.cos()),
    )
    reach = torch.maximum(wide, tall) / FILL * log_uniform(boxes, 0.92, 1.15)
    x, y = axes(side, photos.device)
    x, y = turned(
        x * normal(boxes, 0.035).exp() + normal(boxes, 0.025), y + normal(boxes, 0.03) * x + normal(boxes, 0.025), angle
    )
    return sample(photos.permute(0, 3, 1, 2) / 255, centre[:, :1] + reach * x, centre[:, 1:] + reach * y)
