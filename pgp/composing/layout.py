"""Find room for convex things: apart, touching, or partly on top of each other."""

import math

import numpy as np
from numpy.random import Generator

_ANGLES = np.linspace(0, math.tau, 24, endpoint=False)
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
_TRIES = 40


class Layout:
    """Two convex outlines are apart if, in some direction, one ends before the other begins."""

    def __init__(self, width: int, height: int, rng: Generator) -> None:
        self._size, self._rng = np.array([width, height]), rng
        self._tips = np.empty((0, len(_ANGLES), 2), np.float32)  # each thing's farthest point in each direction
        self._reaches = np.empty((0, len(_ANGLES)), np.float32)

    def add(self, outline: np.ndarray) -> None:
        reaches = outline @ _DIRECTIONS
        self._tips = np.concatenate([self._tips, outline[reaches.argmax(0)][None]], dtype=np.float32)
        self._reaches = np.concatenate([self._reaches, reaches.max(0)[None]], dtype=np.float32)

    def near(self, outline: np.ndarray, centre: np.ndarray, spread: float, overlap: float = 0) -> np.ndarray | None:
        """A free place, scattered about a centre."""
        places = centre + self._rng.normal(0, 1, (_TRIES, 2)) * np.linspace(spread, 2 * spread, _TRIES)[:, None]
        return next(iter(self._free(outline, places, overlap)), None)

    def touching(self, outline: np.ndarray, centre: np.ndarray, overlap: float) -> np.ndarray | None:
        """A place against another thing, towards the centre. `overlap` is in pixels; below 0 it leaves a gap."""
        if not len(self._tips):
            return self.near(outline, centre, 0)
        recent = len(self._tips) - 1 - self._rng.integers(min(len(self._tips), 60), size=3 * _TRIES)
        side = self._rng.integers(len(_ANGLES), size=3 * _TRIES)
        own_tips = outline[(outline @ _DIRECTIONS).argmin(0)]
        places = self._tips[recent, side] - own_tips[side] - overlap * _DIRECTIONS.T[side]
        free = self._free(outline, places, max(overlap, 0) + 0.04 * np.ptp(outline, axis=0).min())
        return free[np.linalg.norm(free - centre, axis=1).argmin()] if len(free) else None

    def _free(self, outline: np.ndarray, places: np.ndarray, overlap: float) -> np.ndarray:
        """Those of the places at which the outline lies in the frame, or nearly, and clear of everything."""
        places = places.astype(np.float32)
        places = places[((places + 0.7 * outline.min(0) >= 0) & (places + 0.7 * outline.max(0) <= self._size)).all(1)]
        starts = places @ _DIRECTIONS + (outline @ _DIRECTIONS).min(0)
        gaps = (starts.T[:, :, None] - self._reaches.T[:, None]).max(0)
        return places[(gaps >= -overlap).all(1)]
