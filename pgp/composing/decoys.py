"""Things that a finder might take for pills."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from .chance import colour, direction, log_uniform, noise, pick, word
from .cutouts import Cutout
from .inventions import engraved, stamp, to_bytes
from .outlines import blurred, cover, hull, oval, stadium, turn
from .solids import Solid
from .surfaces import draw_surface

_SIDE = 96
_CENTRE = (_SIDE // 2, _SIDE // 2)
_DARK = (0.06, 0.05, 0.05)


def draw_decoy(rng: Generator, pill_length: float) -> Solid:
    """Lit and shadowed by the same code as pills are, so that only what it is gives it away."""
    kind, shortest, longest = pick(rng, _KINDS)
    length = pill_length * rng.uniform(shortest, longest)
    solid = Solid.of(kind(rng), max(length, 4 if kind is _scrap else 18), rng)
    if kind in (_pen, _finger):
        return replace(solid, bevel=1, gloss=solid.gloss * (kind is _pen), thickness=solid.width)
    return replace(solid, thickness=solid.width * rng.uniform(0.05, 0.3), bevel=rng.uniform(0.05, 0.3))


def add_glare(canvas: np.ndarray, rng: Generator, size: float) -> None:
    """Lamps mirrored in a polished surface, or creases in a plastic bag."""
    height, width = canvas.shape[:2]
    size, is_crease = size * log_uniform(rng, 0.25, 2), rng.random() < 0.4
    shape = oval(
        size * (4 if is_crease else rng.uniform(1, 2.5)), size * (0.12 if is_crease else 1), pick(rng, {2: 3, 6: 1})
    )
    spots = [
        shape @ turn(rng.uniform(0, math.pi)) * rng.uniform(0.5, 1) + rng.random(2) * (width, height)
        for _ in range(rng.integers(1, 12 if is_crease else 5))
    ]
    core = cover(spots, width, height, size * (0.03 if is_crease else rng.uniform(0.06, 0.3)))
    core *= 1 + rng.uniform(0, 0.3) * noise(rng, width, height, rng.uniform(1.5, 6))
    glare = rng.uniform(0.3, 1.3) * (core + rng.uniform(0.3, 1.2) * blurred(core, size * 0.6))
    canvas += glare.clip(0, 1)[..., None] * (colour(rng, (0, 0.2), (1, 1)) - canvas)


def add_stains(canvas: np.ndarray, rng: Generator, size: float) -> None:
    """Blots, punched holes and the shadows of things out of sight."""
    height, width = canvas.shape[:2]
    start, step = rng.random(2) * (width, height), direction(rng) * size * rng.uniform(1.3, 4)
    size *= log_uniform(rng, 0.15, 0.9)
    if rng.random() < 0.4:
        mask = cover([oval(size, size) + start + step * place for place in range(-12, 12)], width, height)
    else:
        blots = [
            oval(size * rng.uniform(1, 2), size) + rng.random(2) * (width, height) for _ in range(rng.integers(1, 6))
        ]
        mask = cover(blots, width, height, size * rng.uniform(0.1, 0.3))
    canvas *= 1 - mask[..., None] * rng.uniform(0.3, 0.9) * colour(rng, (0, 0.6), (0.8, 1))


def _disc(face: np.ndarray) -> Cutout:
    return Cutout(to_bytes(face), oval(_SIDE, _SIDE))


def _filled(paint: np.ndarray, height: int = _SIDE, width: int = _SIDE) -> np.ndarray:
    return np.tile(paint.astype(np.float32), (height, width, 1))


def _metal(rng: Generator) -> np.ndarray:
    tint = np.array(pick(rng, {(1, 1, 1): 3, (1, 0.85, 0.5): 2, (1, 0.62, 0.42): 1}))
    sheen = 1 + 0.18 * noise(rng, _SIDE, _SIDE, 40) + 0.07 * noise(rng, _SIDE, _SIDE, 3)
    return _filled(tint * rng.uniform(0.4, 0.8)) * sheen[..., None]


def _coin(rng: Generator) -> Cutout:
    marks = ((noise(rng, _SIDE, _SIDE, rng.uniform(4, 9)) > 0.5) * 255).astype(np.uint8)
    if rng.random() < 0.5:
        cv2.circle(marks, _CENTRE, 31, (0,), -1)
        stamp(marks, str(pick(rng, dict.fromkeys((1, 2, 5, 10, 20, 50), 1))), 36)
    cv2.circle(marks, _CENTRE, 44, (255,), 2)
    face = _metal(rng)
    if rng.random() < 0.2:
        face += cover([oval(64, 64) + _CENTRE], _SIDE, _SIDE)[..., None] * (_metal(rng) - face)
    return _disc(engraved(face, marks, rng.uniform(0.25, 0.6)))


def _button(rng: Generator) -> Cutout:
    marks = cv2.circle(np.zeros((_SIDE, _SIDE), np.uint8), _CENTRE, int(rng.integers(30, 41)), (255,), 3)
    face = engraved(_filled(colour(rng, value=(0.25, 1)) ** rng.uniform(0.1, 1)), marks, rng.uniform(0.1, 0.5))
    holes, reach, radius = pick(rng, {2: 1, 4: 2}), rng.uniform(11, 17), int(rng.integers(4, 8))
    for hole in range(holes):
        centre = (turn(math.tau * hole / holes)[:, 0] * reach + _CENTRE).astype(int).tolist()
        cv2.circle(face, centre, radius, _DARK, -1)
    return _disc(face)


def _ring(rng: Generator) -> Cutout:
    """A washer, a bead, a screw or an upturned cap."""
    if rng.random() < 0.25:
        face = _metal(rng)
        for reach in np.eye(2, dtype=int) * 24:
            cv2.line(face, (_CENTRE - reach).tolist(), (_CENTRE + reach).tolist(), _DARK, 10)
        return _disc(face)
    face = _metal(rng) if rng.random() < 0.4 else _filled(colour(rng, value=(0.3, 1)))
    hole = oval(*[rng.uniform(30, 84)] * 2) + _CENTRE
    lit_floor = cover([hole + direction(rng) * 12], _SIDE, _SIDE, 5) * rng.uniform(0, 0.5)
    return _disc(face * (1 - cover([hole], _SIDE, _SIDE) * (0.8 - lit_floor))[..., None])


def _key(rng: Generator) -> Cutout:
    """Of a keyboard or a remote control."""
    marks, shade = np.zeros((_SIDE, _SIDE), np.uint8), pick(rng, {0.12: 3, 0.85: 1})
    stamp(marks, word(rng, 1), rng.uniform(25, 45))
    face = _filled(np.full(3, shade)) + (marks / 255 * (1 - 2 * shade))[..., None]
    return Cutout(to_bytes(face), oval(_SIDE, _SIDE, rng.uniform(6, 20)))


def _packet(rng: Generator) -> Cutout:
    """A box, a label or a rubber, with sharp corners."""
    height = int(rng.integers(30, _SIDE))
    return Cutout(to_bytes(draw_surface(rng, _SIDE, height)), oval(_SIDE, height, 40))


def _scrap(rng: Generator) -> Cutout:
    """A crumb, a chip of stone or a piece of foil."""
    rough = 1 + rng.uniform(0.12, 0.3) * noise(rng, _SIDE, _SIDE, rng.uniform(6, 20))
    corners = oval(_SIDE, _SIDE * rng.uniform(0.5, 1))
    outline = hull(corners[np.arange(0, 40, 8) + rng.integers(6, size=5)] * rng.uniform(0.7, 1, (5, 1)))
    return Cutout(to_bytes(_filled(colour(rng, (0, 0.7), (0.2, 0.9))) * rough[..., None]), outline)


def _pen(rng: Generator) -> Cutout:
    length, width = 3 * _SIDE, int(rng.integers(14, 34))
    face = _filled(colour(rng), width, length)
    for start in rng.integers(length, size=3):
        face[:, start : start + rng.integers(4, _SIDE)] = colour(rng)
    return Cutout(to_bytes(face), oval(length, width, rng.uniform(3, 12)))


def _finger(rng: Generator) -> Cutout:
    length, width = 5 * _SIDE, 56  # too long, since a loose finger of true proportions is a capsule
    skin = np.array([1, rng.uniform(0.7, 0.8), rng.uniform(0.55, 0.7)]) * rng.uniform(0.35, 0.95)
    face = _filled(skin, width, length) * (1 + 0.04 * noise(rng, length, width, 3, 25))[..., None]
    nail = cover([oval(46, 36, 2.6) + (28, width / 2)], length, width, 1)[..., None]
    varnish = colour(rng, (0.3, 1), (0.4, 1)) if rng.random() < 0.2 else skin * (1.05, 1.08, 1.25)
    return Cutout(to_bytes(face + nail * (varnish - face)), stadium(length, width))


# How each is drawn and its least and greatest length, in pills; and its odds.
_KINDS: dict[tuple[Callable[[Generator], Cutout], float, float], float] = {
    (_coin, 0.7, 2.5): 3,
    (_button, 0.7, 2.5): 3,
    (_ring, 0.7, 2.5): 2,
    (_key, 0.7, 2.5): 1.5,
    (_packet, 1, 4): 1.5,
    (_scrap, 0.2, 1.5): 2,
    (_pen, 4, 10): 1.5,
    (_finger, 6, 14): 1.2,
}
