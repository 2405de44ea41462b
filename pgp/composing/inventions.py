"""Pills that no pharmacy has: drawn from nothing, or made from real ones. They teach finding, never naming."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from .chance import colour, noise, pick, word
from .cutouts import Cutout
from .outlines import hull, oval, share_inside, smoothed, stadium, turn

_LENGTH = 192


def invent_pill(rng: Generator) -> Cutout:
    shape = pick(rng, {"round": 4, "oval": 2, "caplet": 2, "capsule": 3, "angular": 0.6})
    elongation = {"oval": (1.25, 2.1), "caplet": (1.8, 2.9), "capsule": (2.4, 3.2)}.get(shape, (1, 1))
    height = round(_LENGTH / rng.uniform(*elongation))
    if shape == "angular":
        corners = int(rng.integers(3, 9))
        tips = [turn(math.tau * corner / corners) @ (0.32 * _LENGTH, 0) for corner in range(corners)]
        outline = smoothed(np.vstack([oval(0.35 * _LENGTH, 0.35 * _LENGTH) + tip for tip in tips]))
    elif shape in ("round", "oval"):
        outline = oval(_LENGTH, height, 2 if shape == "round" else rng.uniform(1.7, 3))
    else:
        outline = stadium(_LENGTH, height)

    face = np.tile(coating(rng), (height, _LENGTH, 1))
    if shape == "capsule":
        joint = round(_LENGTH * rng.uniform(0.45, 0.58))
        if rng.random() < 0.75:
            face[:, joint:] = coating(rng)
        face[:, joint : joint + 2] *= 0.8
    if rng.random() < 0.2:  # herbs, granules or specks
        face *= 1 + rng.uniform(0.03, 0.14) * noise(rng, _LENGTH, height, rng.uniform(2, 7))[..., None]
    marks = np.zeros((height, _LENGTH), np.uint8)
    if rng.random() < 0.5:
        stamp(marks, word(rng, 4), rng.uniform(0.2, 0.4) * height)
    if shape != "capsule" and rng.random() < 0.4:
        cv2.line(marks, (_LENGTH // 2, 0), (_LENGTH // 2, height), (255,), int(rng.integers(3, 11)))
    return Cutout(to_bytes(engraved(face, marks, rng.uniform(0.05, 0.35))), outline)


def disguised(cutout: Cutout, rng: Generator) -> Cutout:
    """A real pill, perhaps in other colours and proportions, or broken in half."""
    face: np.ndarray = cutout.pixels.astype(np.float32) / 255
    middle = face[len(face) // 4 : len(face) * 3 // 4 + 1].reshape(-1, 3)
    brightest = max(float(np.quantile(middle[::7].max(1), 0.8)), 0.05)
    change = pick(rng, {"none": 6, "hue": 1.5, "coating": 2, "half": 0.7 * (cutout.elongation > 2.2)})
    if change == "hue":
        face = face[..., rng.permutation(3)]
    elif change != "none":
        end = face.shape[1] // 2 if change == "half" else None
        face[:, :end] = face[:, :end].max(2, keepdims=True) / brightest * coating(rng)
    if change in ("none", "hue") and brightest > 0.5:  # studio pictures are exposed darker than a phone's
        face *= rng.uniform(0.75, 1.05) / brightest
    stretch = rng.uniform(0.7, 1.15) if cutout.elongation > 1.2 else 1
    face = cv2.resize(face, (face.shape[1], max(round(len(face) * stretch), 1)))
    cutout = Cutout(to_bytes(face), cutout.outline * np.array([1, stretch], np.float32))
    if cutout.elongation < 2.3 and rng.random() < 0.025:
        return _halved(cutout)
    return cutout


def stamp(marks: np.ndarray, text: str, height: float) -> None:
    """Write in the middle of a mask."""
    font, thickness = cv2.FONT_HERSHEY_SIMPLEX, max(round(height / 8), 1)
    scale = cv2.getFontScaleFromHeight(font, max(round(height), 4), thickness)
    (width, rows), _ = cv2.getTextSize(text, font, scale, thickness)
    corner = ((marks.shape[1] - width) // 2, (len(marks) + rows) // 2)
    cv2.putText(marks, text, corner, font, scale, (255,), thickness, cv2.LINE_AA)


def engraved(face: np.ndarray, marks: np.ndarray, depth: float) -> np.ndarray:
    """Darker in the grooves, with one wall lit."""
    groove = cv2.GaussianBlur(marks.astype(np.float32) / 255, (0, 0), 1.2)
    return face * (1 - depth * (1.6 * groove - np.roll(groove, (2, 2), (0, 1))))[..., None]


def to_bytes(picture: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)


def coating(rng: Generator) -> np.ndarray:
    white, pastel, vivid, dark = (
        ((0, 0.08), (0.85, 1)),
        ((0.1, 0.5), (0.75, 1)),
        ((0.5, 1), (0.5, 1)),
        ((0, 1), (0.05, 0.4)),
    )
    paint = colour(rng, *pick(rng, {white: 3.5, pastel: 2.5, vivid: 3, dark: 1.2}))
    return np.sort(paint)[::-1].copy() if rng.random() < 0.45 else paint  # reds, browns and yellows are the most usual


def _halved(cutout: Cutout) -> Cutout:
    height, width = cutout.pixels.shape[:2]
    kept = max(round(width * 0.55), 1)
    part = share_inside(cutout.outline + (width / 2, height / 2), kept, height)[1]
    return replace(cutout, pixels=cutout.pixels[:, :kept], outline=hull(part - (kept / 2, height / 2)))
