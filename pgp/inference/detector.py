"""The Python API."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from pgp.errors import UserError
from pgp.models.runner import Found, Selection, input_size, load_runner
from pgp.parallel import in_parallel
from pgp.photos import Photo, Upload
from yolov5.boxes import sizes

from .locating import FINDER, locate
from .options import DetectOptions
from .results import UNKNOWN, Pill, Result
from .sources import Picture, Source, is_moving, list_items, one_picture, pictures

if TYPE_CHECKING:
    from pgp.checking.checker import Checker
    from pgp.checking.dose import Prescribed
    from pgp.identification.gallery import Gallery

log = logging.getLogger(__name__)


class Detector:
    """Finds pills and, given trained weights or a gallery, names them. The keywords are those of `detect.py`.

    >>> Detector()("dose.jpg").counts
    {'pill': 2}
    >>> result = Detector("best.onnx")("dose.jpg")
    >>> result.counts
    {'Metformin 500': 2}
    >>> result.save("marked.jpg")
    >>> Detector(gallery="my-pills")("dose.jpg").counts
    {'Metformin 500': 1, 'unknown': 1}
    >>> Detector(gallery="my-pills", prescription="morning.csv")("dose.jpg").check.verdict
    'mismatch'
    """

    # YOLOv5's `model.conf = 0.5` must not pass.
    __slots__ = ("_checker", "_classes", "_dose", "_runner", "_selection", "_weights", "gallery", "imgsz")

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        *,
        gallery: Gallery | str | os.PathLike[str] | None = None,
        prescription: Prescribed | None = None,
        device: str | int = "",
        imgsz: int | Sequence[int] | None = None,
        conf_thres: float | None = None,
        iou_thres: float = DetectOptions.iou_thres,
        max_det: int = DetectOptions.max_det,
        classes: Sequence[int] | None = None,
        agnostic_nms: bool = False,
        half: bool = False,
    ) -> None:
        limits = {"imgsz": imgsz, "conf_thres": conf_thres, "iou_thres": iou_thres, "max_det": max_det}
        checked = DetectOptions.of({"weights": weights, "source": [], "classes": classes, **limits})
        self._weights = FINDER if weights is None else Path(weights).expanduser()
        self._runner = load_runner(self._weights, str(device), half)
        card = self._runner.card
        if isinstance(gallery, str | os.PathLike):
            from pgp.identification.gallery import Gallery  # counting one photo should not wait for this import

            gallery = Gallery(gallery)
        self.gallery = gallery
        if self.gallery:
            self.gallery.require_drugs()
        self.imgsz = input_size(checked.imgsz or card.imgsz, card.stride)
        self._checker: Checker | None = None
        self._dose = None if prescription is None else self.checker.read(prescription)
        if self._dose and replace(checked, imgsz=None) != DetectOptions(weights=checked.weights, source=[]):
            log.warning("--classes, --conf-thres, --iou-thres and --max-det could hide a pill, so a check ignores them")
        conf_thres = card.conf_thres if conf_thres is None else conf_thres
        self._selection = Selection(conf_thres, iou_thres, max_det, card.per_class_nms and not agnostic_nms)
        self._classes = checked.classes
        if unknown := [index for index in self._classes or () if index not in range(len(self.names))]:
            owner = self.gallery.folder if self.gallery else self._weights
            raise UserError(f"--classes {unknown[0]}: the ids of {owner} are 0 to {len(self.names) - 1}.")

    @property
    def names(self) -> list[str]:
        """By class id. With a gallery or a prescription, the last stands for a pill that is none of the drugs."""
        drugs = self.gallery.names if self.gallery else self._runner.card.names
        return [*drugs, UNKNOWN] if self.gallery or self._dose else drugs

    @property
    def checker(self) -> Checker:
        from pgp.checking.checker import Checker  # SciPy is slow to import

        self._checker = self._checker or Checker.of(self._weights, self._runner, self.imgsz, self.gallery)
        return self._checker

    @overload
    def __call__(self, source: np.ndarray | Image.Image | Upload | str | os.PathLike[str]) -> Result: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, source: Iterable[Source]) -> list[Result]: ...
    def __call__(self, source: Source | Iterable[Source]) -> Result | list[Result]:
        """One photo (a path, an RGB array or a Pillow image) gives a Result, or raises UserError if it is unreadable.

        A list, folder, glob or video gives a list of them, in which an unreadable photo has its `error`.
        """
        items = list_items(source)
        named = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
        if len(items) != 1 or is_moving(items[0]) or not (items[0] is source or (named and items[0] == named)):
            return list(self.stream(items))
        result = self.examine(next(pictures(items)))
        if result.error:
            raise UserError(result.error)
        return result

    def stream(self, source: Source | Iterable[Source], vid_stride: int = 1) -> Iterator[Result]:
        """Results one at a time and in order, for sources too long to wait for. A number is a webcam."""
        return in_parallel(self.examine, pictures(list_items(source), vid_stride))

    def check(self, photo: Source, prescription: Prescribed, boxes: ArrayLike | None = None) -> Result:
        """One photo against a file, counts by name, or a list of names. The verdict is in the result's `check`.

        `boxes`, (n, 4), are a person's correction of where the pills are.
        """
        corrected = None if boxes is None else np.array(boxes, float).reshape(-1, 4)
        return self.checker.check(one_picture(photo), self.checker.read(prescription), corrected)

    def examine(self, picture: Picture) -> Result:
        try:
            if self._dose:
                return self.checker.check(picture, self._dose)
            photo = picture.read(long_side=max(self.imgsz))
            found = locate(self._runner, self._selection, self.imgsz, photo, picture)
            found = found.only(
                (found.objectness > self._selection.conf_thres) & (sizes(found.boxes.round()) > 0).all(1)
            )
            named = self._named_by_gallery(self.gallery, found, photo, picture) if self.gallery else self._named(found)
        except UserError as error:
            return Result(picture.source, error=str(error))
        most = self._selection.max_det
        if len(found.boxes) >= most:
            log.warning(f"{picture.source} may hold more than the {most} pills that --max-det allows")
        wanted = (pill for pill in named if self._classes is None or pill.class_id in self._classes)
        return Result.of(picture, photo, tuple(sorted(wanted, key=lambda pill: -pill.confidence))[:most])

    def _named(self, found: Found) -> list[Pill]:
        rows = zip(*found, strict=True)
        pills = (
            Pill.of(box, likely * final, likely * appearance, self.names) for box, likely, final, appearance in rows
        )
        return [pill for pill in pills if pill.confidence > self._selection.conf_thres]

    @staticmethod
    def _named_by_gallery(gallery: Gallery, found: Found, photo: Photo, picture: Picture) -> list[Pill]:
        names, probabilities = gallery.name_pills(picture, photo, found.boxes)
        return [Pill.of(box, row, row, names) for box, row in zip(found.boxes, probabilities, strict=True)]
