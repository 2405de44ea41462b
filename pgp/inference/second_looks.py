"""Look again, from closer or from further off, where the first look saw something too small or too large to be sure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from pgp.models.runner import Found
from pgp.photos import Photo
from yolov5.boxes import clip, grown, intersections, iou, sizes
from yolov5.letterbox import fitted_size

from .plausibility import weighed

# Confidences.
FAINTEST_HINT = 0.05  # the first look must report down to this
_HINT = 0.2  # one small thing this likely calls for a closer look, which then takes in the fainter ones too
_SURE = 0.75
# Sizes in the network's pixels.
_TINY, _SMALL, _COMFORTABLE, _LARGE = 14, 20, 36, 150
_FAR_SIDE = 224  # of the whole photo, seen from further off
_TILE = 512
_MARGIN = 64  # seen beyond a tile, so that a pill whose centre is in it is seen whole
_SURROUNDINGS = 96  # searched round the hints
_SEAM = 4  # tiles share this much, or two views of one pill might each put it in the other's tile

_ZOOMS = (1.5, 4)
_SWEEP_ZOOM = 3
_MOST_ENLARGEMENT = 2  # of the photo's own pixels


@dataclass(frozen=True)
class SecondLooks:
    """Each takes the pills so far and gives them revised, with boxes in the full-size photo."""

    photo: Photo
    scale: float  # of the first look
    read: Callable[[int], Photo]  # decodes the photo again, with at least this long side
    find: Callable[[np.ndarray, float], Found]  # runs the network on pixels that it first scales by this factor
    iou_thres: float

    def again(self, first: Found) -> Found:
        """At half the size, for where a missed pill costs more than time: the two looks seldom miss the same one."""
        far = self._from_afar(round(max(self.photo.width, self.photo.height) * self.scale / 2))
        is_seen = (iou(far.boxes, first.boxes) > self.iou_thres) & (first.objectness > _SURE)
        return self._merged(far.only(~is_seen.any(1) & (_lengths(far) * self.scale > _LARGE / 2)), first)

    def further(self, first: Found) -> Found:
        """For a pill that fills much of the frame."""
        confidences = self._weighed(first)
        is_sure = confidences > _SURE
        if is_sure.any() and not (self._is_large(first) & ~is_sure & (confidences > _HINT)).any():
            return first
        far = self._from_afar(_FAR_SIDE)
        return self._merged(far.only(self._is_large(far)), first)

    def closer(self, first: Found) -> Found:
        """For small pills: round each hint of one or, if a large photo shows no pill plainly, everywhere."""
        extents, confidences = np.sqrt(sizes(first.boxes).prod(1)) * self.scale, self._weighed(first)
        is_small = extents < _SMALL
        is_hint = is_small & (confidences > _HINT)
        sweeps = self.scale * _SWEEP_ZOOM < 1 and not ((extents > _TINY) & (confidences > _SURE)).any()
        if not (sweeps or is_hint.any()):
            return first
        zoom = _SWEEP_ZOOM if sweeps else np.clip(_COMFORTABLE / np.median(extents[is_hint]), *_ZOOMS)
        zoom = min(zoom, _MOST_ENLARGEMENT / self.scale)
        if zoom < _ZOOMS[0]:
            return first
        photo, scale, long_side = self.photo, self.scale * zoom, max(self.photo.width, self.photo.height)
        # A third fewer pixels than the network is given lose little, and can save decoding the photo again.
        if max(photo.pixels.shape[:2]) < (needed := min(round(0.67 * scale * long_side), long_side)):
            photo = self.read(needed)
        decoded = np.tile(np.divide(photo.pixels.shape[1::-1], (photo.width, photo.height)), 2)

        is_replaced, parts = np.zeros(len(first.boxes), bool), []
        everywhere = np.array([[0.0, 0, photo.width, photo.height]])
        for tile in _tiles(everywhere if sweeps else grown(first.boxes[is_small], _SURROUNDINGS / scale), photo, scale):
            window = clip(grown(tile, _MARGIN / scale), photo.width, photo.height)[0] * decoded
            left, top, right, bottom = window.round().astype(int)
            found = self.find(photo.pixels[top:bottom, left:right], scale / decoded[0])
            found = found._replace(boxes=(found.boxes + (left, top, left, top)) / decoded)
            is_own = _centred_in(found.boxes, grown(tile, _SEAM / scale))
            parts.append(found.only(is_own & (_lengths(found) * scale < 2.5 * _MARGIN)))
            is_replaced |= _centred_in(first.boxes, tile) & (_lengths(first) * scale < 2 * _MARGIN)
        return self._merged(first.only(~is_replaced), Found.joined(parts))

    def _from_afar(self, side: int) -> Found:
        photo = self.photo
        size = fitted_size(photo.width, photo.height, (side, side))
        far = self.find(cv2.resize(photo.pixels, size, interpolation=cv2.INTER_AREA), 1)
        return far._replace(boxes=far.boxes * np.tile(np.divide((photo.width, photo.height), size), 2))

    def _weighed(self, found: Found) -> np.ndarray:
        return weighed(found, self.photo.width, self.photo.height).objectness

    def _is_large(self, found: Found) -> np.ndarray:
        return _lengths(found) * self.scale > _LARGE

    def _merged(self, far: Found, near: Found) -> Found:
        """From close by, the letters and glints on a pill can pass for small pills."""
        pills = far.boxes[far.objectness > _SURE]
        middles, areas = grown(pills, -0.15 * sizes(pills)), sizes(near.boxes).prod(1)[:, None]
        both = Found.joined([far, near.only(~(intersections(near.boxes, middles) > 0.9 * areas).any(1))])
        corners_and_sizes = np.hstack([both.boxes[:, :2], sizes(both.boxes)]).tolist()
        return both.only(
            np.array(cv2.dnn.NMSBoxes(corners_and_sizes, both.objectness.tolist(), 0, self.iou_thres), int)
        )


def _tiles(areas: np.ndarray, photo: Photo, scale: float) -> Iterator[np.ndarray]:
    """Boxes (1, 4) that cover the areas, and do not overlap."""
    areas = clip(areas, photo.width, photo.height)
    start, end = areas[:, :2].min(0), areas[:, 2:].max(0)
    counts = np.ceil((end - start) * scale / _TILE).astype(int)
    step = (end - start) / counts
    for place in np.ndindex(*counts):
        near, far = start + place * step, start + np.add(place, 1) * step
        if len(inside := areas[intersections(areas, np.hstack([near, far])[None])[:, 0] > 0]):
            yield np.hstack([np.maximum(inside[:, :2].min(0), near), np.minimum(inside[:, 2:].max(0), far)])[None]


def _centred_in(boxes: np.ndarray, area: np.ndarray) -> np.ndarray:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return ((centres >= area[:, :2]) & (centres <= area[:, 2:])).all(1)


def _lengths(found: Found) -> np.ndarray:
    return sizes(found.boxes).max(1)
