"""Pair detections with labelled pills."""

import numpy as np

UNMATCHED = -1


def match(overlaps: np.ndarray, least: float) -> np.ndarray:
    """As COCO does: each detection, most confident first, takes the free pill that it overlaps most.

    From IoUs (detections, pills) to each detection's pill, or UNMATCHED.
    """
    matches = np.full(len(overlaps), UNMATCHED)
    free = np.ones(overlaps.shape[1], bool)
    for detection in np.flatnonzero((overlaps >= least).any(1)):
        pill = (overlaps[detection] * free).argmax()
        if free[pill] and overlaps[detection, pill] >= least:
            matches[detection], free[pill] = pill, False
    return matches
