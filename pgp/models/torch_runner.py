"""Run a model in PyTorch, on any device."""

import logging
import threading
from dataclasses import astuple
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pgp.devices import autocast, choose_device, half_precision
from yolov5.head import AnchorOutputs
from yolov5.model import Model
from yolov5.nms import Thresholds

from .card import ModelCard
from .checkpoint import load_checkpoint
from .runner import Found, Selection

log = logging.getLogger(__name__)


def run_network(model: Model, images: Tensor, dtype: torch.dtype | None) -> AnchorOutputs:
    """From RGB bytes (B, H, W, 3), which are already laid out channels-last."""
    device = model.head.anchors.device
    scaled = images.to(device, non_blocking=True).permute(0, 3, 1, 2).to(dtype or torch.float32).div_(255)
    with autocast(device, dtype):
        return model(scaled)


def place[Network: torch.nn.Module](model: Network, device: torch.device) -> Network:
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


class TorchRunner:
    def __init__(self, model: Model, card: ModelCard, dtype: torch.dtype | None = None, opinion: bytes = b"") -> None:
        self.model, self.card, self.dtype, self._opinion = model, card, dtype, opinion
        self._busy = threading.Lock()  # one call already uses every core

    @classmethod
    def load(cls, weights: Path, device_name: str, half: bool) -> TorchRunner:
        checkpoint, device = load_checkpoint(weights), choose_device(device_name)
        dtype = half_precision(device, training=False) if half else None
        if half and dtype is None:
            log.warning(f"--half has no effect on this {device.type} device")
        return cls(place(checkpoint.model().fold(), device), checkpoint.card, dtype, checkpoint.packed_opinion)

    def opinion(self) -> bytes:
        return self._opinion

    def __call__(self, images: np.ndarray, selection: Selection) -> list[Found]:
        with self._busy, torch.inference_mode():
            return self.select(run_network(self.model, torch.from_numpy(images), self.dtype), selection)

    def select(self, outputs: AnchorOutputs, selection: Selection) -> list[Found]:
        detections = self.model.head.detect(outputs, Thresholds.of(*astuple(selection)))
        return Found.by_image(len(outputs.boxes), *(field.cpu().numpy() for field in detections))
