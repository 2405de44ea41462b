"""What the shipped embedder learns: two vectors, two maps, and three things about the crop itself."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pgp.devices import autocast
from pgp.embedding.network import Architecture, EmbeddingNetwork
from pgp.embedding.objective import EmbeddingObjective

from .batches import Batch
from .views import VIEWS, Views

_WIDTHS = (320, 64, 1, 1, 1)
_MARK_SCALE, _LOOK_SCALE = 20, 16
_USUAL_BLUR = 0.01
_NEVER = -1e4


def architecture(backbone: str) -> Architecture:
    return Architecture(backbone, channels=1024, hidden=0, width=sum(_WIDTHS), maps=2)


class Heads(NamedTuple):
    """As in a Description, but `absent` and `hidden` are logits."""

    mark: Tensor
    look: Tensor
    absent: Tensor
    blur: Tensor
    hidden: Tensor

    @classmethod
    def of(cls, outputs: Tensor) -> "Heads":
        mark, look, absent, blur, hidden = outputs.split(_WIDTHS, 1)
        unit = functional.normalize
        return cls(unit(mark), unit(look), absent[:, 0] - 3, _USUAL_BLUR * blur[:, 0].exp(), hidden[:, 0] - 3)


class MarkAndLook(EmbeddingObjective):
    """A mark is compared with the other view of the same side, and a look with the views of the opposite side."""

    is_photographed: Tensor

    def __init__(self, model: EmbeddingNetwork, dtype: torch.dtype | None, is_photographed: Tensor) -> None:
        super().__init__(model, dtype)
        self.register_buffer("is_photographed", is_photographed.repeat_interleave(2))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views, count = batch.views, len(batch.views.images)
        images = torch.cat([views.images, batch.pairs]).contiguous(memory_format=torch.channels_last)
        with autocast(images.device, self.dtype):
            # Only invented pills have known maps. Any others would be bent to suit the decoder's batch norm.
            outputs, maps = self.model.with_maps(images, slice(count // 2, count))
        heads, pairs = (Heads.of(part.float()) for part in (outputs[:count], outputs[count:]))
        places = torch.arange(count, device=images.device)
        counts = self._comparable(views.mark, views.is_consumers) & ~views.is_absent[:, None] & ~views.is_absent
        same_mark, same_face = _equal(views.mark), _equal(batch.faces)
        # Two sides of one drug may well be alike, so neither is held against the other.
        rivals = counts & (same_mark | ~_equal(places // VIEWS))
        pair_rivals = self._comparable(batch.faces, batch.is_consumers) & (same_face | ~_equal(batch.faces // 2))
        return {
            "mark": _softmax_loss(heads.mark, _MARK_SCALE, same_mark, rivals),
            "pair": 1.5 * _softmax_loss(pairs.mark, _MARK_SCALE, same_face, pair_rivals),
            "look": _softmax_loss(heads.look, _LOOK_SCALE, _equal(views.look), counts & ~_equal(places // 2)),
            **_drawing_losses(heads, maps.float(), views),
        }

    def _comparable(self, faces: Tensor, is_consumers: Tensor) -> Tensor:
        """Only some types have consumer images. Set against those, the rest would seem never to be in a photo."""
        is_unfair = is_consumers[:, None] & ~(self.is_photographed[faces.clamp(0)] & (faces >= 0))
        return ~(is_unfair | is_unfair.T | torch.eye(len(faces), dtype=torch.bool, device=faces.device))


def _drawing_losses(heads: Heads, maps: Tensor, views: Views) -> dict[str, Tensor]:
    """Of what only the renderer knows."""
    surprise = functional.binary_cross_entropy_with_logits
    is_drawn = ~views.is_absent & ~views.is_photo
    flaws = (heads.blur.log() - views.blur.log()).abs() + 2 * surprise(heads.hidden, views.hidden, reduction="none")
    face, imprint = is_drawn[-len(maps) :] * surprise(maps, views.maps[-len(maps) :], reduction="none").mean((2, 3)).T
    return {
        "flaws": 0.4 * (flaws * is_drawn).mean() + surprise(heads.absent, views.is_absent.float()),
        "face": 6 * face.mean(),
        "imprint": 50 * imprint.mean(),
    }


def _equal(ids: Tensor) -> Tensor:
    return ids[:, None] == ids


def _softmax_loss(vectors: Tensor, scale: float, is_right: Tensor, counts: Tensor) -> Tensor:
    """The mean surprise at each right pair, among the pairs of its row that count."""
    is_right = is_right & counts
    surprises = -(scale * vectors @ vectors.T).masked_fill(~counts, _NEVER).log_softmax(1) * is_right
    return (surprises.sum(1) / is_right.sum(1).clamp(1)).sum() / is_right.any(1).sum().clamp(1)
