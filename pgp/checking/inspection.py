"""Everything that a photo says of its pills. It is gathered with no knowledge of the prescription."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial

import numpy as np

from pgp.identification.crops import squares
from pgp.identification.evidence import with_stranger
from pgp.inference.plausibility import touches_frame
from pgp.inference.sources import Picture
from pgp.photos import Photo
from yolov5.boxes import intersections, sizes

from .appearance import in_words
from .opinion import Opinion
from .sizes import size_evidence

# Confidences that a thing is a pill. Where the embedder is certain that it is one, each counts as the next.
HINT, FAINT, PLAIN = 0.02, 0.2, 0.5
_CERTAIN, _SMUDGE = 0.01, 0.02  # its probability of no pill, against the confidence; and a blur that may be anything
_TURNS = 4
_MOST_HIDDEN = 0.2
_MOST_INSIDE = 0.6  # of a box, in another: more, and they are one pill or lie on each other


class Flaw(Enum):
    """What keeps a pill from being judged, the gravest first."""

    FAINT = "faint"
    CUT = "cut"
    HIDDEN = "hidden"
    BLURRED = "blurred"


@dataclass(frozen=True)
class Inspection:
    names: list[str]
    boxes: np.ndarray
    by_crop: np.ndarray  # (pills, drugs) log odds against a stranger
    by_size: np.ndarray
    flaws: Sequence[Flaw | None]
    looks: Sequence[str]  # such as "white round pill"

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(pills, drugs + 1). The last is that of none of these drugs."""
        return with_stranger(self.by_crop + self.by_size)

    @property
    def by_appearance(self) -> np.ndarray:
        return with_stranger(self.by_crop)


def inspect(opinion: Opinion, picture: Picture, photo: Photo, boxes: np.ndarray, confidences: np.ndarray) -> Inspection:
    """`boxes` hold everything that may be a pill, the likeliest first."""
    no_odds = np.empty((0, len(opinion.names)))
    nothing = Inspection(opinion.names, boxes[:0], no_odds, no_odds, [], [])
    if not len(boxes):
        return nothing
    is_own = _is_own_thing(boxes, confidences)
    boxes, confidences = boxes[is_own], confidences[is_own]
    crops = list(squares(picture, photo, boxes, opinion.embedder.card.imgsz))
    described = opinion.embedder(crops, _TURNS)
    is_certain = (described.absent < _CERTAIN * confidences) & (described.blur < _SMUDGE)
    is_plain = described.shows_pill & (confidences >= np.where(is_certain, FAINT, PLAIN))
    may_be_pill = (confidences >= PLAIN) | np.where(confidences >= FAINT, described.shows_pill, is_certain)
    if not len(kept := np.flatnonzero(may_be_pill)):
        return nothing
    boxes, described = boxes[kept], described.only(kept)
    inside = _share_inside(boxes) * ~np.eye(len(boxes), dtype=bool)
    has = {
        Flaw.FAINT: ~is_plain[kept],
        Flaw.CUT: touches_frame(boxes, photo.width, photo.height),
        Flaw.HIDDEN: (described.hidden > _MOST_HIDDEN) | (inside.max(1) > 0.9),
        Flaw.BLURRED: described.blur > opinion.most_blur,
    }
    flaws = [next((flaw for flaw in Flaw if has[flaw][pill]), None) for pill in range(len(boxes))]
    by_crop = opinion.log_odds(described, partial(squares, picture, photo, boxes))
    is_whole = np.array([flaw in (None, Flaw.BLURRED) for flaw in flaws])
    by_size = size_evidence(by_crop, boxes, is_whole, opinion.sizes)
    looks = [in_words(crops[pill], elongation) for pill, elongation in zip(kept, described.elongation, strict=True)]
    return Inspection(opinion.names, boxes, by_crop, by_size, flaws, looks)


def _is_own_thing(boxes: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """A faint box is often half of a likelier pill, or two of them together."""
    inside = _share_inside(boxes)
    return (confidences >= PLAIN) | ~np.tril(np.maximum(inside, inside.T) > _MOST_INSIDE, -1).any(1)


def _share_inside(boxes: np.ndarray) -> np.ndarray:
    """Of each row's box, in each column's."""
    return intersections(boxes, boxes) / sizes(boxes).prod(1)[:, None]
