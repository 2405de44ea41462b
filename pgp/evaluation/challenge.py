"""VAIPE's challenge: name the prescribed pills, and mark every other as class 107."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pgp.datasets.photo_set import Example
from pgp.datasets.records import UNNAMED, Split
from pgp.datasets.vaipe import OFF_PRESCRIPTION
from pgp.files import write_csv
from pgp.models.runner import Found, Selection

from .coco import coco_precision
from .predictions import Prediction, to_prediction

log = logging.getLogger(__name__)

_WEIGHTS = np.append(np.ones(OFF_PRESCRIPTION), 10)
_COLUMNS = ("image_name", "class_id", "confidence_score", "x_min", "y_min", "x_max", "y_max")


@dataclass
class Challenge:
    prescribed: dict[str | None, frozenset[int]]
    selection: Selection
    predictions: list[Prediction] = field(default_factory=list)

    @classmethod
    def of(cls, split: Split, selection: Selection) -> Challenge | None:
        prescribed = {prescription.name: prescription.drugs for prescription in split.prescriptions}
        if lacking := [photo for photo in split.photos if photo.prescription not in prescribed]:
            log.info(
                f"No wmAP and no results.csv: {len(lacking):,} photos, such as {lacking[0].path.name}, need their "
                "prescriptions in pill_pres_map.json and prescription/label/"
            )
        return None if lacking else cls(prescribed, selection)

    def overhear(self, photos: Iterable[tuple[Example, Found]]) -> Iterator[tuple[Example, Found]]:
        """Pass each photo on, and keep its answer."""
        for example, found in photos:
            photo, marked = example.photo, off_prescription(found, self.prescribed[example.photo.prescription])
            truth = replace(photo, classes=np.where(photo.classes == UNNAMED, OFF_PRESCRIPTION, photo.classes))
            self.predictions.append(to_prediction(replace(example, photo=truth), marked, self.selection))
            yield example, found

    def figures(self) -> dict[str, float]:
        """As in the organisers' baseline, a class with no labelled pill scores 0."""
        ap = np.nan_to_num(coco_precision(self.predictions, len(_WEIGHTS))[..., 0].mean((0, 1)))
        return {"wmAP": float(np.average(ap, weights=_WEIGHTS)), "AP_off_prescription": float(ap[-1])}

    def save(self, folder: Path) -> None:
        rows = [
            (p.example.photo.path.name, label, round(confidence, 5), *(round(corner, 1) for corner in box))
            for p in self.predictions
            for box, label, confidence in zip(p.boxes.tolist(), p.classes.tolist(), p.confidences.tolist(), strict=True)
        ]
        write_csv(folder / "results.csv", [_COLUMNS, *rows])


def off_prescription(found: Found, prescribed: frozenset[int]) -> Found:
    """Whatever a pill may be that is not prescribed adds up to class 107."""
    drugs = [drug for drug in prescribed if drug < OFF_PRESCRIPTION]
    marked = np.zeros((len(found.boxes), len(_WEIGHTS)), np.float32)
    marked[:, drugs] = found.probabilities[:, drugs]
    marked[:, -1] = np.delete(found.probabilities, drugs, 1).sum(1).clip(max=1)
    return found._replace(probabilities=marked, appearance=marked)
