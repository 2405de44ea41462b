"""Compose one scene: a surface, decoys, pills, and the photo of them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .arrangement import arrange_pills, scatter_decoys
from .camera import in_perspective, photograph
from .choice import choose_pills
from .decoys import add_glare
from .layout import Layout
from .outlines import bounds, share_inside
from .plan import Plan
from .setting import camouflage, set_scene
from .solids import View, cast_shadows, paint, reflect
from .stock import Stock

_LEAST_VISIBLE = 0.5  # of a pill that the frame cuts, for it to count


class Composed(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray
    classes: np.ndarray


def compose_scene(stock: Stock, rng: Generator, width: int, height: int, plan: Plan | None = None) -> Composed:
    """Pills that find no room are left out."""
    plan = plan or Plan.random(rng, width, height, stock.any_pill)
    view, layout = View.random(rng), Layout(width, height, rng)
    centre = (0.5 + rng.uniform(-0.3, 0.3, 2) * (1 - plan.crowding(width, height))) * (width, height)
    canvas, outlines, classes = set_scene(stock, rng, width, height, plan, centre)
    for outline in outlines:
        layout.add(outline)
    if outlines and rng.random() < 0.5:  # real pills are worth seeing as they were
        plan = plan._replace(pills=0)

    pills = arrange_pills(choose_pills(stock, rng, plan), layout, view, rng, plan, centre, max(width, height))
    if pills and not outlines and rng.random() < 0.17:
        camouflage(canvas, pills[0][0].solid.colour, rng)
    decoys = scatter_decoys(layout, view, rng, plan, width, height)
    if things := decoys + [(posed, at) for posed, at, _ in pills]:
        if rng.random() < 0.07:
            reflect(canvas, things, view, rng.uniform(0.1, 0.35))
        cast_shadows(canvas, things, view, rng)
        for posed, at in things:
            paint(canvas, posed, at, view)
    if rng.random() < 0.06:
        glared = canvas.copy()
        add_glare(glared, rng, plan.length)
        canvas += 0.5 * (glared - canvas)  # over the pills too, but never enough to hide one

    outlines = outlines + [posed.silhouette + at for posed, at, _ in pills]
    classes = classes + [class_id for _, _, class_id in pills]
    if rng.random() < 0.3:
        canvas, outlines = in_perspective(canvas, outlines, rng)
    parts = [share_inside(outline, width, height) for outline in outlines]
    counted = [index for index, (share, _) in enumerate(parts) if share >= _LEAST_VISIBLE]
    boxes = np.array([bounds(parts[index][1]) for index in counted], float).reshape(-1, 4)
    pixels = photograph(canvas, rng, plan.length, true_colours=not stock.any_pill)
    return Composed(pixels, boxes, np.array(classes, int)[counted])
