"""Find everything that may be a pill, and inspect it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pgp.errors import UserError
from pgp.identification.gallery import Gallery
from pgp.inference.locating import FINDER, locate
from pgp.inference.options import DetectOptions
from pgp.inference.results import Pill, Result
from pgp.inference.sources import Picture
from pgp.models.runner import Runner, Selection, input_size, load_runner
from pgp.photos import Photo
from yolov5.boxes import clip, iou, sizes

from .dose import Dose, Prescribed, read_dose
from .inspection import FAINT, HINT, Inspection, inspect
from .opinion import GalleryOpinion, Opinion, TrainedOpinion
from .verdict import judge

_LEAST_SIDE = 4  # pixels
_SAME_PILL = 0.4  # the overlap of two models' boxes
_UNMISTAKABLE = 0.8  # the finder's confidence in a thing that a trained detector passed over, for it to raise a doubt

Seeker = tuple[Runner, tuple[int, int]]  # a model, and the size that it is run at


@dataclass(frozen=True)
class Checker:
    seekers: list[Seeker]  # a trained detector may overlook a drug that it never saw, so the finder looks too
    opinion: Callable[[], Opinion]  # a gallery's changes as drugs are enrolled
    owner: Path  # of the names

    @classmethod
    def of(cls, weights: Path, runner: Runner, imgsz: tuple[int, int], gallery: Gallery | None) -> Checker:
        seekers = [(runner, imgsz)]
        if weights != FINDER:
            finder = load_runner(FINDER, "cpu")
            seekers.append((finder, input_size(finder.card.imgsz, finder.card.stride)))
        if gallery:
            return cls(
                seekers, lambda: GalleryOpinion(gallery.require_drugs(), gallery.observer.embedder), gallery.folder
            )
        if weights == FINDER:
            raise UserError("A dose is checked by its drugs' names. Give --gallery, or a trained model in --weights.")
        if not (stored := runner.opinion()):
            raise UserError(
                f"{weights} holds no opinion of single pills, which a check needs. Give best.pt or best.onnx "
                "of a finished run of train.py, or add one: train.py --resume last.pt --opinion-steps 500"
            )
        trained = TrainedOpinion(weights, stored, runner.card.names)
        return cls(seekers, lambda: trained, weights)

    def read(self, prescription: Prescribed) -> Dose:
        return read_dose(prescription, self.opinion().names, str(self.owner))

    def inspect(self, picture: Picture, boxes: np.ndarray | None = None) -> tuple[Inspection, Result]:
        """The result has no verdict yet. `boxes` are where a person says that the pills are."""
        photo = picture.read(max(max(imgsz) for _, imgsz in self.seekers))
        found = self._found(picture, photo) if boxes is None else _given(boxes, picture, photo)
        inspection = inspect(self.opinion(), picture, photo, *found)
        rows = zip(inspection.boxes, inspection.probabilities, inspection.by_appearance, strict=True)
        pills = tuple(Pill.of(*row, [*inspection.names, None]) for row in rows)
        return inspection, Result.of(picture, photo, pills)

    def check(self, picture: Picture, dose: Dose, boxes: np.ndarray | None = None) -> Result:
        inspection, result = self.inspect(picture, boxes)
        if gone := dose.keys() - set(inspection.names):
            raise UserError(f"{self.owner} no longer has {min(gone)}. Enrol it again, or change the prescription.")
        return replace(result, check=judge(inspection, dose))

    def _found(self, picture: Picture, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
        (boxes, confidences), *others = (_seek(*seeker, picture, photo) for seeker in self.seekers)
        for their_boxes, theirs in others:
            is_same = iou(boxes, their_boxes) > _SAME_PILL
            overlooked = their_boxes[~is_same.any(0) & (theirs > _UNMISTAKABLE)]
            confidences = np.maximum(confidences, (is_same * theirs).max(1, initial=0))
            boxes, confidences = np.vstack([boxes, overlooked]), np.append(confidences, [FAINT] * len(overlooked))
        order = np.argsort(-confidences, kind="stable")
        return boxes[order], confidences[order]


def _given(boxes: np.ndarray, picture: Picture, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    boxes = clip(boxes, photo.width, photo.height)
    if not (is_sound := (sizes(boxes) >= _LEAST_SIDE).all(1)).all():
        raise UserError(f"Box {is_sound.argmin() + 1} is empty, or lies outside {picture.source}.")
    return boxes, np.ones(len(boxes))


def _seek(runner: Runner, imgsz: tuple[int, int], picture: Picture, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    # The finder's anchors, or its judge, can all but veto a pill on an odd patch.
    least, proposed = (HINT, HINT / 5) if runner.card.looks_closer else (FAINT, FAINT)
    selection = Selection(proposed, DetectOptions.iou_thres, DetectOptions.max_det)
    found = locate(runner, selection, imgsz, photo, picture, twice=True)
    found = found.only((found.objectness > least) & (sizes(found.boxes.round()) > 0).all(1))
    return found.boxes, found.objectness
