"""Lay one imprint over another. The vectors find the look-alikes, and this tells 2858 from 7663."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SIDE = 40
_TURNS = 40
_REACH = 4  # a dome, or a capsule's roll, moves an imprint this many pixels off centre
_DOWN, _ACROSS = np.nonzero(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _REACH + 1,) * 2))
_STROKE, _SURROUND = 0.6, 3.0  # deviations, in pixels: what lies between them is compared
_BLANK = 0.5  # the strength of an imprint that is as like a blank face as like itself


def flattened(face: np.ndarray, imprint: np.ndarray) -> np.ndarray:
    """The imprint as bytes, stretched until its face is round. That undoes any tilt, and leaves only a turn."""
    moments = cv2.moments(face**2 + np.float32(1e-4))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    spreads, axes = np.linalg.eigh(np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]))
    stretch = axes * np.sqrt(spreads.clip(0) / moments["m00"]) @ axes.T * (4 / SIDE)  # an oval is four deviations wide
    matrix = np.column_stack([stretch, centre - stretch.sum(1) * (SIDE - 1) / 2])
    flat = cv2.warpAffine(imprint * face, matrix, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.convertScaleAbs(flat, alpha=255)


def agreement(imprint: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Its correlation with each of the others, at the best turn and shift. Two blank faces agree."""
    own, own_blank = _strokes(imprint)
    turned = cv2.remap(own, *_turning(), cv2.INTER_LINEAR).reshape(_TURNS, -1)
    strokes, blanks = map(np.array, zip(*map(_strokes, others), strict=True))
    padded = np.pad(strokes, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)))
    shifted = sliding_window_view(padded, (SIDE, SIDE), (1, 2))[:, _DOWN, _ACROSS].reshape(-1, own.size)
    return (shifted @ turned.T).reshape(len(others), -1).max(1) + own_blank * blanks


def _strokes(imprint: np.ndarray) -> tuple[np.ndarray, float]:
    """A unit vector in two parts: the strokes, and how blank the face is."""
    values = imprint.astype(np.float32) / 255
    strokes = cv2.GaussianBlur(values, (0, 0), _STROKE) - cv2.GaussianBlur(values, (0, 0), _SURROUND)
    length = math.hypot(cv2.norm(strokes), _BLANK)
    return strokes / length, _BLANK / length


@cache
def _turning() -> tuple[np.ndarray, np.ndarray]:
    """The x and y from which every turn of a map is sampled, one under another."""
    middle = (SIDE - 1) / 2
    y, x = np.mgrid[:SIDE, :SIDE] - middle
    points = (np.exp(2j * np.pi * np.arange(_TURNS) / _TURNS)[:, None, None] * (x + 1j * y)).reshape(-1, SIDE)
    return (points.real + middle).astype(np.float32), (points.imag + middle).astype(np.float32)
