"""Cut a pill out of its photo."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from yolov5.boxes import iou

from .outlines import bounds, cover, hull, oval, smoothed, turn

_MOST_LENGTH = 256  # pixels that are kept of a pill
_TRACING_SIDE = 72
_MARGIN = 0.2  # of a box, on each side: where GrabCut learns what the surface looks like
_FIRST_GUESSES = (0.9, 1.5)  # of the pill: an oval within its box, or else the whole box
_LEAST_SOLIDITY = 0.9


@dataclass(frozen=True)
class Cutout:
    """A face of a pill, lying along x and centred in its picture."""

    pixels: np.ndarray  # RGB bytes
    outline: np.ndarray  # about the centre of the picture

    @property
    def length(self) -> float:
        return float(np.ptp(self.outline[:, 0]))

    @property
    def elongation(self) -> float:
        return self.length / float(np.ptp(self.outline[:, 1]))


def cut_out(pixels: np.ndarray, outline: np.ndarray) -> Cutout:
    outline = smoothed(outline)
    centre, sides, degrees = cv2.minAreaRect(outline)
    level = turn(-math.radians(degrees + 90 * (sides[0] < sides[1])))
    width, height = math.ceil(max(sides)), math.ceil(min(sides))
    shift = np.array([width - 1, height - 1]) / 2 - level @ (np.array(centre) - 0.5)
    face = cv2.warpAffine(pixels, np.column_stack([level, shift]), (width, height), borderMode=cv2.BORDER_REPLICATE)
    scale = min(_MOST_LENGTH / width, 1)
    face = cv2.resize(face, (round(width * scale), max(round(height * scale), 1)), interpolation=cv2.INTER_AREA)
    # A little inside the edge, or a fringe of the old surface would come along.
    inset = 1 - np.minimum((1 + 0.025 * height) / np.array([width, height]), 0.15)
    return Cutout(face, hull((outline - centre) @ level.T * inset * scale))


def trace_outline(pixels: np.ndarray, box: np.ndarray, least_overlap: float = 0.7) -> np.ndarray | None:
    """The outline of the pill in a box, or None if it cannot be told from what it lies on.

    `least_overlap` is the IoU that the outline's own box must have with this one.
    """
    near, sides = box[:2], box[2:] - box[:2]
    scale = _TRACING_SIDE / sides.max()
    start = np.floor(near - _MARGIN * sides).clip(0).astype(int)
    end = np.ceil(box[2:] + _MARGIN * sides).astype(int)
    crop = pixels[start[1] : end[1], start[0] : end[0]]
    size = np.maximum(np.round(np.array(crop.shape[1::-1]) * scale), 2).astype(int)
    scales = size / crop.shape[1::-1]
    crop = cv2.resize(crop, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)

    def within(share: float, squareness: float) -> np.ndarray:
        return cover([(oval(sides[0], sides[1], squareness) * share + near + sides / 2 - start) * scales], *size) > 0.5

    around, core = ~within(1.06, 20), within(0.2, 2)
    if not around.any() or not core.any():
        return None
    for guess in _FIRST_GUESSES:
        kinds = [cv2.GC_BGD, cv2.GC_FGD, cv2.GC_PR_FGD]
        labels = np.select([around, core, within(guess, 2)], kinds, cv2.GC_PR_BGD).astype(np.uint8)
        cv2.setRNGSeed(0)
        cv2.grabCut(crop, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK)
        mask = cv2.morphologyEx(labels & 1, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))  # odd labels are the pill's
        if (traced := largest_outline(mask)) is not None:
            outline = traced / scales + start
            own = bounds(outline)
            is_centred = (np.abs(own[:2] + own[2:] - near - box[2:]) < 0.2 * sides).all()  # half a capsule is not
            if is_centred and iou(own[None], box[None])[0, 0] >= least_overlap:
                return outline
    return None


def largest_outline(mask: np.ndarray, least_symmetry: float = 0.9) -> np.ndarray | None:
    """That of the mask's largest blob, if it has a pill's shape: a shadow or a neighbour would make it lopsided."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    blob = max(contours, key=cv2.contourArea, default=None)
    if blob is None or cv2.contourArea(blob) < max(_LEAST_SOLIDITY * cv2.contourArea(hull(blob[:, 0])), 16):
        return None
    outline = hull(blob[:, 0] + 0.5)
    opposite = hull(outline.min(0) + outline.max(0) - outline + 0.01)  # off by a hair: shared edges upset OpenCV
    symmetry = cv2.intersectConvexConvex(outline, opposite)[0] / cv2.contourArea(outline)
    return outline if symmetry >= least_symmetry else None
