"""Run an exported model in ONNX Runtime, without torch."""

import base64
import json
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from pgp import machine
from pgp.errors import UserError

from .card import ModelCard, Versioned
from .runner import Found, Selection

CARD_KEY, OPINION_KEY = "pgpnet", "pgpnet_opinion"
_TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64}


class OnnxRunner:
    def __init__(self, path: Path, device: str = "") -> None:
        self._session, self.card = open_model(path, device, ModelCard)
        self._settings = {node.name: _TYPES[node.type] for node in self._session.get_overridable_initializers()}
        batch_size = self._session.get_inputs()[0].shape[0]
        self._batch_size = batch_size if isinstance(batch_size, int) else None

    def __call__(self, images: np.ndarray, selection: Selection) -> list[Found]:
        settings = {name: np.array([getattr(selection, name)], dtype) for name, dtype in self._settings.items()}
        size, found = self._batch_size or len(images), []
        for start in range(0, len(images), size):
            part = list(images[start : start + size])
            batch = cv2.dnn.blobFromImages(part + part[:1] * (size - len(part)), 1 / 255)
            outputs = self._session.run(["image", *Found._fields], {"images": batch, **settings})
            found += Found.by_image(len(part), *outputs)
        return found

    def opinion(self) -> bytes:
        return base64.b64decode(self._session.get_modelmeta().custom_metadata_map.get(OPINION_KEY, ""))


def open_model[Card: Versioned](
    path: Path, device: str, kind: type[Card], part: bytes | None = None
) -> tuple[onnxruntime.InferenceSession, Card]:
    """The model in a file, or one that is a `part` of it."""
    if not path.is_file():
        raise UserError(f"{path} does not exist. Training writes best.onnx, and export.py makes one from a .pt.")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = machine.cores()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads can decode photos
    providers = _providers(device)
    try:
        session = onnxruntime.InferenceSession(part or path, options, providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise UserError(f"{path} is no ONNX model, or only part of one. Export it again. ({error})") from None
    metadata = session.get_modelmeta().custom_metadata_map
    if CARD_KEY not in metadata:
        raise UserError(f"{path} was not exported by pgpnet. Give its .pt file to --weights, or to export.py.")
    return session, kind.from_dict(json.loads(metadata[CARD_KEY]), path)


def _providers(device: str) -> list[str | tuple[str, dict[str, int]]]:
    number = device.lower().removeprefix("cuda").removeprefix(":") or "0"
    if number.isdigit() and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return [("CUDAExecutionProvider", {"device_id": int(number)}), "CPUExecutionProvider"]
    if device.lower() not in ("", "cpu"):
        raise UserError(f"--device {device}: .onnx runs on the CPU, or on CUDA with onnxruntime-gpu. Use the .pt file.")
    return ["CPUExecutionProvider"]
