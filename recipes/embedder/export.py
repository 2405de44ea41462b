"""The embedder as it ships."""

import torch
from torch import Tensor, nn

from pgp.embedding.network import EmbeddingNetwork

from .alignment import face_and_strokes
from .objective import Heads


class Describer(nn.Module):
    """From RGB bytes (B, side, side, 3) to what `Embedder` reads."""

    def __init__(self, model: EmbeddingNetwork) -> None:
        super().__init__()
        self.model = model

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        outputs, maps = self.model.with_maps(crops.permute(0, 3, 1, 2) / 255)
        heads = Heads.of(outputs)
        face_then_strokes = torch.cat(face_and_strokes(maps), 1).permute(0, 2, 3, 1)
        return heads.mark, heads.look, heads.absent.sigmoid(), heads.blur, heads.hidden.sigmoid(), face_then_strokes
