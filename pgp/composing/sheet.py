"""A picture of the cut-outs, for the user to check before hours go into training on them."""

import cv2
import numpy as np

from pgp.inference.drawing import Mark, draw_marks
from yolov5.letterbox import GREY, fitted_size

from .cutouts import Cutout
from .outlines import cover

_CELL, _COLUMNS, _MOST_ROWS = 128, 12, 500  # JPEG allows 65,500 rows of pixels


def contact_sheet(cutouts: dict[int, list[Cutout]], names: list[str]) -> np.ndarray:
    """A row for each drug, with its first cut-outs."""
    rows = []
    for class_id, name in enumerate(names[:_MOST_ROWS]):
        row = np.full((_CELL, _COLUMNS * _CELL, 3), GREY, np.uint8)
        for column, cutout in enumerate(cutouts[class_id][:_COLUMNS]):
            size = np.array(cutout.pixels.shape[1::-1])
            width, height = fitted_size(size[0], size[1], (_CELL - 44, _CELL - 12))
            inside = cover([(cutout.outline / size + 0.5) * (width, height)], width, height) > 0.5
            place = row[40 : 40 + height, column * _CELL + 6 :][:, :width]
            place[inside] = cv2.resize(cutout.pixels, (width, height), interpolation=cv2.INTER_AREA)[inside]
        rows.append(draw_marks(row, [Mark((0, 0, row.shape[1], _CELL), name, class_id)]))
    return np.vstack(rows)
