"""Take a reference picture apart, into what is needed to show its pill from any side and in any light."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from pgp.composing.cutouts import cut_out
from pgp.composing.outlines import blurred, depth_inside, hull, oval
from pgp.photos import read_photo

SIDE, _DISTANCE_SIDE = 192, 96
REACH = 1.05  # of every map from its centre, in half-lengths of the pill
_DIRECTIONS = 24
_BLACK, GREY = 14, 118  # what the references lie on


class Face(NamedTuple):
    """The pill lies along x, from -1 to 1."""

    colours: np.ndarray  # (3, SIDE, SIDE) bytes, which go on past the outline
    grooves: np.ndarray  # (1, SIDE, SIDE) bytes: where it seems to be engraved
    coat: np.ndarray  # (3, 1, SIDE) bytes: its colour along its length, without the imprint
    distance: np.ndarray  # (1, 96, 96) to the outline, negative inside
    outline: np.ndarray  # (24, 2)


def read_face(path: Path) -> Face:
    pixels = read_photo(path).pixels
    cutout = cut_out(pixels, _outline(pixels))
    outline, (rows, columns) = cutout.outline / (cutout.length / 2), cutout.pixels.shape[:2]
    scale = SIDE / REACH / cutout.length
    matrix = np.array(
        [[scale, 0, (SIDE - 1 - scale * (columns - 1)) / 2], [0, scale, (SIDE - 1 - scale * (rows - 1)) / 2]]
    )
    colours = cv2.warpAffine(
        cutout.pixels, matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )

    depth = depth_inside((outline / REACH + 1) * SIDE / 2, SIDE, SIDE)
    coat = _coat(colours, depth)
    colours = coat + (depth / 2).clip(0, 1)[..., None] * (colours - coat)
    distance = -cv2.resize(blurred(depth, 2), (_DISTANCE_SIDE, _DISTANCE_SIDE), interpolation=cv2.INTER_AREA)
    angles = np.arange(_DIRECTIONS) * (2 * np.pi / _DIRECTIONS)
    return Face(
        colours.transpose(2, 0, 1).round().astype(np.uint8),
        (255 * _grooves(colours, depth)[None]).astype(np.uint8),
        coat.transpose(2, 0, 1).astype(np.uint8),
        (distance[None] * 2 * REACH / SIDE).astype(np.float16),
        outline[(outline @ np.array([np.cos(angles), np.sin(angles)])).argmax(0)].astype(np.float32),
    )


def _outline(pixels: np.ndarray) -> np.ndarray:
    is_lit = pixels.max(2) > _BLACK
    left, top, _, height = cv2.boundingRect(_opened(is_lit))
    is_grey = (np.abs(pixels.astype(int) - GREY) < 7).all(2)
    if is_grey[top + 3 : top + 6, left + 3 : left + 6].all():
        is_lit = cv2.erode(is_lit.astype(np.uint8), np.ones((5, 5), np.uint8)).astype(bool) & ~is_grey
    points = cv2.findNonZero(_opened(is_lit))
    if points is None or np.ptp(points.reshape(-1, 2), axis=0).max() < 0.8 * len(pixels):  # as dark as its background
        return oval(len(pixels), max(height, len(pixels) / 3), 3) + len(pixels) / 2
    return hull(points.reshape(-1, 2) + 0.5)


def _opened(mask: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))


def _coat(colours: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Medians leave out the imprint, and keep the joint of a capsule sharp."""
    is_inside = depth > 3
    columns = np.flatnonzero(is_inside.sum(0) > 8)
    counts = is_inside[:, columns].sum(0)
    ordered = np.sort(np.where(is_inside[..., None], colours, 255)[:, columns], axis=0)
    medians = ordered[counts // 2, np.arange(len(columns))]
    along = medians[columns.searchsorted(np.arange(SIDE)).clip(max=len(columns) - 1)]
    return cv2.medianBlur(along[None], 31).astype(np.float32)


def _grooves(colours: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """In a studio's even light, engraving is only a faint line. Ink is far darker, and flat."""
    grey = colours.mean(2)
    detail = blurred(np.abs(blurred(grey, 0.9) - cv2.medianBlur(grey.astype(np.uint8), 15)), 1.1) / (grey.mean() + 10)
    usual, deepest = np.quantile(detail[depth > min(8, depth.max() / 2)], (0.5, 0.985))
    grooves = ((detail - 1.7 * usual) / max(deepest - 1.7 * usual, 0.02)).clip(0, 1)
    return grooves * (depth / 6 - 0.7).clip(0, 1) * np.clip(2.5 - deepest / 0.12, 0, 1)
