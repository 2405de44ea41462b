"""The drugs of one batch: half of them ePillID's, and half invented, in families of look-alikes."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pgp.embedding.augment import axes, chance, log_uniform, normal, sample, uniform

from .faces import REACH, SIDE
from .imprints import FAMILY
from .stock import Stock

_STUDIO_GAIN = 1.25  # the references are exposed so that white is 0.72
_INKS = torch.tensor([[0.08] * 3, [0.15] * 3, [0.35] * 3, [0.9] * 3, [0.7, 0.15, 0.12], [0.12, 0.2, 0.55]])


class Body(NamedTuple):
    """What both sides of a drug share, beside colour and outline. Lengths are in half-lengths of the pill."""

    half_height: Tensor
    rounding: Tensor  # the radius of its edge
    dome: Tensor  # how much thinner it is at the rim
    gloss: Tensor
    clarity: Tensor  # of a gel
    speckle: Tensor  # how strong,
    grain: Tensor  # and how fine

    @classmethod
    def of(cls, packed: Tensor) -> Body:
        return cls(*(field.contiguous() for field in packed.split(1, 1)))


class Sides(NamedTuple):
    """A front and a back for each drug, as in a Face, but in floats."""

    colours: Tensor
    grooves: Tensor
    imprint: Tensor  # engraved or printed; known only of invented pills
    coat: Tensor
    distance: Tensor
    outline: Tensor
    body: Tensor  # (n, 7, 1, 1): the fields of a Body
    look: Tensor  # equal where only the imprint can differ
    mark: Tensor  # equal where nothing does


def real_sides(stock: Stock, types: Tensor) -> Sides:
    """No picture tells a pill's thickness or gloss, so those are drawn anew each time."""
    faces = (2 * types[:, None] + torch.arange(2, device=types.device)).flatten()
    colours, coat = (part[faces] * (_STUDIO_GAIN / 255) for part in (stock.colours, stock.coats))
    detail = (colours - functional.avg_pool2d(colours, 9, 1, 4, count_include_pad=False)).mean(1, keepdim=True)
    colours = colours + uniform(colours, -0.5, 1.5) * detail.clamp(-0.06, 0.06)
    outline, distance = stock.outlines[faces], stock.distances[faces].float()
    body = _body(distance[::2], is_invented=False).repeat_interleave(2, 0)
    grooves = stock.grooves[faces] / 255
    return Sides(colours, grooves, grooves, coat, distance, outline, body, faces // 2, faces)


def invented_sides(stock: Stock, families: int) -> Sides:
    """Within a family, drugs share a shape, and differ in colour, in imprint or in both."""
    device, drugs = stock.outlines.device, families * FAMILY

    def any_of(items: Tensor, count: int) -> Tensor:
        return torch.randint(len(items), (count,), device=device)

    def for_each_side(values: Tensor) -> Tensor:
        return values.repeat_interleave(2 * drugs // len(values), 0)

    model = any_of(stock.outlines, families)
    outline, distance = stock.outlines[model], stock.distances[model].float()
    half_width = outline[:, :, 1].amax(1).view(-1, 1, 1, 1)
    body = _body(distance, is_invented=True)
    is_rounded, is_gel = Body.of(body).dome == 0, Body.of(body).clarity > 0
    is_capsule = is_rounded & ~is_gel & (half_width < 0.5)

    own = _coats(stock.coatings[any_of(stock.coatings, 3 * families)], is_capsule)
    coat = torch.where(chance(own, 0.55), stock.coats[model] * (_STUDIO_GAIN / 255), own)
    vivid = (own / own.amax(1, keepdim=True)) ** uniform(own, 1, 4) * uniform(own, 0.55, 1)
    coat = torch.where(is_gel, vivid, coat).repeat_interleave(FAMILY, 0)
    is_tinted = chance(coat, 0.55)
    coat = for_each_side(
        coat * (is_tinted * (normal(coat, 0.06) + normal(coat, 1, 3) * log_uniform(coat, 0.05, 0.2))).exp()
    ).clamp(0.03, 1)
    look = torch.arange(drugs, device=device)
    look = for_each_side(torch.where(is_tinted.flatten(), look + drugs, look // FAMILY)) + len(stock.outlines)

    # (families, drug, side): a back is more often blank, and more often the same throughout the family.
    family = any_of(stock.imprints[0], 2 * families).view(families, 1, 2)
    varies = torch.rand(families, 1, 2, device=device) < 0.85 - 0.4 * torch.arange(2, device=device)
    member = torch.arange(FAMILY, device=device).view(1, -1, 1) * varies
    is_marked = torch.rand(families, 1, 2, device=device) < 0.88 - 0.3 * torch.arange(2, device=device)
    masks = stock.imprints[(half_width[..., 0] < 0.68).long(), family, member] * is_marked[..., None, None]
    x, y = axes(SIDE, device)
    masks = sample(masks.flatten(0, 2)[:, None] / 255, x * REACH, y * REACH / for_each_side(half_width))
    mark = -1 - look * (1 + 2 * FAMILY) - ((1 + 2 * member + torch.arange(2, device=device)) * is_marked).flatten()

    is_printed = for_each_side(is_rounded | chance(is_rounded, 0.15))
    ink = for_each_side(_INKS.to(device)[any_of(_INKS, families)]).view(-1, 3, 1, 1)
    ink = torch.where((ink - coat).abs().amax(1, keepdim=True) < 0.25, (coat.mean(1, keepdim=True) < 0.45) * 0.85, ink)
    colours = coat + masks * is_printed * (ink - coat)
    distance, outline, body = map(for_each_side, (distance, outline, body))
    return Sides(colours, masks * ~is_printed, masks, coat, distance, outline, body, look, mark)


def _coats(paints: Tensor, is_capsule: Tensor) -> Tensor:
    """One colour, or a capsule's two, perhaps with a band between them."""
    first, second, third = paints.view(3, -1, 3, 1, 1)
    x = axes(SIDE, paints.device)[0] - normal(first, 0.07)
    coat = torch.where(is_capsule & chance(first, 0.75) & (x > 0), second, first)
    coat = torch.where(is_capsule & chance(first, 0.12) & (x.abs() < uniform(first, 0.05, 0.25)), third, coat)
    return coat * (1 - 0.15 * (is_capsule & (x.abs() < 0.012)))


def _body(distance: Tensor, is_invented: bool) -> Tensor:
    radius = -distance.amin((2, 3), keepdim=True)  # of the largest circle in its outline
    is_gel = chance(radius, 0.08 * is_invented)
    is_rounded = is_gel | chance(radius, torch.where(radius < 0.41, 0.8, 0.05 * is_invented))
    half_height = torch.where(is_rounded, 0.97 * radius, radius.sqrt() * uniform(radius, 0.28, 0.55))
    dome = ~is_rounded * chance(radius, 0.75) * uniform(radius, 0.15, 0.6) * half_height
    rounding = torch.minimum((half_height - dome) * log_uniform(radius, 0.15, 1), 0.8 * radius)
    body = Body(
        half_height,
        torch.where(is_rounded, half_height, rounding),
        dome + 1e-6 * ~is_rounded,
        (is_gel | chance(radius, 0.25 + 0.5 * is_rounded)) * log_uniform(radius, 0.15, 1.5),
        is_gel * uniform(radius, 0.35, 0.9),
        log_uniform(radius, 0.003, 0.015) + chance(radius, 0.25 * is_invented) * log_uniform(radius, 0.015, 0.2),
        log_uniform(radius, 0.25, 1),
    )
    return torch.cat(body, 1)
