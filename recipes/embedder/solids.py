"""Cast a ray from each pixel to its pill."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from pgp.embedding.augment import axes, chance, normal, sample, uniform

from .drugs import Body
from .faces import REACH

_STEPS = 14
_NUDGE = 0.02  # over which a slope is measured


def fused[Function: Callable](function: Function) -> Function:
    """Chains of small steps are bound by memory. Compiling them takes a minute, and a C++ compiler."""
    return torch.compile(function, dynamic=False)  # type: ignore[return-value]


class Pose(NamedTuple):
    rotation: Tensor  # (B, 3, 3) from the camera's axes to the pill's; z is towards the camera
    reach: Tensor  # of the picture from its centre, in half-lengths of the pill
    centre: Tensor  # (B, 2, 1, 1) of the pill in the picture, which runs from -1 to 1
    half_box: Tensor  # (B, 2, 1, 1) in the picture


class Hits(NamedTuple):
    points: Tensor  # (B, 3, H, W) on the pill, in its own axes
    normals: Tensor
    cover: Tensor  # 1 on the pill and 0 beside it

    @property
    def on_face(self) -> Tensor:
        """1 on the upper side, and 0 on the wall and underneath."""
        return (self.normals[:, 2:] * 4 - 0.6).clamp(0, 1)


def random_pose(outline: Tensor, body: Body, fill: Tensor) -> Pose:
    """`fill` is how much of the picture the pill's box spans."""
    steepness = uniform(fill, 0, 1)
    tilt = 0.7 * steepness + 0.4 * steepness**6 + 0.45 * steepness**40  # seldom, a tablet stands on its edge
    roll = (body.dome == 0) * normal(fill, 0.15) * (1 + 4 * chance(fill, 0.15))
    spin, lean = uniform(fill, 0, math.tau), uniform(fill, 0, math.tau)
    rotation = _about(0, roll) @ _about(2, spin) @ _about(0, tilt) @ _about(2, lean)
    along, up = rotation[:, :2, :2], rotation[:, 2, :2, None, None].abs()
    flat = (outline @ along).abs().amax(1)[..., None, None] - body.rounding * along.norm(dim=1)[..., None, None]
    half_box = flat + body.rounding + up * (body.half_height - 0.7 * body.dome - body.rounding).clamp(0)
    reach = half_box.amax(1, keepdim=True) / fill
    return Pose(
        rotation, reach, normal(fill, 0.025, 2) + normal(fill, 0.1, 2) * (0.9 - fill).clamp(0), half_box / reach
    )


def cast_rays(distance: Tensor, body: Body, pose: Pose, side: int) -> Hits:
    """Sphere tracing: each step is as long as the way to the nearest surface."""
    x, y = ((axis - pose.centre[:, i : i + 1]) * pose.reach for i, axis in enumerate(axes(side, distance.device)))
    depth = 1 + normal(x, 0.025) * x + normal(x, 0.025) * y  # a little perspective
    x, y = x / depth, y / depth
    right, down, back = pose.rotation[..., None, None].unbind(2)
    # Rays start just above the pill's top, or at a sphere round it if that is nearer.
    start = (body.half_height + 0.05 - right[:, 2:] * x - down[:, 2:] * y) / back[:, 2:].clamp(0.02)
    origins, travelled = right * x + down * y, start.clamp(-1.2, 1.2)
    nearest, where = torch.full_like(travelled, 9), travelled.clone()
    for _ in range(_STEPS):
        travelled, nearest, where = _step(distance, body, origins, back, travelled, nearest, where)
    points = origins + back * where
    pixel = 2 * pose.reach / side
    return Hits(points, _normals(distance, body, points), (1.6 - nearest / pixel).clamp(0, 1))


def _about(axis: int, angle: Tensor) -> Tensor:
    matrix = torch.eye(3, device=angle.device).repeat(len(angle), 1, 1)
    i, j, cos, sin = (axis + 1) % 3, (axis + 2) % 3, angle.cos().flatten(), angle.sin().flatten()
    matrix[:, i, i], matrix[:, i, j], matrix[:, j, i], matrix[:, j, j] = cos, -sin, sin, cos
    return matrix


def _gap(distance: Tensor, body: Body, x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """From a point to the surface: the outline is given a thickness, two domes and a rounded edge."""
    beside = torch.maximum(sample(distance, x / REACH, y / REACH, "border"), torch.maximum(x.abs(), y.abs()) - REACH)
    radius = -distance[..., distance.shape[-1] // 2, None, distance.shape[-1] // 2, None].clamp(max=-0.1)
    above = z.abs() - body.half_height + body.dome * (x**2 + (y / radius) ** 2).clamp(max=1.2)
    beside, above = beside + body.rounding, above + body.rounding
    return torch.maximum(beside, above).clamp(max=0) + beside.clamp(0).hypot(above.clamp(0)) - body.rounding


@fused
def _step(
    distance: Tensor, body: Body, origins: Tensor, back: Tensor, travelled: Tensor, nearest: Tensor, where: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    gap = _gap(distance, body, *(origins + back * travelled).split(1, 1))
    is_nearer = gap.abs() < nearest
    return travelled - 1.15 * gap, torch.where(is_nearer, gap.abs(), nearest), torch.where(is_nearer, travelled, where)


@fused
def _normals(distance: Tensor, body: Body, points: Tensor) -> Tensor:
    x, y, z = points.split(1, 1)
    nudged = [(x + _NUDGE, y, z), (x, y + _NUDGE, z), (x, y, z + _NUDGE)]
    slopes = torch.cat([_gap(distance, body, *point) for point in nudged], 1) - _gap(distance, body, x, y, z)
    return torch.nn.functional.normalize(slopes)
