"""A photo of several enrolled drugs side by side, which shows how their sizes compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from pgp.datasets.records import name_key
from pgp.errors import UserError, did_you_mean
from pgp.inference.drawing import Mark, draw_marks
from pgp.inference.plausibility import touches_frame
from pgp.inference.results import UNKNOWN, save_drawing
from pgp.inference.sources import Picture
from pgp.photos import Photo

from .cache import TURNS
from .catalogue import Catalogue
from .evidence import probabilities
from .observer import FIRST_SIDE, Observer

_UNKNOWN = 0.1  # the prior of a stranger, which the user was asked to leave out


@dataclass(frozen=True)
class Lineup:
    picture: Picture
    photo: Photo
    boxes: np.ndarray
    names: list[str | None]

    @property
    def labels(self) -> list[str]:
        return [f"({number}) {name or UNKNOWN}" for number, name in enumerate(self.names, 1)]

    def __str__(self) -> str:
        return "\n".join(self.labels)

    def save(self, path: str | PathLike[str]) -> Path:
        marks = map(Mark, self.boxes.tolist(), self.labels, range(len(self.boxes)), strict=True)
        return save_drawing(Path(path), draw_marks(self.picture.read().pixels, marks), [self.picture.source])


def line_up(observer: Observer, catalogue: Catalogue, picture: Picture, names: Sequence[str] | None) -> Lineup:
    photo = picture.read(FIRST_SIDE)
    boxes, _ = observer.every_pill(picture, photo)
    boxes = boxes[~touches_frame(boxes, photo.width, photo.height)]
    boxes = boxes[np.argsort(boxes[:, 0] + boxes[:, 2])]
    if len(boxes) < 2:
        raise UserError(f"{picture.source} shows fewer than two whole pills. Lay several drugs side by side.")
    if names is None:
        evidence = catalogue.by_drug(catalogue.by_photo(observer.describe(picture, photo, boxes, TURNS)))
        drugs = [*catalogue.names, None]
        return Lineup(picture, photo, boxes, [drugs[best] for best in probabilities(evidence, _UNKNOWN).argmax(1)])
    if len(names) != len(boxes):
        raise UserError(f"{picture.source} shows {len(boxes)} whole pills, and {len(names)} names were given.")
    known = {name_key(name): name for name in catalogue.names}
    if strange := [name for name in names if name_key(name) not in (*known, UNKNOWN)]:
        raise UserError(f'The gallery has no drug "{strange[0]}".{did_you_mean(strange[0], catalogue.names)}')
    return Lineup(picture, photo, boxes, [known.get(name_key(name)) for name in names])
