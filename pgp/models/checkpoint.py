"""`.pt` files. Ours hold only tensors and plain values; YOLOv5's are imported. Loading neither runs code."""

import os
import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from pgp.errors import UserError
from pgp.files import atomic
from yolov5 import official
from yolov5.model import Model

from .build import build_model
from .card import ModelCard, Versioned


@dataclass(frozen=True)
class Stored[Card: Versioned]:
    card: Card
    spec: dict[str, Any]  # the model YAML, with nothing left to look up
    weights: dict[str, Tensor]  # prior graphs included
    training: dict[str, Any] | None = None  # what --resume needs; only last.pt has it

    def save(self, path: Path) -> None:
        with atomic(path) as temporary, temporary.open("wb") as file:
            weights = {name: tensor.cpu() for name, tensor in self.weights.items()}
            torch.save({**vars(self), "card": self.card.to_dict(), "weights": weights}, file)
            file.flush()
            os.fsync(file.fileno())  # hours of training must survive a power cut too


@dataclass(frozen=True)
class Checkpoint(Stored[ModelCard]):
    """Of a detector."""

    opinion: Tensor | None = None  # the bytes of a `TrainedOpinion`, once its run has ended

    @property
    def packed_opinion(self) -> bytes:
        return b"" if self.opinion is None else self.opinion.numpy().tobytes()

    def model(self) -> Model:
        model = build_model(self.spec, len(self.card.names), "The checkpoint's model")
        model.load_state_dict(self.weights)
        return model.eval()


def load_checkpoint(path: Path) -> Checkpoint:
    with unpacked(path, "Give weights from pgpnet, or from YOLOv5 v6 or v7.") as contents:
        if "card" not in contents:
            return _import_official(contents, path)
        checkpoint = Checkpoint(**{**contents, "card": ModelCard.from_dict(contents["card"], path)})
        checkpoint.model()  # weights that do not fit should fail here, where the file can be named
        return checkpoint


@contextmanager
def unpacked(path: Path, remedy: str) -> Iterator[dict[str, Any]]:
    """What a .pt file holds. If the block can make nothing of it, that is a UserError too."""
    if not path.is_file():
        raise UserError(f"{path} does not exist. Training writes its weights to runs/train/exp/weights/.")
    if path.suffix.lower() == ".onnx":
        raise UserError(f"{path} is an export, which can only detect and be scored. Give the .pt file.")
    if not zipfile.is_zipfile(path):
        raise UserError(f"{path} is no .pt checkpoint, or only part of one. Copy or download it again.")
    try:
        yield official.unpickle(path)
    except (ValueError, TypeError, LookupError, AttributeError, RuntimeError, pickle.UnpicklingError) as error:
        cause = error if isinstance(error, ValueError) else "its contents are not what was expected"
        raise UserError(f"{path} was not loaded: {cause}. {remedy}") from None


def _import_official(contents: dict[str, Any], path: Path) -> Checkpoint:
    spec, names, weights = official.from_pickle(contents)
    model = build_model(spec, len(names), path)
    size = int(contents["opt"].get("imgsz", 640)) if isinstance(contents.get("opt"), dict) else 640
    card = ModelCard(names, [size, size], model.stride, per_class_nms=True)
    return Checkpoint(card, spec, {name: weights[name] for name in model.state_dict()})
