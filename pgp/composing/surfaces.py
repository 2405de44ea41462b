"""Drawn surfaces: paper, wood, cloth, stone, print and dishes."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from pgp.inference.drawing import FONT

from .chance import colour, direction, log_uniform, noise, pick, word
from .outlines import blurred, cover, oval, turn

Painter = Callable[[Generator, int], np.ndarray]  # makes a square of the given side

_LEAST_SIDE, _MOST_SIDE = 64, 1024  # at which a surface is drawn, before it is scaled
# Characters and their odds: those that enclose a pill's shape, then Latin, Greek, Cyrillic, symbols and ornaments.
_SCRIPTS = {"0000OOooDQ8Be69a:-1": 3} | {
    "".join(map(chr, range(*codes))): 1
    for codes in ((0x21, 0x7F), (0x391, 0x3A1), (0x410, 0x450), (0x2600, 0x2660), (0x2720, 0x2750), (0x2750, 0x2768))
}
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def draw_surface(rng: Generator, width: int, height: int) -> np.ndarray:
    odds: dict[Painter, float] = {
        plain: 6,
        wood: 1.2,
        _mottled: 2,
        _woven: 1.5,
        _printed: 2.5,
        _symbols: 2,
        _dotted: 1.5,
        _littered: 2,
    }
    nearness = pick(rng, {1: 3, 1.6: 1, 2.5: 1})  # a close look shows print and grain large and soft
    side = max(min(round(max(width, height) / nearness), _MOST_SIDE), _LEAST_SIDE)
    return seen_askew(pick(rng, odds)(rng, side), rng, width, height, max(width, height) / side)


def seen_askew(texture: np.ndarray, rng: Generator, width: int, height: int, zoom: float) -> np.ndarray:
    """Turned and tilted, and mirrored where it runs out."""
    side, matrix = max(width, height), np.eye(3)
    matrix[:2, :2] = turn(rng.uniform(0, math.tau) if rng.random() < 0.6 else rng.normal(0, 0.05)) / zoom
    matrix[:2, 2] = rng.uniform(0.35, 0.65, 2) * texture.shape[1::-1] - matrix[:2, :2] @ (width / 2, height / 2)
    matrix[2, :2] = rng.uniform(-0.15, 0.15, 2) / side
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(texture, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REFLECT)


def lay_sheet(canvas: np.ndarray, sheet: np.ndarray, rng: Generator) -> None:
    """Cover a part of the surface with another, as a sheet of paper or a table's edge does."""
    height, width = canvas.shape[:2]
    outline = oval(rng.uniform(0.5, 1.4) * width, rng.uniform(0.5, 1.4) * height, 30) @ turn(rng.uniform(0, math.pi)).T
    outline += rng.uniform(0.2, 0.8, 2) * (width, height)
    canvas *= 1 - rng.uniform(0, 0.5) * cover([outline], width, height, width / 100)[..., None]
    canvas += cover([outline], width, height)[..., None] * (sheet - canvas)


def lay_dish(canvas: np.ndarray, centre: np.ndarray, diameter: float, rng: Generator) -> None:
    """A plate, lid or tray: a large round thing that is no pill."""
    height, width = canvas.shape[:2]
    sides = diameter / 2 * np.array([1, rng.uniform(0.75, 1)])[rng.permutation(2)]
    x, y = (
        (np.arange(n, dtype=np.float32) - c) / np.float32(s)
        for n, c, s in zip((width, height), centre, sides, strict=True)
    )
    power = pick(rng, {2: 3, 8: 1})
    radius = (np.abs(x) ** power + np.abs(y)[:, None] ** power) ** (1 / power)
    rings = np.sort(np.append(rng.uniform(0.6, 0.98, 6), [0, 1]))
    slope = np.interp(radius, rings, np.append([0, 0], rng.uniform(-1, 1, 6))).astype(np.float32)
    towards = direction(rng)
    shade = 1 - 0.15 * np.abs(slope) + rng.uniform(0.1, 0.35) * slope * (x * towards[0] + y[:, None] * towards[1])
    dish = _ground(rng) * shade[..., None]
    if rng.random() < 0.5:
        band = np.abs(radius - rng.uniform(0.75, 0.97)) < rng.uniform(0.01, 0.08)
        dish[band] = draw_surface(rng, width, height)[band]
    inside = ((1 - radius) * np.float32(diameter / 2)).clip(0, 1)
    canvas *= 1 - rng.uniform(0.2, 0.6) * blurred(inside, diameter / 30)[..., None]
    canvas += (inside * pick(rng, {1.0: 4, 0.4: 1}))[..., None] * (dish - canvas)


