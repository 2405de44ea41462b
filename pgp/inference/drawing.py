"""Draw labelled boxes on a picture."""

import colorsys
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONT = Path(__file__).with_name("fonts") / "DejaVuSans.ttf"  # it has every Vietnamese letter
_CROWD = 12
_GOLDEN_RATIO = 0.618034  # steps of it round the hue circle keep neighbouring ids far apart


class Mark(NamedTuple):
    box: Sequence[float]
    text: str
    class_id: int  # picks the colour,
    colour: tuple[int, ...] | None = None  # unless one is given


def draw_marks(pixels: np.ndarray, marks: Iterable[Mark], thickness: int | None = None) -> np.ndarray:
    """A copy with the marks on it. Text grows with the picture, so it is legible on a 12 MP photo too."""
    drawn = pixels.copy()
    height, width = drawn.shape[:2]
    placed = [(np.round(m.box).astype(int).tolist(), m.text, m.colour or _colour(m.class_id)) for m in marks]
    scale = max(width, height)
    if len(placed) > _CROWD:  # marks of the usual size would hide the pills
        scale = min(
            scale, 14 * np.median([max(right - left, bottom - top) for (left, top, right, bottom), *_ in placed])
        )
    thickness = thickness or max(round(scale / 400), 2)
    font_size = max(round(scale / 60), 11)
    for box, _, colour in placed:
        cv2.rectangle(drawn, box[:2], box[2:], colour, thickness)
    taken = np.zeros((height, width), bool)
    for (left, top, _, bottom), text, colour in placed:  # after every box, so that no line crosses a name
        if text:
            label = _label(text, colour, font_size)[:height, :width]
            rows, columns = label.shape[:2]
            x = min(max(left - thickness // 2, 0), width - columns)
            # Above the box, below it or inside it: wherever it hides least of the names so far.
            tops = np.clip([top - rows, bottom, top], 0, height - rows)
            place = min((np.s_[y : y + rows, x : x + columns] for y in tops), key=lambda area: taken[area].sum())
            drawn[place], taken[place] = label, True
    return drawn


def _colour(class_id: int) -> tuple[int, ...]:
    """Light enough for black text."""
    return tuple(round(255 * level) for level in colorsys.hsv_to_rgb((0.3 + class_id * _GOLDEN_RATIO) % 1, 0.6, 1))


@lru_cache(maxsize=256)
def _label(text: str, colour: tuple[int, ...], size: int) -> np.ndarray:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    font = ImageFont.truetype(FONT, size)
    margin = size // 5
    label = Image.new("RGB", (round(font.getlength(text)) + 2 * margin, sum(font.getmetrics()) + margin), colour)
    ImageDraw.Draw(label).text((margin, margin), text, "black", font)
    return np.asarray(label)
