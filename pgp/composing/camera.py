"""What the room and a phone do to a scene."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from .chance import direction, log_uniform, noise, pick
from .inventions import to_bytes
from .outlines import blurred, cover, oval, turn


def in_perspective(
    canvas: np.ndarray, outlines: list[np.ndarray], rng: Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Stretch a slightly smaller, skewed frame over the whole one."""
    size = canvas.shape[1::-1]
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    skewed = np.abs(corners - rng.uniform(0, 0.14, (4, 2)))
    matrix = cv2.getPerspectiveTransform((skewed * size).astype(np.float32), (corners * size).astype(np.float32))
    # Outlines measure from pixel edges, OpenCV from pixel centres.
    moved = [cv2.perspectiveTransform(outline[None] - 0.5, matrix)[0] + 0.5 for outline in outlines]
    return cv2.warpPerspective(canvas, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), moved


def photograph(canvas: np.ndarray, rng: Generator, pill_length: float, true_colours: bool) -> np.ndarray:
    """RGB bytes. `true_colours` keeps the changes small enough for a drug to be named by its colour."""
    height, width = canvas.shape[:2]
    side, freedom = max(width, height), 0.4 if true_colours else 1
    light = np.exp(rng.uniform(0, 0.2) * noise(rng, width, height, side) + freedom * rng.uniform(-0.35, 0.25))
    if rng.random() < 0.3:  # the shadow of the phone, or of the hand that holds it
        shadow = oval(rng.uniform(0.3, 1.2) * side, rng.uniform(0.3, 1.2) * side, rng.uniform(2, 8)) @ turn(
            rng.uniform(0, math.pi)
        )
        shadow += rng.random(2) * (width, height)
        light *= 1 - rng.uniform(0.15, 0.6) * cover([shadow], width, height, side * log_uniform(rng, 0.004, 0.08))
    warmth, green = freedom * rng.normal(0, (0.08, 0.025))
    canvas = cv2.transform(canvas * light[..., None], np.diag(np.exp([warmth, green, -warmth])))
    if not true_colours and rng.random() < 0.06:
        canvas = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)

    blur = pick(rng, {"slight": 6, "focus": 2, "shake": 1})
    if blur == "shake":
        canvas = cv2.filter2D(canvas, -1, _streak(rng, min(pill_length * rng.uniform(0.04, 0.16), 24)))
    canvas = blurred(canvas, pill_length * log_uniform(rng, 0.01, 0.05) if blur == "focus" else rng.uniform(0, 0.6))
    canvas += log_uniform(rng, 0.002, 0.03) * noise(rng, width, height, rng.uniform(1, 2))[..., None]
    if rng.random() < 0.35:  # phones sharpen, which leaves halos
        canvas += rng.uniform(0.3, 1.2) * (canvas - blurred(canvas, rng.uniform(0.7, 2)))
    haze, gamma = rng.uniform(-0.05, 0.1) * freedom, math.exp(rng.normal(0, 0.18) * freedom)
    pixels = cv2.LUT(to_bytes(canvas), to_bytes(haze + (1 - haze) * np.linspace(0, 1, 256) ** gamma))
    if rng.random() < 0.3:
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 80))])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return pixels


def _streak(rng: Generator, length: float) -> np.ndarray:
    reach = math.ceil(length / 2)
    kernel, end = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32), direction(rng) * length / 2
    first, last = np.round(reach + np.array([end, -end])).astype(int).tolist()
    cv2.line(kernel, first, last, (1,))
    return kernel / kernel.sum()
