"""What the finder's networks cannot see in one crop: whether a thing suits the rest of its photo."""

import numpy as np

from pgp.models.runner import Found
from yolov5.boxes import sizes

_BEYOND_DOUBT = 0.9
_USUAL_RATIO = 2  # between the sizes of two pills in one photo; past it, the odds fall as a power
_STEEPNESS = 4
_LEAST_ODDS = 0.1  # so that a tiny tablet that is plain to see still counts beside a large capsule
# Among many pills, a doubtful thing of their size is most often one more, partly hidden or in their shade.
_HEAP, _ALIKE_RATIO, _HEAP_ODDS = 20, 1.2, 2.5
_CUT_ODDS = 0.3  # people frame their pills, so a thing that the frame cuts is more often something else
_EDGE = 0.005  # of the photo's side


def touches_frame(boxes: np.ndarray, width: int, height: int) -> np.ndarray:
    frame = np.array([width, height])
    return ((boxes[:, :2] < _EDGE * frame) | (boxes[:, 2:] > (1 - _EDGE) * frame)).any(1)


def weighed(found: Found, width: int, height: int) -> Found:
    """With each confidence moved by whether the frame cuts the thing, and by its size beside the certain pills."""
    frame, sides = np.array([width, height]), sizes(found.boxes)
    is_cut = touches_frame(found.boxes, width, height)
    is_close_up = (sides > frame / 2).all(1)
    factors = np.where(is_cut & ~is_close_up, _CUT_ODDS, 1)
    extents = np.sqrt(sides.prod(1)).clip(1)
    if len(certain := extents[(found.objectness > _BEYOND_DOUBT) & ~is_cut]):
        ratios = np.maximum(extents / certain.max(), certain.min() / extents)
        factors *= ((_USUAL_RATIO / ratios) ** _STEEPNESS).clip(_LEAST_ODDS, 1)
        if len(certain) >= _HEAP:
            factors *= np.where(ratios < _ALIKE_RATIO, _HEAP_ODDS, 1)
    odds = found.objectness * factors
    return found._replace(objectness=odds / (odds + 1 - found.objectness))
