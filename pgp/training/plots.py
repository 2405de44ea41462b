"""A training run's figures."""

from itertools import islice
from pathlib import Path

import numpy as np

from pgp.datasets.batches import TrainingBatches
from pgp.datasets.records import UNNAMED
from pgp.evaluation.previews import PREVIEWS, preview_labels
from pgp.figures import figure
from yolov5.boxes import to_cxcywh

from .loop import Row
from .validation import COLUMNS


def plot_training_data(folder: Path, batches: TrainingBatches, names: list[str]) -> None:
    """labels.jpg, and the first batches as the network will see them."""
    examples = batches.photos.examples
    classes = np.concatenate([example.photo.classes for example in examples])
    boxes = np.concatenate([to_cxcywh(e.photo.boxes) / (e.width, e.height, e.width, e.height) for e in examples])
    with figure(folder / "labels.jpg", 13, 4) as page:
        counts, centres, sizes = page.subplots(1, 3)
        counts.stairs(
            np.bincount(classes[classes != UNNAMED], minlength=len(names)), np.arange(len(names) + 1) - 0.5, fill=True
        )
        counts.set(xlabel="class", ylabel="pills")
        centres.hist2d(*boxes[:, :2].T, bins=40, range=[[0, 1], [0, 1]], cmap="Blues")
        centres.set(xlabel="centre x", ylabel="centre y", ylim=(1, 0))
        sizes.hist2d(*boxes[:, 2:].T, bins=40, cmap="Blues")
        sizes.set(xlabel="width", ylabel="height")
    for index, batch in enumerate(islice(batches.epoch(0), PREVIEWS)):
        preview_labels(folder / f"train_batch{index}.jpg", batch, names)


def plot_history(folder: Path, history: list[Row]) -> None:
    columns = [column for column in COLUMNS[1:] if not column.startswith("x/")]
    with figure(folder / "results.png", 14, 9) as page:
        for axes, column in zip(page.subplots(3, 4).flat, sorted(columns, key=lambda c: c.split("/")[0]), strict=True):
            known = [row for row in history if column in row]
            axes.plot([row["epoch"] for row in known], [row[column] for row in known], marker=".")
            axes.set(title=column, xlabel="epoch")
