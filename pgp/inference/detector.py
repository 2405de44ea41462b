"""The Python API."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import overload

import numpy as np
from PIL import Image

from pgp.errors import UserError
from pgp.files import bundled
from pgp.models.runner import Found, Selection, input_size, load_runner
from pgp.parallel import in_parallel
from pgp.photos import Photo
from yolov5.letterbox import Letterbox

from .options import DetectOptions
from .plausibility import weighed
from .results import Pill, Result, best_candidates
from .second_looks import FAINTEST_HINT, SecondLooks
from .sources import Picture, Source, is_moving, list_items, pictures

log = logging.getLogger(__name__)

FINDER = bundled("weights") / "finder.onnx"
_RUNNERS_UP = 2
_LEAST_RUNNER_UP = 0.01


class Detector:
    """Finds pills and, given trained weights, names them. The keywords are those of `detect.py`.

    >>> Detector()("dose.jpg").counts
    {'pill': 2}
    >>> result = Detector("best.onnx")("dose.jpg")
    >>> result.counts
    {'Metformin 500': 2}
    >>> result.save("marked.jpg")
    """

    __slots__ = ("_classes", "_runner", "_selection", "imgsz", "names")  # YOLOv5's `model.conf = 0.5` must not pass

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        *,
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
        weights = FINDER if weights is None else weights
        self._runner = load_runner(Path(weights).expanduser(), str(device), half)
        card = self._runner.card
        self.names = card.names
        self.imgsz = input_size(checked.imgsz or card.imgsz, card.stride)
        conf_thres = card.conf_thres if conf_thres is None else conf_thres
        self._selection = Selection(conf_thres, iou_thres, max_det, card.per_class_nms and not agnostic_nms)
        self._classes = range(len(self.names)) if checked.classes is None else checked.classes
        if unknown := [index for index in self._classes if index not in range(len(self.names))]:
            raise UserError(f"--classes {unknown[0]}: the ids of {weights} are 0 to {len(self.names) - 1}.")

    @overload
    def __call__(self, source: np.ndarray | Image.Image | str | os.PathLike[str]) -> Result: ...  # type: ignore[overload-overlap]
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

    def examine(self, picture: Picture) -> Result:
        try:
            photo = picture.read(long_side=max(self.imgsz))
            found = self._find(photo, picture)
        except UserError as error:
            return Result(picture.source, error=str(error))
        most = self._selection.max_det
        if (found.objectness > self._selection.conf_thres).sum() >= most:
            log.warning(f"{picture.source} may hold more than the {most} pills that --max-det allows")
        pills = self._pills(found)[:most]
        return Result(
            picture.source, photo.width, photo.height, pills, None, picture.frame, lambda: picture.read().pixels
        )

    def _find(self, photo: Photo, picture: Picture) -> Found:
        card, selection = self._runner.card, self._selection
        if card.looks_closer:
            selection = replace(selection, conf_thres=min(selection.conf_thres, FAINTEST_HINT))

        def look(pixels: np.ndarray, letterbox: Letterbox) -> Found:
            [found] = self._runner(letterbox.apply(pixels)[None], selection)
            return found._replace(boxes=letterbox.to_photo(found.boxes))

        def look_scaled(pixels: np.ndarray, scale: float) -> Found:
            height, width = pixels.shape[:2]
            limit = math.ceil(height * scale), math.ceil(width * scale)
            return look(pixels, Letterbox.fit(width, height, limit, card.stride))

        whole = Letterbox.fit(photo.width, photo.height, self.imgsz, card.stride)
        first = look(photo.pixels, whole)
        if not card.looks_closer:
            return first
        looks = SecondLooks(photo, whole.inner_width / photo.width, picture.read, look_scaled, selection.iou_thres)
        return weighed(looks.closer(looks.further(first)), photo.width, photo.height)

    def _pills(self, found: Found) -> tuple[Pill, ...]:
        pills, likely = [], found.only(found.objectness > self._selection.conf_thres)
        for corners, objectness, probabilities, appearance in zip(*likely, strict=True):
            best, *others = best_candidates(objectness * probabilities, self.names, 1 + _RUNNERS_UP)
            left, top, right, bottom = box = tuple(corners.round().astype(int).tolist())
            is_wanted = best.confidence > self._selection.conf_thres and best.class_id in self._classes
            if is_wanted and left < right and top < bottom:
                [by_appearance] = best_candidates(objectness * appearance, self.names, 1)
                runners_up = tuple(other for other in others if other.confidence >= _LEAST_RUNNER_UP)
                pills.append(Pill(best.class_id, best.name, best.confidence, box, by_appearance, runners_up))
        return tuple(sorted(pills, key=lambda pill: -pill.confidence))
