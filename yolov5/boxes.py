"""Geometry on NumPy arrays of boxes, (n, 4)."""

import numpy as np


def from_cxcywh(boxes: np.ndarray) -> np.ndarray:
    centres, halves = boxes[:, :2], boxes[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves])


def to_cxcywh(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, sizes(boxes)])


def sizes(boxes: np.ndarray) -> np.ndarray:
    """Widths and heights, (n, 2)."""
    return boxes[:, 2:] - boxes[:, :2]


def grown(boxes: np.ndarray, margins: float | np.ndarray) -> np.ndarray:
    """Wider on every side: by one margin, or by an x and a y margin for each box, (n, 2)."""
    return np.hstack([boxes[:, :2] - margins, boxes[:, 2:] + margins])


def clip(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    return boxes.clip(0, np.array([width, height, width, height], boxes.dtype))


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each of n boxes shares with each of m, (n, m)."""
    near = np.maximum(first[:, None, :2], second[None, :, :2])
    far = np.minimum(first[:, None, 2:], second[None, :, 2:])
    return (far - near).clip(0).prod(2)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersections(first, second)
    return shared / (sizes(first).prod(1)[:, None] + sizes(second).prod(1) - shared).clip(1e-9)
