"""Write the embedder as ONNX."""

import io
import json
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from pgp.embedding.network import EmbeddingNetwork
from pgp.files import atomic
from pgp.identification.embedder import OUTPUTS
from pgp.models.card import EmbedderCard
from pgp.models.export import stored_in_half
from pgp.models.onnx_runner import CARD_KEY

from .objective import Heads


class Describer(nn.Module):
    """From RGB bytes (B, side, side, 3) to what `Embedder` reads."""

    def __init__(self, model: EmbeddingNetwork) -> None:
        super().__init__()
        self.model = model

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        outputs, maps = self.model.with_maps(crops.permute(0, 3, 1, 2) / 255)
        heads = Heads.of(outputs)
        return heads.mark, heads.look, heads.absent.sigmoid(), heads.blur, heads.hidden.sigmoid(), maps.sigmoid()


def to_onnx(model: EmbeddingNetwork, side: int) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of tracing
        torch.onnx.export(
            Describer(model).eval(),
            (torch.zeros(2, side, side, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["crops"],
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "batch"} for name in ["crops", *OUTPUTS]},
            opset_version=17,
            dynamo=False,
        )
    return stored_in_half(onnx.load_from_string(file.getvalue()))


def save(exported: onnx.ModelProto, card: EmbedderCard, path: Path) -> None:
    onnx.helper.set_model_props(exported, {CARD_KEY: json.dumps(card.to_dict())})
    with atomic(path) as temporary:
        onnx.save(exported, temporary)
