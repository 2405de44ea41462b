"""Print and save the scores."""

import json
import logging
import math
from collections.abc import Sequence
from pathlib import Path

from pgp.files import write_csv, write_text
from pgp.inference.outputs import FileNames, yolo_text

from .assessment import Assessment
from .coco import coco_boxes
from .naming import Naming
from .predictions import Prediction

log = logging.getLogger(__name__)

_HEADER = ("Class", "Images", "Instances", "P", "R", "mAP50", "mAP50-95")
_MOST_UNASKED_ROWS = 49


def report(
    assessment: Assessment, of_challenge: dict[str, float], names: list[str], folder: Path, verbose: bool
) -> dict[str, float]:
    """Returns the headline figures, which metrics.json holds too."""
    scores = assessment.scores
    labelled = [("all", scores.overall), *((names[index], row) for index, row in scores.classes.items())]
    rows = [
        (name, r.images, r.instances, *(round(v, 4) for v in (r.precision, r.recall, r.ap50, r.ap)))
        for name, r in labelled
    ]
    write_csv(folder / "classes.csv", [_HEADER, *rows])
    shown = rows if verbose or 1 < len(names) <= _MOST_UNASKED_ROWS else rows[:1]
    width = max(len(str(row[0])) for row in [_HEADER, *shown])
    for name, *cells in [_HEADER, *shown]:
        log.info(f"{name:>{width}}" + "".join(f"{c:11.3f}" if isinstance(c, float) else f"{c:>11}" for c in cells))

    figures = assessment.figures() | of_challenge
    coco = ((name, figures[name]) for name in ("mAP", "AP50", "AP75", "APs", "APm", "APl"))
    log.info("COCO: " + "  ".join(f"{name} {'-' if math.isnan(ap) else f'{ap:.3f}'}" for name, ap in coco))
    if assessment.by_appearance.ap != scores.overall.ap:
        log.info(f"By appearance alone: mAP {assessment.by_appearance.ap:.3f}")
    if occlusion := assessment.occlusion:
        log.info(f"In the {occlusion.images} photos with overlapping pills: mAP {occlusion.ap:.3f}")
    if of_challenge:
        log.info(
            f"With the photos that hold off-prescription pills: wmAP {figures['wmAP']:.3f}, "
            f"AP of class 107 {figures['AP_off_prescription']:.3f}"
        )
    _describe(figures, assessment.naming, names)
    stored = {name: None if math.isnan(value) else value for name, value in figures.items()}
    write_text(folder / "metrics.json", json.dumps(stored, indent=2) + "\n")
    return figures


def _describe(figures: dict[str, float], naming: Naming, names: list[str]) -> None:
    log.info(f"F1 is best at --conf-thres {figures['best_conf_thres']:.2f}. At detect.py's default:")
    log.info(
        f"  {figures['found']:.1%} of the pills are found; the count is exact in {figures['exact_count']:.1%} of the "
        f"photos, and off by {figures['mean_count_error']:.2f} on average"
    )
    if naming.found and len(names) > 1:
        log.info(
            f"  {figures['named_right']:.1%} of those found are named right "
            f"({figures['named_right_by_appearance']:.1%} by appearance alone)"
        )
    if naming.found:
        log.info(f"  confidence is off by {figures['ECE']:.3f} on average (ECE)")
    for true, predicted, count in naming.most_confused(5):
        log.info(f"  {count} x {names[true]} taken for {names[predicted]}")


def save_text(predictions: Sequence[Prediction], folder: Path, with_confidence: bool) -> None:
    stems = FileNames()
    for example, boxes, classes, confidences, *_ in predictions:
        text = yolo_text(boxes, classes, confidences if with_confidence else None, example.width, example.height)
        write_text(folder / "labels" / f"{stems.claim(example.photo.path.stem)}.txt", text)


def save_json(predictions: Sequence[Prediction], path: Path) -> None:
    rows: list[dict[str, object]] = []
    for example, boxes, classes, confidences, *_ in predictions:
        stem = example.photo.path.stem
        rows += coco_boxes(int(stem) if stem.isdecimal() else stem, boxes, classes, confidences)
    write_text(path, json.dumps(rows))
