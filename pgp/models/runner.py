"""One way to run a model, whatever its file. Only `.pt` files import torch."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from pgp.errors import UserError
from pgp.machine import yield_idle_threads

from .card import ModelCard

log = logging.getLogger(__name__)

MOST_SIZE = 8192


@dataclass(frozen=True)
class Selection:
    """Which candidates are kept."""

    conf_thres: float
    iou_thres: float
    max_det: int
    per_class: bool = False


class Found(NamedTuple):
    """The n pills of one image. The confidence of a class is objectness times its probability."""

    boxes: np.ndarray  # (n, 4) in the network's input
    objectness: np.ndarray  # (n,)
    probabilities: np.ndarray  # (n, classes)
    appearance: np.ndarray  # (n, classes): the same before the graphs

    @classmethod
    def by_image(cls, images: int, image: np.ndarray, *fields: np.ndarray) -> list[Found]:
        return [cls(*fields).only(image == index) for index in range(images)]

    @classmethod
    def joined(cls, parts: list[Found]) -> Found:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, chosen: np.ndarray) -> Found:
        return Found(*(field[chosen] for field in self))


class Runner(Protocol):
    card: ModelCard

    def __call__(self, images: np.ndarray, selection: Selection) -> list[Found]:
        """From letterboxed RGB bytes, (B, H, W, 3). Several threads may call at once."""

    def opinion(self) -> bytes:
        """The ONNX file of its `TrainedOpinion`, or nothing."""


def load_runner(weights: Path, device: str = "", half: bool = False) -> Runner:
    if weights.suffix.lower() == ".onnx":
        from .onnx_runner import OnnxRunner

        if half:
            log.warning("--half has no effect on an .onnx file")
        return OnnxRunner(weights, device)
    if weights.suffix.lower() not in (".pt", ".pth"):
        raise UserError(f"{weights}: weights are a .pt or an .onnx file, such as runs/train/exp/weights/best.pt.")
    yield_idle_threads()
    from .torch_runner import TorchRunner

    return TorchRunner.load(weights, device, half)


def input_size(sides: list[int], stride: int) -> tuple[int, int]:
    """The height and width for an --imgsz of one value or two, rounded up to the stride."""
    if len(sides) not in (1, 2) or not all(0 < side <= MOST_SIZE for side in sides):
        raise UserError(f"--imgsz takes one size, or a height and a width, from 1 to {MOST_SIZE} pixels.")
    rounded = [max(side + -side % stride, 2 * stride) for side in sides]
    if rounded != sides:
        log.warning(f"--imgsz is rounded up to {' '.join(map(str, rounded))}, to suit the model's stride of {stride}")
    return rounded[0], rounded[-1]
