"""Run a detector on one photo."""

import math
from dataclasses import replace

import numpy as np

from pgp.files import bundled
from pgp.models.runner import Found, Runner, Selection
from pgp.photos import Photo
from yolov5.letterbox import Letterbox

from .plausibility import weighed
from .second_looks import FAINTEST_HINT, SecondLooks
from .sources import Picture

FINDER = bundled("weights") / "finder.onnx"


def locate(
    runner: Runner, selection: Selection, imgsz: tuple[int, int], photo: Photo, picture: Picture, twice: bool = False
) -> Found:
    """With boxes in the full-size photo. Some may be less likely than the selection asks."""
    card = runner.card
    if card.looks_closer:
        selection = replace(selection, conf_thres=min(selection.conf_thres, FAINTEST_HINT))

    def look(pixels: np.ndarray, letterbox: Letterbox) -> Found:
        [found] = runner(letterbox.apply(pixels)[None], selection)
        return found._replace(boxes=letterbox.to_photo(found.boxes))

    def look_scaled(pixels: np.ndarray, scale: float) -> Found:
        height, width = pixels.shape[:2]
        limit = math.ceil(height * scale), math.ceil(width * scale)
        return look(pixels, Letterbox.fit(width, height, limit, card.stride))

    whole = Letterbox.fit(photo.width, photo.height, imgsz, card.stride)
    first = look(photo.pixels, whole)
    if not card.looks_closer:
        return first
    looks = SecondLooks(photo, whole.inner_width / photo.width, picture.read, look_scaled, selection.iou_thres)
    return weighed(looks.closer(looks.further(looks.again(first) if twice else first)), photo.width, photo.height)
