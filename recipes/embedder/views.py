"""Render two views of each side of each drug."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pgp.embedding.augment import axes, chance, recoloured, sample, turned, uniform

from .drugs import Body, Sides, invented_sides, real_sides
from .faces import GREY, REACH
from .imprints import FAMILY
from .lens import develop, record
from .light import Lamp, compose, lay_surface, shade
from .photos import two_views
from .solids import Pose, cast_rays, random_pose
from .stock import Stock

VIEWS = 4  # of a drug


class Views(NamedTuple):
    """The first half shows ePillID's types, and there `mark` is the reference's number."""

    images: Tensor
    maps: Tensor  # at a quarter of the size: where the upper face is, and where its imprint is
    look: Tensor
    mark: Tensor
    is_photo: Tensor  # a real one, of which only the drug is known
    is_consumers: Tensor  # a real one that is no reference
    is_absent: Tensor  # no pill fills the middle
    blur: Tensor
    hidden: Tensor


@torch.no_grad()
def draw_views(stock: Stock, types: Tensor, side: int) -> Views:
    """Of these types, and of as many invented drugs. Some of ePillID's own pictures take the place of rendered ones."""
    real = real_sides(stock, types)
    halves = zip(real, invented_sides(stock, len(types) // FAMILY), strict=True)
    sides = Sides(*(torch.cat(pair).repeat_interleave(2, 0) for pair in halves))
    images, maps, is_beyond, is_absent, hidden = _render(stock, sides, side)

    photos, is_consumers = two_views(stock, real.mark, side)
    half, is_first = len(photos), torch.arange(len(photos), device=types.device) % 2 == 0
    is_photo = chance(photos, (0.85 * is_consumers + 0.5 * is_first).view(-1, 1, 1, 1))
    images[:half] = torch.where(is_photo, recoloured(photos, 0.6), images[:half])
    # Real pills are there for their imprints, which blur would hide.
    images, blur = record(images, torch.where(sides.mark < 0, 1.2, 0.5).view(-1, 1, 1, 1))
    images[:half] = torch.where(is_photo & chance(photos, 0.4), photos, images[:half])
    is_beyond[:half] &= ~is_photo
    images *= ~is_beyond
    is_photo, is_consumers = (functional.pad(flags, (0, half)) for flags in (is_photo.flatten(), is_consumers))
    return Views(
        images, maps, sides.look, sides.mark, is_photo, is_consumers & is_photo, is_absent & ~is_photo, blur, hidden
    )


def _render(stock: Stock, sides: Sides, side: int) -> tuple[Tensor, ...]:
    body, like = Body.of(sides.body), sides.coat
    is_gone, is_far = chance(like, 0.015), chance(like, 0.008)
    fill = torch.where(chance(like, 0.8), uniform(like, 0.76, 0.95), uniform(like, 0.52, 0.85))
    pose = random_pose(sides.outline, body, torch.where(is_far, uniform(like, 0.08, 0.3), fill))
    hits, lamp = cast_rays(sides.distance, body, pose, side), Lamp.random(like)
    chosen = torch.randint(len(stock.surfaces), (len(like),), device=like.device)
    surface = lay_surface(stock.surfaces[chosen], sides.coat, side)
    is_studio = chance(like, 0.15)  # evenly lit, on grey or black, as references are
    lamp = lamp._replace(share=lamp.share * (1 - 0.7 * is_studio))
    surface = torch.where(is_studio, chance(like, 0.5) * (GREY / 255) ** 2, surface)
    pills = shade(sides, body, pose, hits, lamp, surface, torch.randn(len(like), 1, 96, 96, device=like.device))
    light, hidden = compose(pills, hits.cover, pose, lamp, surface, ~is_gone)
    is_beyond, cut = _frame(hits.cover, pose, 0.15 + 0.6 * is_studio)

    face = hits.cover * torch.where(body.dome == 0, 1, hits.on_face)  # a capsule is all face
    imprint = hits.cover * hits.on_face * sample(sides.imprint, *(hits.points[:, :2] / REACH).split(1, 1))
    maps = functional.avg_pool2d(torch.cat([face, imprint], 1), 4)
    return develop(light), maps, is_beyond, (is_gone | is_far).flatten(), (hidden + cut).clamp(max=1)


def _frame(cover: Tensor, pose: Pose, cropping: Tensor) -> tuple[Tensor, Tensor]:
    """Where the photo ends, or by the chance `cropping` was cropped already; and how much of the pill that cuts."""
    x, y = (axis - pose.centre[:, i : i + 1] for i, axis in enumerate(axes(cover.shape[-1], cover.device)))
    room = pose.half_box * uniform(cover, 1.03, 1.6, 2)
    is_beyond = chance(cover, cropping) & ((x.abs() > room[:, :1]) | (y.abs() > room[:, 1:]))
    across = turned(x, y, (uniform(cover, 0, 4).floor()) * (math.pi / 2))[0]
    is_beyond = is_beyond | (chance(cover, 0.04) & (across > uniform(cover, 0.2, 1)))
    return is_beyond, (cover * is_beyond).sum((1, 2, 3)) / cover.sum((1, 2, 3)).clamp(1)
