"""The shipped embedder, with a few prototypes of each drug. It meets no graph and no eq. 7."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from pgp.embedding.export import from_onnx
from pgp.embedding.network import Architecture, EmbeddingNetwork
from pgp.embedding.objective import EmbeddingObjective
from pgp.identification.embedder import EMBEDDER

SCALE = 20
PROTOTYPES = 3  # a drug has two sides, and may lie on its edge
_MARGIN = 0.1
_PROTOTYPE_LENGTH = 0.125  # Adam turns a short vector faster, and these start further from home than the network


def shipped_network() -> EmbeddingNetwork:
    shipped = from_onnx(EMBEDDER)
    model = EmbeddingNetwork(replace(Architecture(**shipped.spec), maps=0))
    model.load_state_dict(shipped.weights, strict=False)
    for parameter in [*model.backbone.parameters()][:3]:  # the stem, whose gradients are the dearest
        parameter.requires_grad_(False)
    return model.eval()


class Prototypes(EmbeddingObjective):
    def __init__(self, model: EmbeddingNetwork, dtype: torch.dtype | None, drugs: int) -> None:
        super().__init__(model, dtype)
        self.prototypes = nn.Parameter(torch.randn(drugs, PROTOTYPES, model.architecture.width))
        self.is_shown = nn.Buffer(torch.zeros(drugs, dtype=torch.bool))

    @torch.no_grad()
    def start(self, drug: int, images: Tensor) -> None:
        self.prototypes[drug], self.is_shown[drug] = _PROTOTYPE_LENGTH * functional.normalize(self.embed(images)), True

    def cosines(self, images: Tensor) -> Tensor:
        """(B, drugs, PROTOTYPES). Nothing is like a drug that training never showed."""
        prototypes = functional.normalize(self.prototypes, dim=2)
        cosines = functional.normalize(self.embed(images)) @ prototypes.flatten(0, 1).T
        return torch.where(self.is_shown[:, None], cosines.reshape(-1, *prototypes.shape[:2]), -1)

    def forward(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        images, drugs = batch
        logits = (SCALE * self.cosines(images)).logsumexp(2)
        return {
            "crop": functional.cross_entropy(
                logits - SCALE * _MARGIN * functional.one_hot(drugs, len(self.is_shown)), drugs
            )
        }


class Likeness(nn.Module):
    """From RGB bytes (B, side, side, 3) to logits (B, drugs), over two turns."""

    def __init__(self, trained: Prototypes) -> None:
        super().__init__()
        self.trained = trained

    def forward(self, crops: Tensor) -> Tensor:
        images = crops.permute(0, 3, 1, 2) / 255
        upright, turned = self.trained.cosines(torch.cat([images, images.flip(2, 3)])).chunk(2)
        return SCALE * (upright + turned).amax(2) / 2
