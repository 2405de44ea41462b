"""What the pills lie on: a part of a real photo, or layers of drawn and real surfaces."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from .clutter import altered, crumple, emboss, litter
from .decoys import add_glare, add_stains
from .outlines import share_inside
from .plan import Plan
from .stock import Backdrop, Stock, from_any_group
from .surfaces import draw_surface, lay_dish, lay_sheet


def set_scene(stock: Stock, rng: Generator, width: int, height: int, plan: Plan, centre: np.ndarray) -> Backdrop:
    real_share = min(0.1 * sum(map(len, stock.textures.values())), 1)  # a few photos must not be in every scene
    if stock.backdrops and rng.random() < 0.33 * real_share:
        return _framed(from_any_group(rng, stock.backdrops), rng, width, height)

    def texture() -> np.ndarray:
        if rng.random() < 0.4 * real_share:
            picture = altered(from_any_group(rng, stock.textures), rng, width, height)
        else:
            picture = draw_surface(rng, width, height)
        for change, chance in ((crumple, 0.15), (emboss, 0.15)):
            if rng.random() < chance:
                change(picture, rng)
        return picture

    canvas = texture()
    if rng.random() < (0.25 if plan.pills else 0.5):
        litter(canvas, rng, texture)
    if rng.random() < 0.25:
        lay_sheet(canvas, draw_surface(rng, width, height), rng)
    if rng.random() < 0.2:
        lay_dish(canvas, centre, plan.length * (2 + 1.4 * math.sqrt(plan.pills)) * rng.uniform(1, 2), rng)
    for add in (add_glare, add_stains):
        if rng.random() < 0.15:
            add(canvas, rng, plan.length)
    return Backdrop(canvas, [], [])


def camouflage(canvas: np.ndarray, pill_colour: np.ndarray, rng: Generator) -> None:
    """Give the surface a light pill's own colour. White on white is the commonest hard photo."""
    if pill_colour.max() > 0.55:
        usual = np.median(canvas[::8, ::8], (0, 1))
        canvas += pill_colour.clip(max=0.86) * rng.uniform(0.86, 1) - usual


def _framed(backdrop: Backdrop, rng: Generator, width: int, height: int) -> Backdrop:
    """A part of the photo, turned by quarters."""
    pixels, outlines = backdrop.pixels, backdrop.outlines
    for _ in range(rng.integers(4)):
        outlines = [np.column_stack([len(pixels) - outline[:, 1], outline[:, 0]]) for outline in outlines]
        pixels = np.rot90(pixels, -1)
    room = np.array(pixels.shape[1::-1])
    sides = (width, height) * rng.uniform(0.87, 1, 2)
    sides = np.ceil(sides * (room / sides).min() * rng.uniform(0.35, 1)).astype(int).clip(1, room)
    left, top = start = rng.integers(room - sides + 1)
    part = np.ascontiguousarray(pixels[top : top + sides[1], left : left + sides[0]])
    canvas = cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA if sides[0] > width else cv2.INTER_CUBIC)
    moved = [((outline - start) * (width, height) / sides).astype(np.float32) for outline in outlines]
    shown = [index for index, outline in enumerate(moved) if share_inside(outline, width, height)[0]]
    return Backdrop(canvas.astype(np.float32) / 255, [moved[i] for i in shown], [backdrop.classes[i] for i in shown])
