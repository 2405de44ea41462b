"""A batch's pictures side by side, with their labels or detections drawn."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pgp.datasets.batches import Batch
from pgp.datasets.records import UNNAMED
from pgp.inference.drawing import Mark, draw_marks
from pgp.photos import write_photo

PREVIEWS = 3
_MOST_PICTURES = 16


def preview_labels(path: Path, batch: Batch, names: list[str]) -> None:
    marks: list[list[Mark]] = [[] for _ in batch.images]
    for image, box, label in zip(*(field.tolist() for field in batch.targets[:3]), strict=True):
        marks[image].append(Mark(box, "?" if label == UNNAMED else names[label], label))
    preview(path, batch.images.numpy(), marks)


def preview(path: Path, images: np.ndarray, marks: Sequence[Sequence[Mark]]) -> None:
    drawn = [draw_marks(image, own, thickness=1) for image, own in zip(images[:_MOST_PICTURES], marks, strict=False)]
    columns = math.ceil(math.sqrt(len(drawn)))
    drawn += [np.full_like(drawn[0], 255)] * (-len(drawn) % columns)
    framed = [np.pad(picture, ((2, 2), (2, 2), (0, 0)), constant_values=255) for picture in drawn]
    write_photo(
        path, np.vstack([np.hstack(framed[start : start + columns]) for start in range(0, len(framed), columns)])
    )
