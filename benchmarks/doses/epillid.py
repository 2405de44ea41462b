"""Doses of three, composed from ePillID's consumer images."""

from collections import Counter, defaultdict

import cv2
import numpy as np

from pgp import Gallery
from pgp.composing.outlines import blurred
from pgp.datasets.epillid import EPillID, PillImage
from pgp.identification import shelves
from pgp.inference.sources import Source
from pgp.photos import read_photo
from pgp.tables import read_table

_DOSES, _PANEL = 10, 360
_BLEED = 3  # pixels over which JPEG has mixed an image with its black bars


def composed_doses(
    gallery: Gallery, data: EPillID, photos: list[PillImage], types: list[int], rng: np.random.Generator
) -> list[tuple[Source, Counter[str]]]:
    """Enrol these types from their references. Each pill shows whichever side its image does."""
    names, doses = data.names, []
    for image in (data.references[2 * pill_type + side] for pill_type in types for side in (0, 1)):
        shelves.store_copy(shelves.new_shelf(gallery.folder, names[image.pill_type]), image.path)
    for _ in range(_DOSES):
        chosen = rng.choice(types, 3, replace=False)
        owns = ([photo for photo in photos if photo.pill_type == pill_type] for pill_type in chosen)
        pixels: Source = _side_by_side([own[rng.integers(len(own))] for own in owns], rng)
        doses.append((pixels, Counter(names[pill_type] for pill_type in chosen)))
    return doses


def look_alike_groups(data: EPillID, photos: list[PillImage]) -> list[list[int]]:
    """Four to ten types of one colour and shape, if the folder has a type_metadata.csv to tell them."""
    path, groups = data.root / "type_metadata.csv", defaultdict(list)
    rows = read_table(path, ("label", "color", "shape")) if path.exists() else []
    looks = {cells["label"]: (cells["color"], cells["shape"]) for _, cells in rows}
    for pill_type in sorted({photo.pill_type for photo in photos if data.types[photo.pill_type] in looks}):
        groups[looks[data.types[pill_type]]].append(pill_type)
    tens = (types[start : start + 10] for types in groups.values() for start in range(0, len(types), 10))
    return [ten for ten in tens if len(ten) > 3]


def _side_by_side(images: list[PillImage], rng: np.random.Generator) -> np.ndarray:
    """Each at any angle, on its own surface, which fades into the next."""
    panels, grounds = [], []
    for image in images:
        pixels = read_photo(image.path).pixels
        left, top, width, height = cv2.boundingRect((cv2.medianBlur(pixels.max(2), 5) > 12).astype(np.uint8))
        crop = pixels[top + _BLEED : top + height - _BLEED, left + _BLEED : left + width - _BLEED].astype(np.float32)
        height, width = crop.shape[:2]
        opacity = blurred(np.pad(np.ones(np.subtract(crop.shape[:2], 4), np.float32), 2), 1.2)
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
        matrix[:, 2] += (_PANEL - np.array([width, height])) / 2
        panels.append(cv2.warpAffine(np.dstack([crop * opacity[..., None], opacity]), matrix, (_PANEL, _PANEL)))
        grounds.append(np.median(np.vstack([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), 0))
    ground, layer = (
        blurred(np.repeat(np.array([grounds], np.float32), _PANEL, 1).repeat(_PANEL, 0), 30),
        np.hstack(panels),
    )
    return (ground * (1 - layer[..., 3:]) + layer[..., :3]).round().clip(0, 255).astype(np.uint8)
