"""Imprints that no pill has: letters, numbers, signs and score lines."""

import math
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from pgp.composing.chance import pick
from pgp.composing.stock import one_of

SIDE = 144  # of a mask, which is stretched over the pill's length and width
FAMILY = 4  # imprints that differ in about one character
_LONG = 2.3  # the elongation that an oblong pill's imprint is laid out for
_DIGITS, _LETTERS, _SIGNS = "0123456789", "AABCCDEEFGHIIJKLLMMNOPPRSSTTUVVWXYZabcdegmprv", "△▽◇○□♡⬡⌂∞≡§&+"
_FONTS = {
    "DejaVuSans": 6,
    "DejaVuSansMono": 2,
    "DejaVuSans-Bold": 1,
    "DejaVuSans-Oblique": 0.5,
    "DejaVuSerif": 0.7,
    "DejaVuSerif-BoldItalic": 0.3,
}


def draw_family(seed: int, is_long: bool) -> np.ndarray:
    """Masks (FAMILY, SIDE, SIDE). Pills of one maker differ as little."""
    rng = np.random.default_rng([seed, is_long])
    layout = pick(rng, {"one": 4, "stacked": 3 - 2 * is_long, "halves": 3 * is_long + 0.2, "ends": 1.2 * is_long})
    words = [_word(rng) for _ in range({"one": 1, "ends": 4}.get(layout, 2))]
    if layout == "ends" and rng.random() < 0.6:
        words[2:] = words[:2]
    family = []
    for _ in range(FAMILY):
        family.append(_imprint(np.random.default_rng([seed, is_long, 1]), layout, words, _LONG if is_long else 1))
        changed = rng.integers(len(words))
        word, place = words[changed], rng.integers(len(words[changed]))
        others = (_DIGITS if word[place].isdigit() else _LETTERS).replace(word[place], "")
        words[changed] = word[:place] + one_of(rng, others) + word[place + 1 :] if rng.random() < 0.7 else _word(rng)
    return np.stack(family)


def _word(rng: Generator) -> str:
    alphabet = pick(rng, {_DIGITS: 5, _LETTERS: 4, _DIGITS + _LETTERS: 1, _SIGNS: 0.6})
    length = 1 if alphabet == _SIGNS else pick(rng, {1: 2, 2: 3, 3: 3, 4: 2, 5: 0.5, 7: 0.3})
    return "".join(one_of(rng, alphabet) for _ in range(length))


def _imprint(rng: Generator, layout: str, words: list[str], elongation: float) -> np.ndarray:
    """Lengths are in the pill's width. The draws from `rng` do not depend on the words."""
    height, width = 2 * SIDE, round(2 * SIDE * elongation)
    mask, font = np.zeros((height, width), np.uint8), pick(rng, _FONTS)
    gap, size, aspect = rng.uniform(0.16, 0.23), rng.uniform(0.55, 1), rng.uniform(0.55, 1)
    stroke = round(height * rng.uniform(0.008, 0.045))
    is_scored, is_worded = rng.random() < (0.2 if layout == "one" else 0.45), rng.random() < 0.93
    is_across = layout == "ends" and rng.random() < 0.6
    # Each word's centre, and the most width and height that it may take.
    end = 0.21 * elongation
    layouts: dict[str, list[tuple[float, ...]]] = {
        "one": [(0, -gap * 1.1, 0.6 * elongation, 0.28) if is_scored else (0, 0, 0.75 * elongation, 0.52)],
        "stacked": [(0, y, 0.62 * elongation, 1.5 * gap) for y in (-gap, gap)],
        "halves": [(x, 0, 0.33 * elongation, 0.48) for x in (-end, end)],
        "ends": [
            (x + y, 0, 0.75, 1.5 * gap) if is_across else (x, y, 0.3 * elongation, 1.5 * gap)
            for x in (-end, end)
            for y in (-gap, gap)
        ],
    }
    for word, (x, y, room, tallest) in zip(words, layouts[layout], strict=True):
        rows = min(tallest * size, 1.25 * room / (len(word) * aspect))
        ink = _stroked(word, font, round(min(rows * aspect * len(word), room) * height), round(rows * height), stroke)
        ink = np.rot90(ink) if is_across else ink
        top, left = round((0.5 + y) * height - len(ink) / 2), round(width / 2 + x * height - ink.shape[1] / 2)
        part = mask[max(top, 0) : top + len(ink), max(left, 0) : left + ink.shape[1]]
        part |= ink[: len(part), : part.shape[1]] * np.uint8(is_worded)
    if is_scored and layout != "ends":
        is_crossed = not is_worded and rng.random() < 0.3
        reach, thickness = rng.uniform(0.7, 1), round(height * rng.uniform(0.015, 0.08))
        for angle in (0, math.pi / 2) if is_crossed else (math.pi / 2 * (layout == "halves"),):
            half = reach * np.array([math.cos(angle) * width, math.sin(angle) * height]) / 2
            start, stop = ((width / 2, height / 2) + np.array([half, -half])).astype(int).tolist()
            cv2.line(mask, start, stop, (255,), thickness)
    if rng.random() < 0.04:
        radii = np.array([width, height]) * rng.uniform(0.6, 0.85)
        cv2.ellipse(mask, ((width / 2, height / 2), tuple(radii), 0), (255,), 2 * stroke)
    return cv2.resize(mask, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _stroked(word: str, font: str, width: int, height: int, stroke: int) -> np.ndarray:
    """The word stretched to this size, with strokes of about this thickness."""
    page = Image.new("L", (60 * len(word) + 20, 90))
    ImageDraw.Draw(page).text((10, 10), word, 255, _font("DejaVuSans" if word[0] in _SIGNS else font))
    ink = np.pad(cv2.resize(np.asarray(page.crop(page.getbbox())), (max(width, 1), max(height, 1))), 8)
    change = round(np.clip(stroke - 0.11 * height, -0.06 * min(height, 1.2 * width / len(word)), 0.06 * height))
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (abs(change) + 1, abs(change) + 1))
    return (cv2.dilate if change > 0 else cv2.erode)(ink, kernel)


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    path = Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf")
    return ImageFont.truetype(path, 56, layout_engine=ImageFont.Layout.BASIC)