def plain(rng: Generator, side: int) -> np.ndarray:
    grain = rng.uniform(0, 0.03) * noise(rng, side, side, rng.uniform(1, 4))
    return _ground(rng) * (1 + grain + rng.uniform(0, 0.04) * noise(rng, side, side, side / 4))[..., None]


def wood(rng: Generator, side: int) -> np.ndarray:
    rings = np.sin(rng.uniform(2, 9) * noise(rng, side, side, side / rng.uniform(2, 8), side))
    grain = rng.uniform(0.02, 0.12) * rings + rng.uniform(0.02, 0.1) * noise(rng, side, side, 1.5, side / 8)
    red = rng.uniform(0.25, 0.85)
    return np.array([red, red * 0.72, red * rng.uniform(0.35, 0.6)], np.float32) * (1 + grain)[..., None]


def _ground(rng: Generator) -> np.ndarray:
    white, grey, dark = ((0, 0.08), (0.7, 1)), ((0, 0.25), (0.35, 0.8)), ((0, 0.6), (0.02, 0.25))
    return colour(rng, *pick(rng, {white: 4, grey: 2, dark: 1.5, ((0.2, 1), (0.3, 1)): 2.5}))


def _mottled(rng: Generator, side: int) -> np.ndarray:
    """Stone, leather, carpet or crumpled paper."""
    finest = log_uniform(rng, 1.5, 14)
    field = np.sum([noise(rng, side, side, finest * 3**octave) * rng.random() for octave in range(3)], 0)
    if rng.random() < 0.4:
        field = np.abs(field) * 2 - 1  # veins
    if rng.random() < 0.4:
        field = (field - np.roll(field, 2, 0)) * finest / 3  # lit from one side
    ground = _ground(rng)
    mixture = (0.5 + field * log_uniform(rng, 0.1, 2)).clip(0, 1)[..., None]
    return ground + mixture * rng.uniform(0.15, 0.9) * (_ground(rng) * rng.uniform(0.4, 1) - ground)


def _woven(rng: Generator, side: int) -> np.ndarray:
    """Threads, stripes, checks or tiles."""
    period, ground = log_uniform(rng, 3, side / 3), _ground(rng)
    wave = np.sin(np.arange(side, dtype=np.float32) * np.float32(math.tau / period))
    wave = ((wave - rng.uniform(0, 0.95)) * log_uniform(rng, 1, 30) + 0.5).clip(0, 1).astype(np.float32)
    pattern = (wave + wave[:, None] * (rng.random() < 0.7)) / 2
    threads = 1 + rng.uniform(0, 0.1) * noise(rng, side, side, 1.3)
    return (ground + pattern[..., None] * (colour(rng) - ground) * rng.uniform(0.3, 1)) * threads[..., None]


