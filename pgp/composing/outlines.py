"""Geometry of convex outlines. Nearly every pill has one."""

import math

import cv2
import numpy as np

from yolov5.boxes import clip, grown

_POINTS = 40


def hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0]


def smoothed(points: np.ndarray) -> np.ndarray:
    """The hull of the points, evenly sampled, and without the corners that pixels and labelling leave."""
    ring = hull(points)
    ring = np.vstack([ring, ring[:1]])
    travelled = np.cumulative_sum(np.linalg.norm(np.diff(ring, axis=0), axis=1), include_initial=True)
    stops = np.linspace(0, travelled[-1], _POINTS, endpoint=False)
    even = np.column_stack([np.interp(stops, travelled, axis) for axis in ring.T])
    return hull((np.roll(even, 1, 0) + 2 * even + np.roll(even, -1, 0)) / 4)


def oval(width: float, height: float, squareness: float = 2) -> np.ndarray:
    """A superellipse about the origin: 2 is an ellipse, and higher is nearer a rectangle."""
    angles = np.linspace(0, math.tau, _POINTS, endpoint=False)
    unit = np.column_stack([np.cos(angles), np.sin(angles)])
    return hull(np.sign(unit) * np.abs(unit) ** (2 / squareness) * (width / 2, height / 2))


def stadium(width: float, height: float) -> np.ndarray:
    """A capsule's outline about the origin."""
    end, shift = oval(height, height), ((width - height) / 2, 0)
    return hull(np.vstack([end - shift, end + shift]))


def turn(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]], np.float32)


def bounds(outline: np.ndarray) -> np.ndarray:
    return np.concatenate([outline.min(0), outline.max(0)])


def around(outline: np.ndarray, canvas: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """A view of the part of the canvas that holds the outline, and that part's top left corner."""
    left, top, right, bottom = clip(grown(bounds(outline)[None], margin), *canvas.shape[1::-1])[0].astype(int)
    return canvas[top:bottom, left:right], np.array([left, top], np.float32)


def share_inside(outline: np.ndarray, width: int, height: int) -> tuple[float, np.ndarray]:
    """How much of it lies in a frame, and the outline of that part."""
    if (outline >= 0).all() and (outline <= (width, height)).all():
        return 1, outline
    frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    area, part = cv2.intersectConvexConvex(hull(outline), frame)
    return (area / cv2.contourArea(hull(outline)), part[:, 0]) if area > 0 else (0, outline)


def depth_inside(outline: np.ndarray, width: int, height: int) -> np.ndarray:
    """How far the centre of each pixel is inside the outline; negative outside. (height, width)."""
    edges = np.roll(outline, -1, 0) - outline
    normals = edges[:, ::-1] * (-1, 1) / np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-6)
    normals = (normals * np.sign(((outline.mean(0) - outline) * normals).sum())).astype(np.float32)
    columns, rows = (np.arange(0.5, side, dtype=np.float32) for side in (width, height))
    across = normals[:, :1] * columns - (normals * outline).sum(1, keepdims=True, dtype=np.float32)
    return (across[:, None] + (normals[:, 1:] * rows)[:, :, None]).min(0)


def cover(outlines: list[np.ndarray], width: int, height: int, blur: float = 0) -> np.ndarray:
    """1 inside any of the outlines and 0 outside, (height, width)."""
    mask = np.zeros((height, width), np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [((outline - 0.5) * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    return blurred(mask.astype(np.float32) / 255, blur)


def blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur. Wide ones are made at a smaller scale, so that they cost no more than narrow ones."""
    if sigma < 6:
        return cv2.GaussianBlur(picture, (0, 0), sigma) if sigma > 0.2 else picture
    size = picture.shape[1::-1]
    small = cv2.resize(picture, [max(round(side * 3 / sigma), 1) for side in size], interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 3), size)
