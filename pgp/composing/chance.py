"""Random numbers, colours, noise and words."""

import colorsys
import math
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.random import Generator

_LETTERS = np.array(list("ABCDEGHKLMNOPRSTUV0012345689aabcdeeghilmnoooprstu"))


def pick[Choice](rng: Generator, odds: Mapping[Choice, float]) -> Choice:
    weights = np.array(list(odds.values()), float)
    return list(odds)[rng.choice(len(odds), p=weights / weights.sum())]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def direction(rng: Generator) -> np.ndarray:
    angle = rng.uniform(0, math.tau)
    return np.array([math.cos(angle), math.sin(angle)], np.float32)


def colour(rng: Generator, saturation: tuple[float, float] = (0, 1), value: tuple[float, float] = (0, 1)) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(*saturation), rng.uniform(*value)), np.float32)


def noise(rng: Generator, width: int, height: int, grain_x: float, grain_y: float | None = None) -> np.ndarray:
    """Smooth, with a deviation near 1 and features of about `grain` pixels, (height, width)."""
    cells = rng.standard_normal((int(height / (grain_y or grain_x)) + 2, int(width / grain_x) + 2), np.float32)
    return cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)


def word(rng: Generator, most_letters: int) -> str:
    return "".join(rng.choice(_LETTERS, rng.integers(1, most_letters + 1)))
