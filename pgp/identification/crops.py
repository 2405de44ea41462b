"""Cut pills out of a photo as squares."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from pgp.inference.sources import Picture
from pgp.models.runner import Runner, Selection
from pgp.photos import Photo
from yolov5.boxes import sizes
from yolov5.letterbox import Letterbox

FILL = 0.92  # how much of the embedder's crop a box spans
_GLANCE_SIDE = 128
_GLANCE = Selection(conf_thres=0.1, iou_thres=0.45, max_det=5)
LEAST_SPAN = 0.4  # of a picture that is already a crop, by its pill


def square(pixels: np.ndarray, box: np.ndarray, side: int, fill: float = FILL) -> np.ndarray:
    """`side` pixels each way, centred on the box. It is black where the photo ends."""
    span = max(round(sizes(box[None]).max() / fill), 1)
    near = np.round((box[:2] + box[2:] - span) / 2).astype(int)
    (left, top), (right, bottom) = near.clip(0), (near + span).clip(0, pixels.shape[1::-1])
    (before, above), (after, below) = (left, top) - near, near + span - (right, bottom)
    part = cv2.copyMakeBorder(pixels[top:bottom, left:right], above, below, before, after, cv2.BORDER_CONSTANT)
    return cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA if span > side else cv2.INTER_CUBIC)


def squares(picture: Picture, photo: Photo, boxes: np.ndarray, side: int, fill: float = FILL) -> Iterator[np.ndarray]:
    """From boxes in the full-size photo. It is decoded again if `photo` has fewer pixels than a crop can hold."""
    long_side = max(photo.width, photo.height)
    needed = min(math.ceil(long_side * side * fill / sizes(boxes).max(1).min()), long_side)
    pixels = photo.pixels if max(photo.pixels.shape[:2]) >= needed else picture.read(needed).pixels
    scale = np.tile(np.divide(pixels.shape[1::-1], (photo.width, photo.height)), 2)
    return (square(pixels, box * scale, side, fill) for box in boxes)


def glance(finder: Runner, pixels: np.ndarray) -> np.ndarray | None:
    """The box of the pill that fills the middle of a crop, if one does. It takes a sixth of a full search."""
    frame = np.array(pixels.shape[1::-1])
    letterbox = Letterbox.fit(frame[0], frame[1], (_GLANCE_SIDE, _GLANCE_SIDE), finder.card.stride)
    small = cv2.resize(pixels, (letterbox.inner_width, letterbox.inner_height), interpolation=cv2.INTER_AREA)
    [found] = finder(letterbox.apply(small)[None], _GLANCE)
    boxes = letterbox.to_photo(found.boxes)
    fits = ((boxes[:, :2] < 0.45 * frame) & (boxes[:, 2:] > 0.55 * frame)).all(1)
    fits &= sizes(boxes).max(1) > LEAST_SPAN * frame.max()
    return boxes[fits][found.objectness[fits].argmax()] if fits.any() else None
