"""A small drawn data set. Its two white tablets differ only in size, and in what they are prescribed with."""

import json
import logging
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from pgp.files import write_text
from pgp.photos import write_photo
from yolov5.boxes import intersections, to_cxcywh

log = logging.getLogger(__name__)


class Look(NamedTuple):
    length: float  # in millimetres
    width: float
    colours: tuple[tuple[int, int, int], ...]  # two for a capsule


LOOKS = (
    Look(7, 7, ((240, 238, 232),)),
    Look(11, 11, ((240, 238, 232),)),
    Look(9, 9, ((240, 140, 50),)),
    Look(14, 8, ((90, 150, 230),)),
    Look(19, 7, ((205, 40, 45), (245, 210, 60))),
    Look(17, 6.5, ((40, 130, 80), (170, 220, 170))),
)
TREATMENTS = {"I10": (0, 2, 3), "J02": (1, 4, 5)}  # diagnosis: the drugs given for it
PHOTOS = {"train": 96, "val": 24}
WIDTH, HEIGHT = 384, 288


def draw_demo_set(root: Path, names: Sequence[str]) -> None:
    """Write the set as a whole or not at all. It is the same every time."""
    log.info(f"Drawing the demo data set in {root}")
    rng = np.random.default_rng(0)
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        folder, prescriptions = Path(scratch, "demo"), []
        for split, photos in PHOTOS.items():
            for number in range(photos):
                diagnosis = str(rng.choice(list(TREATMENTS)))
                drugs = rng.choice(TREATMENTS[diagnosis], rng.integers(2, 4), replace=False)
                pixels, boxes, classes = draw_scene(np.repeat(drugs, rng.integers(1, 3, len(drugs))), rng)
                write_photo(folder / f"images/{split}/{split}{number:03}.jpg", pixels)
                rows = np.column_stack([classes, to_cxcywh(boxes) / (WIDTH, HEIGHT, WIDTH, HEIGHT)])
                text = "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in rows)
                write_text(folder / f"labels/{split}/{split}{number:03}.txt", text)
                if split == "train":
                    prescriptions.append({"pills": [{"name": names[drug]} for drug in drugs], "diagnose": [diagnosis]})
        write_text(folder / "prescriptions.json", json.dumps(prescriptions, ensure_ascii=False))
        with suppress(OSError):  # another process of the same run was first
            folder.rename(root)


def draw_scene(drugs: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A photo of these drugs on a table, with the boxes and classes of those that found room."""
    tint = rng.uniform(50, 150) + rng.uniform(-25, 25, 3)
    photo = cv2.resize(tint * rng.uniform(0.8, 1.2, (3, 4, 1)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    pixels_per_mm = rng.uniform(3.5, 6)
    boxes, classes = np.empty((0, 4)), np.empty(0, int)
    for drug in drugs:
        colour, alpha = _draw_pill(LOOKS[drug], pixels_per_mm, rng.uniform(0, np.pi))
        height, width = alpha.shape[:2]
        room = (WIDTH - width - 3, HEIGHT - height - 3)
        places = rng.integers(room, size=(20, 2))
        if len(boxes) and rng.random() < 0.5:  # touching the last pill, below it or to its right
            places[0] = np.minimum(boxes[-1, [0, 3] if width > height else [2, 1]], room)
        for x, y in places:
            box = np.array([[x, y, x + width, y + height]])
            if not intersections(box, boxes).any():
                photo[y + 3 : y + height + 3, x + 3 : x + width + 3] *= 1 - 0.4 * alpha
                patch = photo[y : y + height, x : x + width]
                patch += alpha * (colour - patch)
                boxes, classes = np.vstack([boxes, box]), np.append(classes, drug)
                break
    return (photo + rng.normal(0, 2, photo.shape)).clip(0, 255).astype(np.uint8), boxes, classes


def _draw_pill(look: Look, pixels_per_mm: float, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Colour and opacity over the pill's tight box: every point within a radius of its spine."""
    radius, spine = look.width * pixels_per_mm / 2, (look.length - look.width) * pixels_per_mm / 2
    direction = np.array([np.cos(angle), np.sin(angle)])
    half_width, half_height = np.ceil(spine * np.abs(direction) + radius)
    points = np.dstack(np.meshgrid(np.arange(-half_width, half_width), np.arange(-half_height, half_height))) + 0.5
    along = (points @ direction)[..., None]
    distance = np.linalg.norm(points - along.clip(-spine, spine) * direction, axis=2, keepdims=True)
    shading = 0.72 + 0.28 * np.sqrt((1 - (distance / radius) ** 2).clip(0))
    return np.where(along < 0, look.colours[0], look.colours[-1]) * shading, (radius - distance + 0.5).clip(0, 1)
