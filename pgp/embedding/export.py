"""Networks that look at crops, to ONNX and back."""

import io
import json
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from pgp.models.card import EmbedderCard, Versioned
from pgp.models.export import stored_in_half
from pgp.models.onnx_runner import CARD_KEY, open_model

from .network import EmbedderCheckpoint


def to_onnx(module: nn.Module, side: int, outputs: list[str]) -> onnx.ModelProto:
    """The module takes RGB bytes (B, side, side, 3).

    Batch norm is left for the runtime to fold, so that training can go on from the file.
    """
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of tracing
        torch.onnx.export(
            module.eval(),
            (torch.zeros(2, side, side, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["crops"],
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in ["crops", *outputs]},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return stored_in_half(onnx.load_from_string(file.getvalue()))


def with_card(exported: onnx.ModelProto, card: Versioned) -> bytes:
    onnx.helper.set_model_props(exported, {CARD_KEY: json.dumps(card.to_dict())})
    return exported.SerializeToString()


def from_onnx(path: Path) -> EmbedderCheckpoint:
    """The weights of an exported embedder, whose module held its network as `model`."""
    _, card = open_model(path, "cpu", EmbedderCard)
    weights: dict[str, Tensor] = {
        tensor.name.removeprefix("model.").removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }
    return EmbedderCheckpoint(card, card.architecture or {}, weights)
