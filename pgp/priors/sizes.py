"""How the drugs' sizes compare, from the pills that share a photo and so a distance from the camera."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pgp.datasets.records import UNNAMED, LabelledPhoto
from yolov5.boxes import sizes


class RelativeSizes(NamedTuple):
    log_size: np.ndarray  # (classes,) of a box's diagonal; it averages 0 over each set of connected classes
    shared_photos: np.ndarray  # (classes, classes)


def fit_sizes(photos: Iterable[LabelledPhoto], classes: int) -> RelativeSizes:
    """Least squares over every pair of drugs in every photo. The paper's walk would trust the first photo it met.

    Size is the diagonal, since a capsule's box nearly doubles in area as it turns, while its diagonal hardly changes.
    """
    shared = np.zeros((classes, classes))
    pull = np.zeros(classes)  # the sum of log(own size / other's size) over a drug's pairs
    for photo in photos:
        usable = (photo.classes != UNNAMED) & (sizes(photo.boxes) > 0).all(1)
        drugs, which = np.unique(photo.classes[usable], return_inverse=True)
        if len(drugs) > 1:
            seen = np.bincount(which, np.log(np.hypot(*sizes(photo.boxes[usable]).T))) / np.bincount(which)
            shared[np.ix_(drugs, drugs)] += 1
            pull[drugs] += len(drugs) * seen - seen.sum()
    np.fill_diagonal(shared, 0)
    # The normal equations are the graph's Laplacian; the slight ridge pins each component's mean at 0.
    laplacian = np.diag(shared.sum(1) + 1e-6) - shared
    return RelativeSizes(np.linalg.solve(laplacian, pull), shared)
