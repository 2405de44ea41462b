"""An embedding network, and its checkpoint."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from pgp.models.card import EmbedderCard
from pgp.models.checkpoint import Stored, unpacked
from yolov5.backbones import Standardise, timm_network

from .maps import LEVELS, MapDecoder
from .pooling import POOLINGS, Average, Bilinear


@dataclass(frozen=True)
class Architecture:
    """The defaults are the paper's."""

    backbone: str
    pooling: str = "average"
    channels: int = 256  # of the features that are pooled
    hidden: int = 1000  # 0 leaves the hidden layer out
    width: int = 2048  # of the embedding
    maps: int = 0  # that it draws of each image
    classes: int = 0
    classifies: bool = False  # whether it answers with its classifier, and not by comparing embeddings


class EmbeddingNetwork(nn.Module):
    """A backbone, a 1x1 convolution, a pooling and an MLP."""

    def __init__(self, architecture: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.backbone = timm_network(shape.backbone, pretrained, num_classes=0)
        self.standardise = Standardise(self.backbone.pretrained_cfg["mean"], self.backbone.pretrained_cfg["std"])
        self.reduce = nn.Sequential(
            nn.Conv2d(self.backbone.num_features, shape.channels, 1, bias=False),
            nn.BatchNorm2d(shape.channels),
            nn.ReLU(),
        )
        self.pool: Average | Bilinear = POOLINGS[shape.pooling](shape.channels)
        hidden = (
            [nn.Linear(self.pool.width, shape.hidden), nn.BatchNorm1d(shape.hidden), nn.ReLU()] if shape.hidden else []
        )
        # Uncentred, hard mining is soonest satisfied by giving every image the same embedding.
        centred = [nn.BatchNorm1d(shape.width, affine=False)] if shape.classes and not shape.classifies else []
        self.project = nn.Sequential(*hidden, nn.Linear(shape.hidden or self.pool.width, shape.width), *centred)
        self.classifier = nn.Linear(shape.width, shape.classes, bias=False) if shape.classes else nn.Identity()
        if shape.maps:
            self.decoder = MapDecoder([self.backbone.feature_info[level]["num_chs"] for level in LEVELS], shape.maps)

    def fit_to(self, side: int) -> None:
        """Try it on an image, and freeze what that does not reach: DDP would wait for those gradients for ever."""
        self.eval()(torch.zeros(1, 3, side, side)).sum().backward()
        for parameter in self.backbone.parameters():
            parameter.requires_grad_(parameter.grad is not None)
        self.zero_grad()

    def forward(self, images: Tensor) -> Tensor:
        """From RGB between 0 and 1, (B, 3, side, side). The embeddings are not normalised."""
        return self._embedded(self.backbone.forward_features(self.standardise(images)))

    def with_maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features, levels = self.backbone.forward_intermediates(self.standardise(images), indices=LEVELS)
        return self._embedded(features), self.decoder(levels)

    def _embedded(self, features: Tensor) -> Tensor:
        if features.ndim == 3:  # a transformer's tokens
            features = features.mT[..., None]
        elif getattr(self.backbone, "output_fmt", "") == "NHWC":
            features = features.permute(0, 3, 1, 2)
        return self.project(self.pool(self.reduce(features).flatten(2).transpose(1, 2)))


class EmbedderCheckpoint(Stored[EmbedderCard]):
    def model(self) -> EmbeddingNetwork:
        model = EmbeddingNetwork(Architecture(**self.spec))
        model.load_state_dict(self.weights)
        return model.eval()


def load_embedder_checkpoint(path: Path) -> EmbedderCheckpoint:
    with unpacked(path, "Give weights from `pgpnet train-embedder`.") as contents:
        checkpoint = EmbedderCheckpoint(**{**contents, "card": EmbedderCard.from_dict(contents["card"], path)})
        checkpoint.model()  # weights that do not fit should fail here, where the file can be named
        return checkpoint
