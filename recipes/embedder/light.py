"""Light each pill, and lay it on a surface among others. Pictures here are in linear light."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pgp.embedding.augment import axes, chance, log_uniform, normal, sample, turned, uniform

from .drugs import Body, Sides
from .faces import REACH
from .solids import Hits, Pose, fused

_SKIN = (0.78, 0.58, 0.47)


class Lamp(NamedTuple):
    direction: Tensor  # (B, 3, 1, 1) in the camera's axes
    share: Tensor  # of all light

    @classmethod
    def random(cls, like: Tensor) -> Lamp:
        slant, angle = uniform(like, 0.05, 1.15), uniform(like, 0, math.tau)
        direction = torch.cat([slant.sin() * angle.cos(), slant.sin() * angle.sin(), slant.cos()], 1)
        return cls(direction, uniform(like, 0.08, 0.9))


def smooth_noise(like: Tensor, cells: int) -> Tensor:
    coarse = torch.randn(len(like), 1, cells, cells, device=like.device)
    return functional.interpolate(coarse, like.shape[2:], mode="bilinear")


@fused
def lay_surface(surfaces: Tensor, coat: Tensor, side: int) -> Tensor:
    """A part of each (B, H, W, 3), as it is, or made plain, the colour of skin or that of the pill."""
    x, y = turned(*axes(side, coat.device), uniform(coat, 0, math.tau))
    zoom = log_uniform(coat, 0.2, 0.8)
    x, y = x * zoom + uniform(coat, -0.4, 0.4), y * zoom + uniform(coat, -0.4, 0.4)
    surface = sample(surfaces.permute(0, 3, 1, 2) / 255, x, y, "border")
    mean, kind = surface.mean((2, 3), keepdim=True), uniform(coat, 0, 1)
    skin = torch.cat([torch.full_like(kind, level) for level in _SKIN], 1) ** log_uniform(coat, 0.6, 2.2)
    plain = uniform(coat, 0.3, 0.92) * normal(coat, 0.025, 3).exp()
    like_pill = coat.mean(3, keepdim=True) * uniform(coat, 0.75, 1)
    paint = torch.where(kind < 0.12, skin, torch.where(kind < 0.38, plain, like_pill))
    pattern = (surface - mean).mean(1, keepdim=True) * uniform(coat, 0, 1) ** 3
    return torch.where(kind < 0.44, paint * (1 + 1.5 * pattern), surface).clamp(0) ** 2


@fused
def shade(sides: Sides, body: Body, pose: Pose, hits: Hits, lamp: Lamp, behind: Tensor, noise: Tensor) -> Tensor:
    like, (x, y, _) = lamp.share, (hits.points / REACH).split(1, 1)
    on_face = hits.on_face
    grooves = sides.grooves.lerp(functional.avg_pool2d(sides.grooves, 5, 1, 2), uniform(like, 0.2, 1))
    slopes = [grooves.roll(-1, axis) - grooves.roll(1, axis) for axis in (3, 2)]
    face = sample(torch.cat([sides.colours, grooves, *slopes], 1), x, y)
    colours = sample(sides.coat, x, y, "border").lerp(face[:, :3], on_face)
    specks = sample(noise, 0.9 * x * body.grain, 0.9 * y * body.grain) * body.speckle
    colours = (colours * (1 + specks)).clamp(0.02, 1.05) ** 2

    relief = on_face * log_uniform(like, 0.35, 4.5)
    normals = functional.normalize(hits.normals + relief * functional.pad(face[:, 4:], (0, 0, 0, 0, 0, 1)))
    normals = (pose.rotation[..., None, None] * normals[:, :, None]).sum(1)

    def facing(direction: Tensor) -> Tensor:
        return (normals * direction).sum(1, keepdim=True)

    upward, wrap = normals[:, 2:].clamp(0), uniform(like, 0, 0.6)  # light scatters round a pale pill
    direct = (facing(lamp.direction) + wrap).clamp(0) / (lamp.direction[:, 2:].clamp(0.6) + wrap)
    light = (1 - lamp.share) * (1 - uniform(like, 0.1, 0.7) * (1 - upward)) + lamp.share * direct
    light = light * (1 - uniform(like, 0, 0.16) * relief.sqrt() * face[:, 3:4])
    bounced = behind.mean((2, 3), keepdim=True) * (1 - upward) * uniform(like, 0, 0.35)
    far_side = facing(torch.cat([-lamp.direction[:, :2], 0.4 * lamp.direction[:, 2:]], 1)).clamp(0) ** 3
    through = (0.08 + behind) * (0.1 + upward**2 + 1.2 * far_side)  # a gel gathers light away from the lamp
    lit = colours * ((1 - body.clarity) * (light + bounced) + body.clarity * through)

    halfway = functional.normalize(torch.cat([lamp.direction[:, :2], lamp.direction[:, 2:] + 1], 1))
    sharpness = log_uniform(like, 15, 300) * (0.4 + body.gloss)
    glint = facing(halfway).clamp(0, 1) ** sharpness * (body.gloss + 0.04) * (sharpness / 100).sqrt() * 2 * lamp.share
    return lit + glint + body.gloss * uniform(like, 0, 0.1) * (0.25 + (1 - upward) ** 3)


@fused
def compose(
    pills: Tensor, cover: Tensor, pose: Pose, lamp: Lamp, surface: Tensor, shown: Tensor
) -> tuple[Tensor, Tensor]:
    """The picture, and how much of the pill is hidden. Its neighbours are other pills of the batch."""
    like, (x, y) = lamp.share, axes(pills.shape[-1], pills.device)
    cutouts, is_crowded = torch.cat([pills * cover, cover], 1), chance(like, 0.3)
    cover = cover * shown

    def neighbour(roll: int, probability: float, nearness: Tensor) -> Tensor:
        size, angle = log_uniform(like, 0.45, 1.5), uniform(like, 0, math.tau)
        ours, theirs = (
            1 / (angle.cos() / box[:, :1]).hypot(angle.sin() / box[:, 1:])
            for box in (pose.half_box, pose.half_box.roll(roll, 0))
        )
        away = ours * nearness + size * theirs
        moved = sample(cutouts.roll(roll, 0), (x - away * angle.cos()) / size, (y - away * angle.sin()) / size)
        return moved * (is_crowded & chance(like, probability))

    behind = [neighbour(roll, 0.75, uniform(like, 0.65, 1.2)) for roll in (1, 23, 41)]
    in_front = neighbour(59, 0.25, uniform(like, 0.1, 0.9))
    solid = (cover + sum(other[:, 3:] for other in behind) + in_front[:, 3:]).clamp(max=1)
    near = functional.avg_pool2d(solid, 4)
    far = functional.avg_pool2d(functional.avg_pool2d(near, 5, 1, 2), 5, 1, 2)
    shift = lamp.direction[:, :2] / lamp.direction[:, 2:] * uniform(like, 0.06, 0.3)
    shadow = sample(near.lerp(far, uniform(like, 0, 1.6).clamp(max=1)), x + shift[:, :1], y + shift[:, 1:])
    picture = surface * (1 - lamp.share * shadow) * (1 - uniform(like, 0, 0.8) * sample(far, x, y))
    for other in [*behind, torch.cat([pills * cover, cover], 1), in_front]:
        picture = picture * (1 - other[:, 3:]) + other[:, :3]

    # The glare of a plastic pouch, the shadow of a hand, and light that falls unevenly.
    across = turned(x, y, uniform(like, 0, math.tau))[0] + normal(like, 0.5) + 0.1 * smooth_noise(cover, 5)
    streak = (-((across / log_uniform(like, 0.03, 0.4)) ** 2)).exp() * (1 + 0.5 * smooth_noise(cover, 48))
    glare = (chance(like, 0.07) * uniform(like, 0.2, 1.4) * streak).clamp(0, 1)
    hand = 1 - chance(like, 0.1) * uniform(like, 0.2, 0.6) * (across * log_uniform(like, 2, 15)).sigmoid()
    picture = picture * hand * (uniform(like, 0, 0.15) * smooth_noise(cover, 2)).exp()
    hidden = (torch.maximum(in_front[:, 3:], glare) * cover).sum((1, 2, 3)) / cover.sum((1, 2, 3)).clamp(1)
    return picture + glare * (1.3 - picture), hidden
