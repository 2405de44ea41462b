"""Judge the photos of a drug before they go into a gallery."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pgp.errors import UserError
from pgp.inference.plausibility import touches_frame
from pgp.inference.sources import Picture
from yolov5.boxes import iou, sizes

from .cache import TURNS
from .crops import LEAST_SPAN
from .description import Description
from .observer import Observer, Sighting

_STORED_FILL, _MOST_STORED_SIDE = 0.7, 448
_SURE = 0.75  # the finder's confidence in another pill, for it to count
_MOST_OTHERS = 12
_BLURRED, _HIDDEN = 0.0105, 0.2
# Evidence that two crops show one drug.
DIFFERENT, TOO_ALIKE = -2.0, 5.0


@dataclass
class Enrolment:
    """What became of a drug's photos."""

    name: str
    stored: list[Path] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)  # why, for each photo that was not stored
    warnings: list[str] = field(default_factory=list)


class Offered(NamedTuple):
    source: str
    crop: np.ndarray  # as it would be stored
    described: Description


def examine(observer: Observer, picture: Picture, force: bool) -> Offered:
    """Its central pill. A photo that cannot be enrolled is a UserError."""
    sighting = observer.central_pill(picture)
    side = min(round(sizes(sighting.box[None]).max() / _STORED_FILL), _MOST_STORED_SIDE)
    described = observer.describe_one(sighting, TURNS)
    if not force and len(others := _other_pills(observer, sighting)):
        rest = observer.describe(picture, sighting.photo, others, turns=1)
        if ((observer.embedder.calibration.evidence(described, rest)[0] < DIFFERENT) & rest.shows_pill).any():
            raise UserError(
                f"{picture.source} shows different pills. Photograph one alone, or take the middle one with --force."
            )
    return Offered(picture.source, sighting.crop(side, _STORED_FILL), described)


def agreeing(observer: Observer, offered: list[Offered], enrolled: Description | None) -> np.ndarray:
    """Whether each is like an enrolled photo or, for a new drug, is one of the largest group of alike photos."""
    from scipy.sparse.csgraph import connected_components  # naming pills should not wait for this import

    new = Description.joined([photo.described for photo in offered])
    is_alike = observer.embedder.calibration.evidence(new, enrolled or new) >= DIFFERENT
    if enrolled:
        return is_alike.sum(1) > 0
    _, groups = connected_components(is_alike, directed=False)
    members = np.bincount(groups)
    return (members[groups] == members.max()) & ((members == members.max()).sum() == 1)


def flaws(photo: Offered) -> list[str]:
    said = []
    if photo.described.blur[0] > _BLURRED:
        said.append(f"{photo.source} is blurred, or its pill is tiny. Add a sharper photo, from closer by.")
    if photo.described.hidden[0] > _HIDDEN:
        said.append(f"In {photo.source}, part of the pill is under glare, covered or cut off. Add a clearer photo.")
    return said


def _other_pills(observer: Observer, sighting: Sighting) -> np.ndarray:
    """Those that the user might have meant: not the scraps round a pill that fills the picture."""
    box, frame = sighting.box[None], np.array([sighting.photo.width, sighting.photo.height])
    boxes, confidences = observer.every_pill(sighting.picture, sighting.photo)
    counts = (confidences > _SURE) & (iou(boxes, box)[:, 0] < 0.5) & ~touches_frame(boxes, *frame)
    if (length := sizes(box).max()) > LEAST_SPAN * frame.max():
        counts &= sizes(boxes).max(1) > 0.7 * length
    return boxes[counts][:_MOST_OTHERS]
