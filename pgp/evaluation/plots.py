"""The figures of a validation."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from pgp.datasets.batches import validation_batches
from pgp.datasets.photo_set import PhotoSet
from pgp.figures import figure
from pgp.inference.drawing import Mark
from pgp.models.card import ModelCard

from .naming import Naming
from .predictions import Prediction
from .previews import PREVIEWS, preview, preview_labels
from .scores import THRESHOLDS, Scores, f1

_MOST_NAMED_CURVES = 20
_MOST_CONFUSION_ROWS = 120


def plot_curves(folder: Path, scores: Scores, names: list[str]) -> None:
    precision, recall = scores.precision_by_threshold, scores.recall_by_threshold
    for stem, x_name, y_name, x, curves in (
        ("PR", "Recall", "Precision", np.linspace(0, 1, 101), scores.precision_by_recall),
        ("P", "Confidence", "Precision", THRESHOLDS, precision),
        ("R", "Confidence", "Recall", THRESHOLDS, recall),
        ("F1", "Confidence", "F1", THRESHOLDS, f1(precision, recall)),
    ):
        with figure(folder / f"{stem}_curve.png", 9, 5.5) as page:
            axes = page.subplots()
            named = len(curves) <= _MOST_NAMED_CURVES
            lines = axes.plot(x, curves.T, linewidth=1, color=None if named else "lightgrey")
            mean = axes.plot(x, curves.mean(0), linewidth=3, color="navy")
            axes.set(xlabel=x_name, ylabel=f"{y_name} at IoU 0.5", xlim=(0, 1), ylim=(0, 1.01))
            labels = ["all classes", *(names[index] for index in scores.classes if named)]
            page.legend(mean + lines * named, labels, loc="outside right upper")


def plot_confusion(folder: Path, naming: Naming, names: list[str]) -> None:
    """Shares of each true class. Past the limit of rows, the classes with most mistakes are shown."""
    counts = naming.confusion
    mistakes = (counts.sum(0) + counts.sum(1) - 2 * counts.diagonal())[:-1]
    shown = [*np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CONFUSION_ROWS]), len(names)]
    shares = counts[np.ix_(shown, shown)] / counts.sum(0)[shown].clip(1)
    labels = [[*names, "background"][index] for index in shown]
    side = 6 + 0.09 * len(shown)
    with figure(folder / "confusion_matrix.png", side + 1, side) as page:
        axes = page.subplots()
        page.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), shrink=0.6)
        size = 9 if len(shown) <= 30 else 6
        axes.set_xticks(range(len(shown)), labels, rotation=90, fontsize=size)
        axes.set_yticks(range(len(shown)), labels, fontsize=size)
        axes.set(xlabel="True", ylabel="Predicted")
        for row, column in np.argwhere(shares > 0).tolist() if len(shown) <= 30 else []:
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(
                column, row, str(counts[shown[row], shown[column]]), ha="center", va="center", color=colour, size=8
            )


def plot_reliability(folder: Path, naming: Naming) -> None:
    with figure(folder / "reliability.png", 6, 6) as page:
        axes = page.subplots()
        axes.plot([0, 1], [0, 1], "--", color="grey")
        axes.plot(*naming.reliability()[:, 1:].T, marker="o")
        for detections, confidence, right in naming.reliability():
            axes.annotate(f"{detections:.0f}", (confidence, right), (-4, 6), textcoords="offset points", ha="right")
        title = f"ECE {naming.calibration_error:.3f}; numbers count detections"
        axes.set(title=title, xlabel="Confidence", ylabel="Share that is right", xlim=(0, 1.02), ylim=(0, 1.08))


def plot_batches(folder: Path, photos: PhotoSet, predictions: Sequence[Prediction], card: ModelCard) -> None:
    by_path = {prediction.example.photo.path: prediction for prediction in predictions}
    for index, (batch, examples, letterboxes) in enumerate(
        islice(validation_batches(photos, 16, card.stride), PREVIEWS)
    ):
        preview_labels(folder / f"val_batch{index}_labels.jpg", batch, card.names)
        marks = []
        for example, letterbox in zip(examples, letterboxes, strict=True):
            named = by_path[example.photo.path].as_detected(card.conf_thres)
            rows = zip(letterbox.to_network(named.boxes), named.classes, named.confidences, strict=True)
            marks.append([Mark(box, f"{card.names[label]} {confidence:.2f}", label) for box, label, confidence in rows])
        preview(folder / f"val_batch{index}_pred.jpg", batch.images.numpy(), marks)
