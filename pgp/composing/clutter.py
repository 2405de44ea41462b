"""Busy surroundings. A few hundred real photos go further when they are recoloured, crumpled and cut up."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from .chance import direction, log_uniform, noise, pick
from .outlines import around, blurred, cover, oval, turn
from .surfaces import seen_askew


def altered(photo: np.ndarray, rng: Generator, width: int, height: int) -> np.ndarray:
    """A pill-free photo at any scale and angle, and perhaps in other colours."""
    shrink = min(max(width, height) / min(photo.shape[:2]) * log_uniform(rng, 0.4, 2), 1)
    texture = cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    zoom = max(max(width, height) / min(photo.shape[:2]) * log_uniform(rng, 0.5, 2), 1) if shrink == 1 else 1
    picture = seen_askew(texture, rng, width, height, zoom).astype(np.float32) / 255
    if rng.random() < 0.5:
        return picture
    mixing = (np.eye(3)[rng.permutation(3)] + rng.normal(0, 0.3, (3, 3))) * log_uniform(rng, 0.8, 2.5)
    mixing *= pick(rng, {1: 3, -1: 1})
    mean = np.array(cv2.mean(picture)[:3])
    return cv2.transform(picture, np.column_stack([mixing, mean[rng.permutation(3)] - mixing @ mean])).clip(0, 1)


def litter(canvas: np.ndarray, rng: Generator, draw_texture: Callable[[], np.ndarray]) -> None:
    """Scraps of other surfaces, on top of each other: a messy desk, or the room beyond it."""
    height, width = canvas.shape[:2]
    textures, largest = [draw_texture() for _ in range(2)], max(width, height) * log_uniform(rng, 0.15, 0.9)
    shadow, depth = direction(rng) * rng.uniform(0.01, 0.1), rng.uniform(0.1, 0.8)
    for _ in range(round(log_uniform(rng, 1, 4) * max(width, height) / largest * 2)):
        size = largest * log_uniform(rng, 0.15, 1)
        outline = _scrap(rng) @ turn(rng.uniform(0, math.tau)) * size + rng.random(2) * (width, height)
        part, corner = around(outline, canvas, size * 0.2)
        (rows, columns), outline = part.shape[:2], outline - corner
        if min(rows, columns) < 2:
            continue
        y, x = rng.integers((height - rows + 1, width - columns + 1))
        piece = textures[rng.integers(2)][y : y + rows, x : x + columns] * rng.uniform(0.3, 1.3)
        part *= 1 - depth * cover([outline + shadow * size], columns, rows, size * 0.03)[..., None]
        part += cover([outline], columns, rows)[..., None] * (piece - part)


def crumple(canvas: np.ndarray, rng: Generator) -> None:
    """Folds and lumps, shaded as pills are: cloth, foil, knuckles, leaves."""
    height, width = canvas.shape[:2]
    side = min(max(width, height), 512)
    grain = side * log_uniform(rng, 0.03, 0.35)
    field = noise(rng, side, side, grain, grain * log_uniform(rng, 1, 4)) + 0.15 * noise(rng, side, side, grain / 3)
    lumps = blurred(np.tanh(np.abs(field) * rng.uniform(0.7, 3)), 0.8)
    slope = cv2.Sobel(lumps, cv2.CV_32F, 1, 0, scale=grain / 30)
    shade = 1 - rng.uniform(0.1, 0.8) * (1 - lumps) + rng.uniform(0.05, 0.3) * np.tanh(slope)
    if rng.random() < 0.3:
        shade += rng.uniform(0.3, 1) * np.exp(-60 * (slope - 0.6) ** 2) * lumps
    canvas *= seen_askew(shade, rng, width, height, max(width, height) / side)[..., None]


def emboss(canvas: np.ndarray, rng: Generator) -> None:
    """Raise a surface's own pattern."""
    relief = blurred(canvas.mean(2), log_uniform(rng, 0.8, 4))
    step = np.round(direction(rng) * rng.uniform(1.5, 4)).astype(int)
    canvas *= (1 + rng.uniform(0.5, 2) * (relief - np.roll(relief, step, (0, 1))))[..., None]


def _scrap(rng: Generator) -> np.ndarray:
    """An outline about 1 across, which no pill has."""
    kind = pick(rng, {"card": 3, "strip": 2, "shard": 2, "blot": 2, "cable": 1.5})
    if kind in ("card", "strip"):
        return oval(1, rng.uniform(0.3, 1), 40) if kind == "card" else oval(2.5, rng.uniform(0.03, 0.25), 20)
    if kind == "shard":
        return rng.normal(0, 0.4, (int(rng.integers(3, 6)), 2))
    angles = np.linspace(0, math.tau if kind == "blot" else rng.uniform(2, 6), 48)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = 0.5 + sum(0.14 * np.sin(lobes * angles + rng.uniform(0, math.tau)) for lobes in rng.choice(7, 2) + 3)
    if kind == "blot":
        return ring * np.reshape(reach, (-1, 1))
    return np.vstack([ring, ring[::-1] * rng.uniform(0.8, 0.96)]) * (1, rng.uniform(0.4, 1))
