"""Take a labelled photo apart, into its pills and the surface under them."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pgp.datasets.records import LabelledPhoto
from pgp.errors import UserError
from pgp.photos import photo_from_pixels, read_photo
from yolov5.boxes import clip, grown, intersections, sizes

from .cutouts import Cutout, cut_out, trace_outline
from .outlines import hull, oval
from .stock import Backdrop

log = logging.getLogger(__name__)

# A photo is halved as often as leaves this much.
_CUTTING_SIDE, _BACKDROP_SIDE = 1600, 640
_LEAST_CUT_LENGTH = 28  # pixels
_MOST_COVERED = 0.25  # of a pill's box, by those of its neighbours
_CROP_SHARE = 0.7  # a pill that spans this much of its picture leaves no surface to use


class Parts(NamedTuple):
    cutouts: Sequence[tuple[int, Cutout]] = ()  # of each pill that lies free, with its class
    backdrop: Backdrop | None = None
    texture: np.ndarray | None = None


def take_apart(photo: LabelledPhoto, least_overlap: float) -> Parts:
    """A photo that cannot be used gets a warning, and has no parts."""
    try:
        read = read_photo(photo.path, _CUTTING_SIDE)
    except UserError as error:
        log.warning(error)
        return Parts()
    pixels, frame = read.pixels, np.array(read.pixels.shape[1::-1])
    scale = frame[0] / read.width
    boxes = clip(photo.boxes, read.width, read.height) * scale
    if (sizes(boxes) < 2).any():
        log.warning(f"{photo.path} is left out: one of its boxes is empty or outside the photo.")
        return Parts()
    is_crop = (sizes(boxes) > _CROP_SHARE * frame).any()
    is_free = intersections(boxes, boxes).sum(1) / sizes(boxes).prod(1) - 1 < _MOST_COVERED
    is_free &= is_crop | ((boxes[:, :2] >= 1) & (boxes[:, 2:] <= frame - 1)).all(1)

    outlines, cutouts = [], []
    for index, box in enumerate(boxes):
        if len(photo.outlines) == len(boxes):
            outline: np.ndarray | None = hull(photo.outlines[index][1] * scale)
        else:
            outline = trace_outline(pixels, box, least_overlap)
        if outline is None or len(outline) < 3:
            outline = oval(*(box[2:] - box[:2])) + (box[:2] + box[2:]) / 2
        elif is_free[index] and np.ptp(outline, axis=0).max() >= _LEAST_CUT_LENGTH:
            cutouts.append((int(photo.classes[index]), cut_out(pixels, outline)))
        outlines.append(outline)
    if is_crop:
        return Parts(cutouts)
    small = photo_from_pixels(pixels, _BACKDROP_SIDE).pixels
    shrink = small.shape[1] / frame[0]
    backdrop = Backdrop(small, [outline * shrink for outline in outlines], photo.classes.tolist())
    return Parts(cutouts, backdrop, _painted_out(small, boxes * shrink))


def _painted_out(pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    mask = np.zeros(pixels.shape[:2], np.uint8)
    for left, top, right, bottom in grown(boxes, 0.1 * sizes(boxes)).clip(0).astype(int):
        mask[top : bottom + 1, left : right + 1] = 1
    return cv2.inpaint(pixels, mask, 2, cv2.INPAINT_TELEA)
