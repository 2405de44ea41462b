"""Write the embedder as ONNX, with its convolutions in 8 bits: a quarter of the size, and a third of the time."""

import json
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from pgp.embedding.network import EmbeddingNetwork
from pgp.files import atomic
from pgp.identification.description import Description
from pgp.models.card import EmbedderCard
from pgp.models.export import stored_in_half
from pgp.models.onnx_runner import CARD_KEY

from .objective import Heads


class Describer(nn.Module):
    """From RGB bytes (B, side, side, 3) to the fields of a Description."""

    def __init__(self, model: EmbeddingNetwork) -> None:
        super().__init__()
        self.model = model

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        heads = Heads.of(self.model(crops.permute(0, 3, 1, 2) / 255))
        return heads.mark, heads.look, heads.absent.sigmoid(), heads.blur, heads.hidden.sigmoid()


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, crops: np.ndarray) -> None:
        self._batches: Iterator[np.ndarray] = iter(np.array_split(crops, max(len(crops) // 8, 1)))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return None if (batch := next(self._batches, None)) is None else {"crops": batch}


def quantised(model: EmbeddingNetwork, crops: np.ndarray) -> onnx.ModelProto:
    """The range of each activation is measured on `crops`."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path, names = Path(folder, "embedder.onnx"), ["crops", *Description._fields]
        torch.onnx.export(
            Describer(model).eval(),
            (torch.from_numpy(crops[:2]),),
            path,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {0: "batch"} for name in names},
            opset_version=17,
            dynamo=False,
        )
        quantization.quantize_static(
            path,
            path,
            _Examples(crops),
            nodes_to_quantize=[node.name for node in onnx.load(path).graph.node if _is_in_backbone(node)],
            per_channel=True,
            reduce_range=True,  # without VNNI, sums of 8-bit weights would overflow
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )
        return stored_in_half(onnx.load(path))


def save(exported: onnx.ModelProto, card: EmbedderCard, path: Path) -> None:
    onnx.helper.set_model_props(exported, {CARD_KEY: json.dumps(card.to_dict())})
    with atomic(path) as temporary:
        onnx.save(exported, temporary)


def _is_in_backbone(node: onnx.NodeProto) -> bool:
    """The layers after it are cheap, and their rounding would go straight into the vectors."""
    return node.op_type in ("Conv", "Relu", "MaxPool", "Add") and "/reduce/" not in node.name
