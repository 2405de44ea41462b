"""How the drugs' sizes compare, from the pills that share a photo and so a distance from the camera."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pgp.datasets.records import UNNAMED, LabelledPhoto
from yolov5.boxes import sizes

GUESSES = 4  # of a pill that tells of another, only the likeliest drugs count
MOST_SENDERS = 32  # the first ones, which are the surest; it keeps a tray of pills linear in cost
_LEAST_SPREAD = 0.04


class RelativeSizes(NamedTuple):
    log_size: np.ndarray  # (classes,) of a box's diagonal; it averages 0 over each set of connected classes
    shared_photos: np.ndarray  # (classes, classes)


class KnownSizes(NamedTuple):
    """The size graph, as the check of a dose needs it."""

    log_size: np.ndarray
    component: np.ndarray  # sizes compare only within one connected component
    spread: float  # of a seen log ratio about the expected one

    @classmethod
    def of(cls, photos: Sequence[LabelledPhoto], classes: int) -> KnownSizes:
        from scipy.sparse.csgraph import connected_components  # naming pills should not wait for this import

        # A large gallery has measured few of its drugs.
        drugs = np.unique([UNNAMED, *(drug for photo in photos for drug in photo.classes)])[1:]
        ids = {UNNAMED: UNNAMED} | {drug: index for index, drug in enumerate(drugs)}
        renumbered = (replace(photo, classes=np.array([ids[c] for c in photo.classes], int)) for photo in photos)
        fitted, log_size, component = fit_sizes(renumbered, len(drugs)), np.zeros(classes), np.arange(classes)
        log_size[drugs], component[drugs] = fitted.log_size, classes + connected_components(fitted.shared_photos)[1]
        rests = [(log_diagonals(p.boxes) - log_size[p.classes])[p.classes != UNNAMED] for p in photos]
        misfits = [abs(step) for rest in rests for step in np.diff(rest)]
        return cls(log_size, component, max(1.48 * float(np.median(misfits or 0)), _LEAST_SPREAD))


def log_diagonals(boxes: np.ndarray) -> np.ndarray:
    return np.log(squared_diagonals(boxes)) / 2


# These two take NumPy's arrays or torch's: the detector and the check of a dose share them.
def squared_diagonals[Array: Any](boxes: Array) -> Array:
    """A capsule's box nearly doubles in area as it turns, while its diagonal hardly changes."""
    return ((boxes[..., 2:] - boxes[..., :2]) ** 2).sum(-1).clip(min=1)


def size_fit[Array: Any](misfit: Array, noise: float) -> Array:
    """Of a seen log size ratio that is this far from the expected one. It has Cauchy's heavy tail."""
    return 1 / (1 + (misfit / noise) ** 2)


def fit_sizes(photos: Iterable[LabelledPhoto], classes: int) -> RelativeSizes:
    """Least squares over every pair of drugs in every photo. The paper's walk would trust the first photo it met."""
    shared = np.zeros((classes, classes))
    pull = np.zeros(classes)  # the sum of log(own size / other's size) over a drug's pairs
    for photo in photos:
        usable = (photo.classes != UNNAMED) & (sizes(photo.boxes) > 0).all(1)
        drugs, which = np.unique(photo.classes[usable], return_inverse=True)
        if len(drugs) > 1:
            seen = np.bincount(which, log_diagonals(photo.boxes[usable])) / np.bincount(which)
            shared[np.ix_(drugs, drugs)] += 1
            pull[drugs] += len(drugs) * seen - seen.sum()
    np.fill_diagonal(shared, 0)
    # The normal equations are the graph's Laplacian; the slight ridge pins each component's mean at 0.
    laplacian = np.diag(shared.sum(1) + 1e-6) - shared
    return RelativeSizes(np.linalg.solve(laplacian, pull), shared)
