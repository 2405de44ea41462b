"""Lay one imprint over another. The vectors find the look-alikes, and this tells 2858 from 7663."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

SIDE, CHANNELS = 28, 8
SHAPE = (SIDE, SIDE, CHANNELS)
RINGS, TURNS = 10, 48
BLANK = 0.1  # the strength of an imprint that is as like a blank face as like itself
_STEPS = 127  # of a stored value, between 0 and 1

# A dome, or a capsule's roll, moves an imprint off centre. All of these are x + iy, in radii of the face.
_SIXTHS = np.exp(2j * np.pi * np.arange(6) / 6)
_CENTRES = np.concatenate([[0], 0.095 * _SIXTHS, 0.165j * _SIXTHS])
_RADII = (np.arange(RINGS) + 0.5) / RINGS
POINTS = _CENTRES[:, None, None] + _RADII[:, None] * np.exp(2j * np.pi * np.arange(TURNS) / TURNS)
RING_WEIGHTS = np.sqrt(_RADII / _RADII.sum() / TURNS).astype(np.float32)  # an outer ring covers more of the face
# A ring's mean is left out: it says little, and would make every two imprints agree.
_WAVES = np.exp(2j * np.pi * np.outer(range(1, TURNS // 2), range(TURNS)) / TURNS).astype(np.complex64)


class Face(NamedTuple):
    imprint: np.ndarray  # SHAPE, in bytes: its strokes, stretched until it is round. That undoes a tilt
    elongation: float  # its length over its width


def flattened(face: np.ndarray, strokes: np.ndarray) -> Face:
    """From the maps of where the face is, (H, W), and of its strokes, (H, W, CHANNELS)."""
    moments = cv2.moments(face**2 + np.float32(1e-4))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    spreads, axes = np.linalg.eigh(np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]))
    radii = 2 * np.sqrt(spreads.clip(0) / moments["m00"])  # an oval is four deviations wide
    stretch = axes * radii @ axes.T * (2 / SIDE)
    matrix = np.column_stack([stretch, centre - stretch.sum(1) * (SIDE - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fours = np.split(_STEPS * strokes * face[..., None], CHANNELS // 4, 2)  # OpenCV is quick up to four channels
    flat = np.dstack([cv2.warpAffine(four, matrix, (SIDE, SIDE), flags=flags) for four in fours])
    return Face(flat.round().astype(np.int8), radii[1] / radii[0])


def agreement(imprint: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Its correlation with each of the others, at the best turn and shift. Two blank faces agree."""
    (own, own_blanks), (theirs, blanks) = _spectra(imprint[None], len(POINTS)), _spectra(others, 1)
    products = (own @ theirs.conj().mT).reshape(len(_WAVES), -1)
    by_turn = (_WAVES.conj().T @ products).real.reshape(TURNS, len(POINTS), len(others))
    return (by_turn.max(0) + own_blanks[:, None] * blanks).max(0)


def _spectra(imprints: np.ndarray, shifts: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors in two parts: (frequencies, imprints x shifts, values), and how blank each face is.

    Along a ring a turn is a shift, so one Fourier transform tries every turn.
    """
    pixels, weights = _corners(shifts)
    values = imprints.reshape(len(imprints), -1, CHANNELS).swapaxes(0, 1).reshape(SIDE**2, -1)
    rings = (weights @ values.take(pixels, 0).astype(np.float32)).reshape(TURNS, shifts, RINGS, len(imprints), -1)
    rings = rings.swapaxes(2, 3).reshape(TURNS, -1)
    spectra: np.ndarray = np.empty((len(_WAVES), rings.shape[1]), np.complex64)
    spectra.real, spectra.imag = np.split(np.vstack([_WAVES.real, _WAVES.imag]) @ rings, 2)
    spectra = spectra.reshape(len(_WAVES), -1, RINGS * CHANNELS)
    lengths = np.sqrt(np.vecdot(spectra, spectra).real.sum(0) + BLANK**2)
    return spectra * (1 / lengths[:, None]), BLANK / lengths


@cache
def _corners(shifts: int) -> tuple[np.ndarray, np.ndarray]:
    """The four pixels round each point, turn by turn, and the weight of each."""
    points = (POINTS[:shifts].transpose(2, 0, 1)[..., None] + 1 + 1j) * SIDE / 2 - (0.5 + 0.5j)
    x, y = np.floor(points.real) + (0, 1, 0, 1), np.floor(points.imag) + (0, 0, 1, 1)
    weights = (1 - abs(x - points.real)) * (1 - abs(y - points.imag)) * RING_WEIGHTS[:, None]
    weights *= (2 / TURNS) ** 0.5 / _STEPS  # so that a ring and its spectrum are equally long
    is_inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < SIDE)
    pixels = ((y * SIDE + x) * is_inside).astype(int)
    return pixels.reshape(-1, 4), (weights * is_inside).astype(np.float32).reshape(-1, 1, 4)
