"""The paper's two ways to train, each as a module that turns a batch into named losses."""

import torch
from pytorch_metric_learning import distances, losses, miners
from torch import Tensor, nn
from torch.nn import functional

from pgp.devices import autocast

from .network import EmbeddingNetwork

_SCALE = 64
_ARCFACE_MARGIN, _ARCFACE_WEIGHT = 0.5, 0.1
_DROPOUT = 0.5


class EmbeddingObjective(nn.Module):
    """The network runs in `dtype`, and the losses in fp32."""

    def __init__(self, model: EmbeddingNetwork, dtype: torch.dtype | None) -> None:
        super().__init__()
        self.model, self.dtype = model, dtype

    def embed(self, images: Tensor) -> Tensor:
        with autocast(images.device, self.dtype):
            return self.model(images.contiguous(memory_format=torch.channels_last)).float()


class PlainClassification(EmbeddingObjective):
    def forward(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        images, classes = batch
        embeddings = functional.dropout(self.embed(images), _DROPOUT, self.training)
        with autocast(images.device, self.dtype):
            return {"softmax": functional.cross_entropy(self.model.classifier(embeddings), classes)}


class MultiHeadMetricLearning(EmbeddingObjective):
    """Eq. 1. Each image is set against its nearest rival in the batch, with a margin of 1 in cosine distance."""

    def __init__(self, model: EmbeddingNetwork, dtype: torch.dtype | None) -> None:
        super().__init__(model, dtype)
        shape, cosine = model.architecture, distances.CosineSimilarity()
        self.arcface = losses.ArcFaceLoss(shape.classes, shape.width, _ARCFACE_MARGIN, _SCALE)
        self.triplets = miners.BatchHardMiner(distance=cosine)
        self.pairs = miners.BatchEasyHardMiner(pos_strategy="all", neg_strategy="hard", distance=cosine)
        self.triplet = losses.TripletMarginLoss(margin=1, distance=cosine)
        self.contrastive = losses.ContrastiveLoss(pos_margin=1, neg_margin=0, distance=cosine)

    def forward(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        return self.losses(functional.normalize(self.embed(batch[0])), batch[1])

    def losses(self, embeddings: Tensor, classes: Tensor) -> dict[str, Tensor]:
        with autocast(embeddings.device, self.dtype):  # each of these two has more weights than a ResNet-18
            softmax = functional.cross_entropy(self.model.classifier(_SCALE * embeddings), classes)
            arcface = self.arcface(embeddings, classes)
        return {
            "softmax": softmax,
            "arcface": _ARCFACE_WEIGHT * arcface,
            "triplet": self.triplet(embeddings, classes, self.triplets(embeddings, classes)),
            "contrastive": self.contrastive(embeddings, classes, self.pairs(embeddings, classes)),
        }