def _printed(rng: Generator, side: int) -> np.ndarray:
    """A prescription, a packet or a ruled page."""
    page, ink = plain(rng, side), np.zeros((side, side), np.uint8)
    row, usual, is_ruled = 0, log_uniform(rng, 5, 40), rng.random() < 0.4
    while row < side:
        height = usual * pick(rng, {1: 6, 3: 1})
        row += round(height * rng.uniform(1.4, 2.5))
        font, weight = _FONTS[rng.integers(len(_FONTS))], max(round(height * rng.uniform(0.03, 0.25)), 1)
        text = " ".join(word(rng, 8) for _ in range(rng.integers(1, 2 + int(side / height / 3))))
        start = (int(rng.integers(-side // 4, side // 2)), row)
        cv2.putText(ink, text, start, font, height / 22, (255,), weight, cv2.LINE_AA)
        if is_ruled:
            cv2.line(ink, (0, row + 3), (side, row + 3), (150,))
    if is_ruled and rng.random() < 0.5:  # an empty notebook, or squared paper
        ink[:] = 0
        ink[:: round(2 * usual)] = ink[:, :: round(2 * usual) if rng.random() < 0.5 else side] = rng.integers(60, 200)
    return _inked(page, ink, rng)


def _symbols(rng: Generator, side: int) -> np.ndarray:
    """Other scripts, ornaments and logos."""
    size, ink = round(log_uniform(rng, 10, side / 3)), Image.new("L", (side, side))
    if rng.random() < 0.35:  # dense square characters
        strokes, pitch = np.zeros((side, side), np.uint8), round(min(size, 30) * 1.2)
        corners = np.mgrid[: side : 2 * pitch, :side:pitch].reshape(2, -1).T[:, ::-1]
        corners = corners[rng.random(len(corners)) < 0.7]
        starts = corners[:, None] + rng.uniform(0, 0.55 * pitch, (len(corners), 8, 2))
        ends = starts + 0.45 * pitch * np.array([[1, 0], [0, 1], [1, 0], [0.5, 0.7]] * 2)
        lines = np.stack([starts, ends], 2).reshape(-1, 2, 2).astype(np.int32)
        cv2.polylines(strokes, list(lines), False, (255,), int(rng.integers(1, 2 + pitch // 12)), cv2.LINE_AA)
        return _inked(plain(rng, side), strokes, rng)
    signs = [*rng.choice(list(pick(rng, _SCRIPTS)), pick(rng, {1: 1, 3: 1, 30: 2})), *" " * int(rng.integers(3))]
    text = "\n".join("".join(rng.choice(signs, side // size + 4)) for _ in range(side // size))
    font = ImageFont.truetype(FONT, size, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(ink).text((0, 0), text, 255, font, spacing=size * rng.uniform(0.1, 1))
    return _inked(
        plain(rng, side), cv2.dilate(np.asarray(ink), np.ones([1 + int(size * rng.uniform(0, 0.08))] * 2)), rng
    )


def _inked(page: np.ndarray, ink: np.ndarray, rng: Generator) -> np.ndarray:
    paint = colour(rng, value=(0, 0.8)) if page.mean() > 0.45 else colour(rng, (0, 0.6), (0.7, 1))
    return page + (ink.astype(np.float32) / 255)[..., None] * (paint - page)


def _dotted(rng: Generator, side: int) -> np.ndarray:
    """Printed dots, holes or embossing: pill-shaped, but flat and in a perfect lattice."""
    period = round(log_uniform(rng, 6, side / 5))
    size = period * rng.uniform(0.2, 0.75)
    dot = oval(size, size * pick(rng, {1: 3, 0.5: 1}), pick(rng, {2: 4, 1: 1, 6: 1})) + period / 2
    cell = cover([dot], period, period)
    if rng.random() < 0.25:
        cell -= cover([(dot - period / 2) * 0.6 + period / 2], period, period)
    pair = np.vstack([cell, np.roll(cell, period // 2 * (rng.random() < 0.6), 1)])
    dots, ground = np.tile(pair, (side // period + 1, side // period + 1))[:side, :side], plain(rng, side)
    if rng.random() < 0.3:
        relief = blurred(dots, period / 15)
        return ground * (1 + rng.uniform(0.1, 0.5) * (relief - np.roll(relief, 1 + period // 12, 0)))[..., None]
    return ground + dots[..., None] * (_ground(rng) - ground)


def _littered(rng: Generator, side: int) -> np.ndarray:
    """Terrazzo, flowers or clutter: flat shapes of every size."""
    picture = (plain(rng, side) * 255).clip(0, 255).astype(np.uint8)
    palette = [(255 * _ground(rng)).tolist(), *((255 * colour(rng)).tolist() for _ in range(rng.integers(1, 5)))]
    largest, kinds = log_uniform(rng, 5, side / 3), rng.choice(4, 2)
    for _ in range(round(min(log_uniform(rng, 0.1, 2) * (side / largest) ** 2, 400))):
        centre, size = rng.uniform(0, side, 2), largest * log_uniform(rng, 0.2, 1)
        paint, kind = palette[rng.integers(len(palette))], kinds[rng.integers(2)]
        if kind == 0:  # a stroke
            points = centre + np.cumsum(rng.normal(0, size / 2, (5, 2)), 0)
            cv2.polylines(picture, [points.astype(np.int32)], False, paint, int(size / 12) + 1, cv2.LINE_AA)
        elif kind == 1:  # a flower
            angles = np.linspace(0, math.tau, 60)
            reach = size * (0.25 + 0.75 * np.abs(np.sin(angles * rng.integers(4, 9) / 2 + rng.random())))
            points = centre + reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
            cv2.fillPoly(picture, [points.astype(np.int32)], paint, cv2.LINE_AA)
            cv2.circle(picture, centre.astype(int).tolist(), int(size / 4), palette[0], -1, cv2.LINE_AA)
        else:  # a chip or a leaf
            points = rng.normal(0, size / 2, (6, 2)) if kind == 2 else oval(2 * size, size * 0.7, 1.2)
            points = centre + points @ turn(rng.uniform(0, math.pi))
            cv2.fillPoly(picture, [points.astype(np.int32)], paint, cv2.LINE_AA)
    return picture.astype(np.float32) / 255 * (1 + 0.05 * noise(rng, side, side, 2))[..., None]
