"""Where pills and decoys lie, and at what angles."""

import math

import numpy as np
from numpy.random import Generator

from .chance import log_uniform, pick
from .decoys import draw_decoy
from .layout import Layout
from .plan import Plan
from .solids import Posed, Solid, View, pose


def arrange_pills(
    pills: list[tuple[Solid, int]],
    layout: Layout,
    view: View,
    rng: Generator,
    plan: Plan,
    centre: np.ndarray,
    side: int,
) -> list[tuple[Posed, np.ndarray, int]]:
    """In the order in which they are to be painted."""
    spread = min(plan.length * math.sqrt(plan.pills) * log_uniform(rng, 0.4, 2), side / 3) * (plan.pills > 1)
    angle, orderly = rng.uniform(0, math.tau), pick(rng, {0.0: 3, 0.5: 2, 0.9: 1})
    flat: list[tuple[Posed, np.ndarray, int]] = []
    piled = flat.copy()
    for index, (solid, class_id) in enumerate(pills):
        angle += rng.normal(0, 0.12) + math.pi * rng.integers(2) if rng.random() < orderly else rng.uniform(0, math.tau)
        is_piled = index >= len(pills) * (1 - plan.piled)
        roll = rng.uniform(0, 0.9) if is_piled else rng.uniform(1, 1.5) if rng.random() < 0.04 else rng.normal(0, 0.08)
        posed = pose(solid, view, angle, roll, rng.uniform(0.96, 1.04) + 0.04 * is_piled)
        if is_piled:
            at = layout.near(posed.silhouette, centre, plan.length * math.sqrt(index) / 3, 0.55 * solid.width)
        elif rng.random() < plan.touching:
            overlap = solid.width * (rng.uniform(-0.06, 0.04) + 0.3 * view.tilt * rng.random())
            at = layout.touching(posed.silhouette, centre, overlap)
        else:
            at = None
        if at is None:
            at = layout.near(posed.silhouette, centre, spread or plan.length / 8)
        if at is not None:
            layout.add(posed.silhouette + at)
            (piled if is_piled else flat).append((posed, at, class_id))
    return sorted(flat, key=lambda pill: -float(pill[1] @ view.up)) + piled


def scatter_decoys(
    layout: Layout, view: View, rng: Generator, plan: Plan, width: int, height: int
) -> list[tuple[Posed, np.ndarray]]:
    decoys = []
    for _ in range(rng.integers(1, 5) if rng.random() < (0.25 if plan.pills else 0.7) else 0):
        solid = draw_decoy(rng, min(plan.length, max(width, height) / 4))
        for _ in range(pick(rng, {1: 8, 3: 2, 12: 1})):
            posed = pose(solid, view, rng.uniform(0, math.tau))
            at = layout.near(posed.silhouette, np.array([width, height]) / 2, max(width, height) / 3)
            if at is not None:
                layout.add(posed.silhouette + at)
                decoys.append((posed, at))
    return decoys
