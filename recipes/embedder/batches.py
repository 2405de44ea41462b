"""Batches that are rendered on the device that trains: two views of each side of each drug."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from pgp.embedding.augment import axes, chance, log_uniform, normal, recoloured, sample, turned, uniform
from pgp.identification.crops import FILL

from .drugs import Body, Sides, invented_sides, real_sides
from .imprints import FAMILY
from .lens import develop, record
from .light import Lamp, compose, lay_surface, shade
from .solids import Pose, cast_rays, fused, random_pose
from .stock import Stock

VIEWS = 4  # of a drug
_NEIGHBOURS = 12
_PHOTOGRAPHED_ODDS = 3  # of drawing a type that has consumer images


class Batch(NamedTuple):
    """The first half shows ePillID's types, and there `mark` is the reference's number."""

    images: Tensor
    look: Tensor
    mark: Tensor
    is_photo: Tensor  # a real one, whose blur is not known
    is_consumers: Tensor  # a real one that is no reference
    is_absent: Tensor  # no pill fills the middle
    blur: Tensor
    hidden: Tensor


class RenderedBatches:
    """They draw on torch's generator, which the training loop seeds for each epoch and process.

    `vectors` has a row for each reference, which training keeps up to date. It tells which pills look alike.
    """

    def __init__(self, stock: Stock, vectors: Tensor, side: int, batch_size: int, count: int) -> None:
        self.stock, self.vectors, self.side, self.size, self.count = stock, vectors, side, batch_size, count
        references = len(stock.colours)
        consumers = stock.classes[references:]
        self.order, self.counts = consumers.argsort() + references, consumers.bincount(minlength=references)
        self.starts = self.counts.cumsum(0) - self.counts
        self.odds = torch.where(stock.is_photographed, _PHOTOGRAPHED_ODDS, ~stock.is_copy).float()

    def __len__(self) -> int:
        return self.count

    def epoch(self, epoch: int) -> Iterator[Batch]:
        return (self.draw() for _ in range(self.count))

    @torch.no_grad()
    def draw(self) -> Batch:
        families = self.size // 2 // VIEWS // FAMILY
        halves = zip(
            real_sides(self.stock, self._look_alikes(families)), invented_sides(self.stock, families), strict=True
        )
        sides = Sides(*(torch.cat(pair).repeat_interleave(2, 0) for pair in halves))
        images, is_absent, hidden = self._render(sides)

        half = self.size // 2
        photos, is_consumers, is_reference = self._photos(sides.mark[:half])
        is_photo = is_consumers | is_reference
        images[:half] = torch.where(is_photo, recoloured(photos, 0.6), images[:half])
        images, blur = record(images)
        is_untouched = is_photo & chance(photos, 0.2 + 0.4 * is_reference)
        images[:half] = torch.where(is_untouched, photos, images[:half])
        is_photo, is_consumers = (torch.cat([flags, flags & False]).flatten() for flags in (is_photo, is_consumers))
        return Batch(images, sides.look, sides.mark, is_photo, is_consumers, is_absent & ~is_photo, blur, hidden)

    def _look_alikes(self, families: int) -> Tensor:
        """Types, in families that are drawn from the neighbours of a type."""
        vectors = torch.nn.functional.normalize(self.vectors).view(len(self.odds), -1)
        likeness = (vectors[_drawn(self.odds, families)] @ vectors.T).masked_fill(self.stock.is_copy, -2)
        nearest = likeness.topk(_NEIGHBOURS).indices
        return nearest.gather(1, _drawn(self.odds[nearest], FAMILY)).flatten()

    def _render(self, sides: Sides) -> tuple[Tensor, Tensor, Tensor]:
        body, like = Body.of(sides.body), sides.coat
        is_gone, is_far = chance(like, 0.015), chance(like, 0.008)
        fill = torch.where(chance(like, 0.8), uniform(like, 0.76, 0.95), uniform(like, 0.52, 0.85))
        pose = random_pose(sides.outline, body, torch.where(is_far, uniform(like, 0.08, 0.3), fill))
        hits, lamp = cast_rays(sides.distance, body, pose, self.side), Lamp.random(like)
        chosen = torch.randint(len(self.stock.surfaces), (self.size,), device=like.device)
        surface = lay_surface(self.stock.surfaces[chosen], sides.coat, self.side)
        noise = torch.randn(self.size, 1, 96, 96, device=like.device)
        light, hidden = compose(
            shade(sides, body, pose, hits, lamp, surface, noise), hits.cover, pose, lamp, surface, ~is_gone
        )
        images, cut = _framed(develop(light), hits.cover, pose)
        return images, (is_gone | is_far).flatten(), (hidden + cut).clamp(max=1)

    def _photos(self, faces: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A side's first view may be its reference, and its second a consumer's photo."""
        like = faces.view(-1, 1, 1, 1)
        is_second = torch.arange(len(faces), device=faces.device).view_as(like) % 2 == 1
        is_consumers = is_second & (self.counts[like] > 0) & chance(like, 0.85)
        any_one = self.starts[like] + (uniform(like, 0, 1) * self.counts[like]).long()
        chosen = torch.where(is_consumers, self.order[any_one.clamp(max=len(self.order) - 1)], like).flatten()
        photos = _cropped(self.stock.photos[chosen], self.stock.boxes[chosen], self.side)
        return photos, is_consumers, ~is_second & chance(like, 0.4)


def _drawn(odds: Tensor, count: int) -> Tensor:
    """Without replacement, and without the wait for the device that `multinomial` has."""
    return (odds / torch.empty_like(odds).exponential_()).topk(count).indices


@fused
def _framed(pictures: Tensor, cover: Tensor, pose: Pose) -> tuple[Tensor, Tensor]:
    """Black where the photo ends, or round a picture that was cropped already; and how much of the pill that cuts."""
    x, y = (axis - pose.centre[:, i : i + 1] for i, axis in enumerate(axes(pictures.shape[-1], pictures.device)))
    room = pose.half_box * uniform(cover, 1.03, 1.6, 2)
    is_beyond = chance(cover, 0.15) & ((x.abs() > room[:, :1]) | (y.abs() > room[:, 1:]))
    across = turned(x, y, (uniform(cover, 0, 4).floor()) * (math.pi / 2))[0]
    is_beyond = is_beyond | (chance(cover, 0.04) & (across > uniform(cover, 0.2, 1)))
    return pictures * ~is_beyond, (cover * is_beyond).sum((1, 2, 3)) / cover.sum((1, 2, 3)).clamp(1)


@fused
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
