"""Say which pill is meant, as a person would."""

import colorsys

import numpy as np

# Up to each hue, in degrees.
_HUES = {14: "red", 40: "orange", 68: "yellow", 170: "green", 255: "blue", 300: "purple", 340: "pink", 361: "red"}
_SHAPES = {1.25: "round", 2.1: "oval", np.inf: "long"}  # up to each elongation


def in_words(crop: np.ndarray, elongation: float) -> str:
    """Such as "white round pill"."""
    shape = next(name for most, name in _SHAPES.items() if elongation <= most)
    reach, middle = max(len(crop) // (5 if shape == "round" else 10), 1), len(crop) // 2
    centre = crop[middle - reach : middle + reach, middle - reach : middle + reach]
    return f"{_colour(np.median(centre, (0, 1)) / 255)} {shape} pill"


def _colour(rgb: np.ndarray) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
    if value < 0.25:
        return "dark"
    if saturation < 0.2:  # indoors, a white pill comes out grey and a little tinted
        return "white"
    name = next(name for most, name in _HUES.items() if 360 * hue < most)
    if name in ("red", "orange") and value < 0.5:
        return "brown"
    return "pink" if name == "red" and saturation < 0.5 else name
