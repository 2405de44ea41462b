"""From a photo to descriptions of its pills."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pgp import __version__
from pgp.errors import UserError
from pgp.inference.locating import FINDER, locate
from pgp.inference.options import DetectOptions
from pgp.inference.sources import Picture
from pgp.models.runner import Runner, Selection, load_runner
from pgp.photos import Photo
from yolov5.boxes import sizes

from .crops import FILL, glance, squares
from .description import Description
from .embedder import Embedder

FIRST_SIDE = 640  # at which a photo is decoded to be searched. One that is no larger may well be a crop already.


class Sighting(NamedTuple):
    """A pill in a photo."""

    picture: Picture
    photo: Photo
    box: np.ndarray

    def crop(self, side: int, fill: float = FILL) -> np.ndarray:
        return next(squares(self.picture, self.photo, self.box[None], side, fill))


class Observer:
    """The finder and an embedder. Each is loaded when it is first needed."""

    def __init__(self, weights: Path) -> None:
        self._weights = weights

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self._weights)

    @cached_property
    def finder(self) -> Runner:
        return load_runner(FINDER, "cpu")

    @cached_property
    def fingerprint(self) -> str:
        """It changes with anything that could change a description."""
        digest = hashlib.sha256(__version__.encode())
        for path in (FINDER, self._weights):
            digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    def describe(self, picture: Picture, photo: Photo, boxes: np.ndarray, turns: int) -> Description:
        crops = squares(picture, photo, boxes, self.embedder.card.imgsz)
        return self.embedder(list(crops), turns)

    def describe_one(self, sighting: Sighting, turns: int) -> Description:
        return self.describe(sighting.picture, sighting.photo, sighting.box[None], turns)

    def central_pill(self, picture: Picture, trust_crops: bool = False) -> Sighting:
        """Or the whole picture, if that is a crop in which the finder sees none. With no pill, it is a UserError.

        With `trust_crops`, a small picture is taken for a crop even if the embedder sees no pill in it either.
        """
        photo = picture.read(FIRST_SIDE)
        as_crop = Sighting(picture, photo, np.array([0.0, 0, photo.width, photo.height]))
        is_small = max(photo.width, photo.height) <= FIRST_SIDE
        if is_small and (box := glance(self.finder, photo.pixels)) is not None:
            return as_crop._replace(box=box)
        if is_small and self._shows_pill(as_crop):
            return as_crop
        boxes, _ = self.every_pill(picture, photo)
        if len(boxes):
            offsets = boxes[:, :2] + boxes[:, 2:] - as_crop.box[2:]
            return as_crop._replace(box=boxes[(np.hypot(*offsets.T) - sizes(boxes).max(1)).argmin()])
        if trust_crops if is_small else self._shows_pill(as_crop):
            return as_crop
        raise UserError(f"{picture.source} shows no pill. Photograph one from close by, on a plain surface.")

    def every_pill(self, picture: Picture, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
        """Boxes and confidences."""
        card = self.finder.card
        selection = Selection(card.conf_thres, DetectOptions.iou_thres, DetectOptions.max_det)
        found = locate(self.finder, selection, (card.imgsz[0], card.imgsz[1]), photo, picture)
        found = found.only(found.objectness > card.conf_thres)
        return found.boxes, found.objectness

    def _shows_pill(self, sighting: Sighting) -> bool:
        return bool(self.describe_one(sighting, turns=1).shows_pill[0])
