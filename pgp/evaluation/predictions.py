"""Run a model over labelled photos."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torchvision.ops import nms
from tqdm import tqdm

from pgp.datasets.batches import Batch, validation_batches
from pgp.datasets.photo_set import Example, PhotoSet
from pgp.inference.options import DetectOptions
from pgp.models.runner import Found, Selection


class Prediction(NamedTuple):
    """What a model says of one photo, in its full-size pixels."""

    example: Example
    # For COCO's metrics, every class of a pill that is above the threshold is a detection. Most confident first.
    boxes: np.ndarray  # (d, 4)
    classes: np.ndarray  # (d,)
    confidences: np.ndarray  # (d,)
    is_first_choice: np.ndarray  # (d,) whether this is the name that `detect` would give the pill
    by_appearance: np.ndarray  # (d,) the pill's class before the graphs

    def as_detected(self, conf_thres: float) -> Prediction:
        """One name for each pill, thinned to `detect.py`'s default thresholds."""
        kept = np.flatnonzero(self.is_first_choice & (self.confidences > conf_thres))
        boxes, confidences = (torch.from_numpy(field[kept]).float() for field in (self.boxes, self.confidences))
        kept = kept[nms(boxes, confidences, DetectOptions.iou_thres).numpy()]
        return Prediction(self.example, *(field[kept] for field in self[1:]))


def find_all(
    find: Callable[[Batch], list[Found]], photos: PhotoSet, stride: int, batch_size: int
) -> Iterator[tuple[Example, Found]]:
    """Each photo's pills, with their boxes in the full-size photo."""
    with tqdm(desc="Validating", total=len(photos), leave=False, disable=None) as bar:
        for batch, examples, letterboxes in validation_batches(photos, batch_size, stride):
            for found, example, letterbox in zip(find(batch), examples, letterboxes, strict=True):
                yield example, found._replace(boxes=letterbox.to_photo(found.boxes))
            bar.update(len(examples))


def to_prediction(example: Example, found: Found, selection: Selection) -> Prediction:
    confidences = found.objectness[:, None] * found.probabilities
    pill, classes = np.nonzero(confidences > selection.conf_thres)
    best = np.argsort(-confidences[pill, classes], kind="stable")[: selection.max_det]
    pill, classes = pill[best], classes[best]
    named, by_appearance = confidences.argmax(1)[pill], found.appearance.argmax(1)[pill]
    return Prediction(example, found.boxes[pill], classes, confidences[pill, classes], classes == named, by_appearance)
