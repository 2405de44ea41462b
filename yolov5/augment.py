"""Training augmentations. Each box remembers its source photo, since mosaic and mixup join unrelated ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from .boxes import clip, intersections, sizes
from .hyperparameters import Hyperparameters
from .letterbox import GREY


@dataclass(frozen=True)
class Scene:
    """An RGB picture and its n labelled objects. No function here writes into one that it was given."""

    pixels: np.ndarray
    boxes: np.ndarray  # (n, 4)
    classes: np.ndarray  # (n,)
    sources: np.ndarray  # (n,) from 0 to MOST_SOURCES - 1
    outlines: Sequence[tuple[int, np.ndarray]] = ()  # class and polygon, where labels have one; for copy_paste


MOST_SOURCES = 8  # two mosaics, mixed


def augmented(
    first: Scene, draw_another: Callable[[], Scene], size: int, hyp: Hyperparameters, rng: Generator
) -> Scene:
    """One square training picture, from photos whose long side is `size`."""

    def varied(scene: Scene) -> Scene:
        scene = copy_paste(scene, hyp.copy_paste, rng)
        return quarter_turns(scene, int(rng.integers(4))) if rng.random() < hyp.rot90 else scene

    def warped_mosaic(start: Scene) -> Scene:
        tiles = [varied(start), *(varied(draw_another()) for _ in range(3))]
        return warp(mosaic([tiles[i] for i in rng.permutation(4)], size, rng), size, hyp, rng)

    if rng.random() < hyp.mosaic:
        scene = warped_mosaic(first)
        if rng.random() < hyp.mixup:
            scene = mixup(scene, warped_mosaic(draw_another()), rng.beta(32, 32))
    else:
        scene = warp(varied(first), size, hyp, rng)
    scene = jitter_colours(scene, 1 + rng.uniform(-1, 1, 3) * (hyp.hsv_h, hyp.hsv_s, hyp.hsv_v))
    for axis, chance in enumerate((hyp.fliplr, hyp.flipud)):
        if rng.random() < chance:
            scene = mirror(scene, axis)
    return scene


def mosaic(tiles: Sequence[Scene], size: int, rng: Generator) -> Scene:
    """Four photos that meet at a random point of a canvas twice `size` wide."""
    side = 2 * size
    canvas = np.full((side, side, 3), GREY[0], np.uint8)
    meet_x, meet_y = rng.integers(size // 2, size * 3 // 2, 2)
    boxes = []
    for corner, tile in enumerate(tiles):
        height, width = tile.pixels.shape[:2]
        x, y = meet_x - (0 if corner % 2 else width), meet_y - (0 if corner // 2 else height)
        visible = tile.pixels[max(-y, 0) : side - y, max(-x, 0) : side - x]
        canvas[max(y, 0) : y + height, max(x, 0) : x + width] = visible
        boxes.append(tile.boxes + (x, y, x, y))
    sources = np.repeat(np.arange(len(tiles)), [len(tile.boxes) for tile in tiles])
    return Scene(canvas, np.concatenate(boxes), np.concatenate([tile.classes for tile in tiles]), sources)


def warp(scene: Scene, size: int, hyp: Hyperparameters, rng: Generator) -> Scene:
    """A random zoom, turn, shear, perspective and shift about the centre, cut to `size` square."""
    height, width = scene.pixels.shape[:2]
    zoom = max(1 + hyp.scale * rng.uniform(-1, 1), 0.05)
    centre, tilt, turn, shear, shift = (np.eye(3) for _ in range(5))
    centre[:2, 2] = -width / 2, -height / 2
    tilt[2, :2] = hyp.perspective * rng.uniform(-1, 1, 2)
    turn[:2] = cv2.getRotationMatrix2D((0, 0), hyp.degrees * rng.uniform(-1, 1), zoom)
    shear[0, 1], shear[1, 0] = np.tan(math.radians(hyp.shear) * rng.uniform(-1, 1, 2))
    shift[:2, 2] = size * (0.5 + hyp.translate * rng.uniform(-1, 1, 2))
    matrix = shift @ shear @ turn @ tilt @ centre
    # Boxes measure from pixel edges, OpenCV from pixel centres.
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    on_centres = np.linalg.inv(half) @ matrix @ half
    if hyp.perspective:
        pixels = cv2.warpPerspective(scene.pixels, on_centres, (size, size), borderValue=GREY)
    else:
        pixels = cv2.warpAffine(scene.pixels, on_centres[:2], (size, size), borderValue=GREY)

    boxes = clip(_warp_boxes(clip(scene.boxes, width, height), matrix), size, size)
    sides = sizes(boxes)
    kept = (
        (sides.min(1) > 2)
        & (sides.prod(1) > 0.1 * zoom**2 * sizes(scene.boxes).prod(1))
        & (sides.max(1) < 100 * sides.min(1))
    )
    return Scene(pixels, boxes[kept], scene.classes[kept], scene.sources[kept])


def _warp_boxes(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    corners = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] @ matrix[:, :2].T + matrix[:, 2]
    corners = corners[..., :2] / corners[..., 2:]
    return np.hstack([corners.min(1), corners.max(1)])


def mixup(first: Scene, second: Scene, share: float) -> Scene:
    return Scene(
        cv2.addWeighted(first.pixels, share, second.pixels, 1 - share, 0),
        np.concatenate([first.boxes, second.boxes]),
        np.concatenate([first.classes, second.classes]),
        np.concatenate([first.sources, second.sources + MOST_SOURCES // 2]),
    )


def copy_paste(scene: Scene, chance: float, rng: Generator) -> Scene:
    """Repeat some outlined objects at free places of their own photo."""
    height, width = scene.pixels.shape[:2]
    for label, outline in scene.outlines:
        if rng.random() >= chance:
            continue
        polygon = outline.clip(0, (width - 1, height - 1)).round().astype(np.int32)
        x, y, w, h = cv2.boundingRect(polygon)
        to_x, to_y = rng.integers((width - w + 1, height - h + 1))
        box = np.array([[to_x, to_y, to_x + w, to_y + h]], float)
        if intersections(box, scene.boxes).any():
            continue
        inside = cv2.fillPoly(np.zeros((h, w), np.uint8), [polygon - (x, y)], (1,)).astype(bool)
        pixels = scene.pixels.copy()
        pixels[to_y : to_y + h, to_x : to_x + w][inside] = scene.pixels[y : y + h, x : x + w][inside]
        scene = Scene(
            pixels, np.vstack([scene.boxes, box]), np.append(scene.classes, label), np.append(scene.sources, 0)
        )
    return scene


def quarter_turns(scene: Scene, turns: int) -> Scene:
    """Clockwise. Unlike a mirror this keeps writing readable, and unlike a free turn it keeps boxes tight."""
    if turns == 0:
        return scene
    height, width = scene.pixels.shape[:2]
    code, matrix = {
        1: (cv2.ROTATE_90_CLOCKWISE, [[0, -1, height], [1, 0, 0], [0, 0, 1]]),
        2: (cv2.ROTATE_180, [[-1, 0, width], [0, -1, height], [0, 0, 1]]),
        3: (cv2.ROTATE_90_COUNTERCLOCKWISE, [[0, 1, 0], [-1, 0, width], [0, 0, 1]]),
    }[turns]
    boxes = _warp_boxes(scene.boxes, np.array(matrix))
    return Scene(cv2.rotate(scene.pixels, code), boxes, scene.classes, scene.sources)


def mirror(scene: Scene, axis: int) -> Scene:
    """Reverse x (axis 0) or y (axis 1)."""
    boxes = scene.boxes.copy()
    boxes[:, [axis, axis + 2]] = scene.pixels.shape[1 - axis] - boxes[:, [axis + 2, axis]]
    return Scene(cv2.flip(scene.pixels, 1 - axis), boxes, scene.classes, scene.sources)


def jitter_colours(scene: Scene, gains: np.ndarray) -> Scene:
    """Multiply saturation and value by their gains, and turn every hue alike, by as much as a gain turns mid-hues."""
    if (gains == 1).all():
        return scene
    levels = np.arange(256)
    hue = np.round(levels + 90 * (gains[0] - 1)) % 180
    table = np.stack([hue, levels * gains[1], levels * gains[2]], 1).clip(0, 255).astype(np.uint8)
    hsv = cv2.LUT(cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2HSV), table[None])
    return replace(scene, pixels=cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))
