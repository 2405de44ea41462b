"""What the shipped embedder learns: two vectors, and three things about the crop itself."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pgp.embedding.network import Architecture, EmbeddingNetwork
from pgp.embedding.objective import EmbeddingObjective

from .batches import VIEWS, Batch

_WIDTHS = (320, 64, 1, 1, 1)
ARCHITECTURE = Architecture("resnet34.a1_in1k", channels=1024, hidden=0, width=sum(_WIDTHS))
_MARK_SCALE, _LOOK_SCALE = 28, 16
_USUAL_BLUR = 0.01
_NEVER = -1e4


class Heads(NamedTuple):
    """The fields of a Description, but `absent` and `hidden` are logits."""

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
        self.references = nn.Parameter(0.03 * torch.randn(len(self.is_photographed), _WIDTHS[0]))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.losses(Heads.of(self.embed(batch.images)), batch)

    def losses(self, heads: Heads, batch: Batch) -> dict[str, Tensor]:
        places, half = torch.arange(len(batch.mark), device=batch.mark.device), len(batch.mark) // 2
        is_shown, is_drawn = ~batch.is_absent, ~batch.is_absent & ~batch.is_photo
        # Only some types have consumer images. Set against the others, those would teach that real photos show these.
        is_photographed = functional.pad(self.is_photographed[batch.mark[:half]], (0, half))
        is_unfair = batch.is_consumers[:, None] & ~is_photographed
        counts = is_shown[:, None] & is_shown & ~is_unfair & ~is_unfair.T & ~_equal(places)
        same_mark = _equal(batch.mark)

        faces = torch.arange(len(self.references), device=places.device)
        is_own, is_other_side = batch.mark[:half, None] == faces, batch.mark[:half, None] ^ 1 == faces
        rivals = is_shown[:half, None] & ~is_other_side & (~batch.is_consumers[:half, None] | self.is_photographed)
        to_references = heads.mark[:half] @ functional.normalize(self.references).T

        flaws = (heads.blur.log() - batch.blur.log()).abs()
        flaws = flaws + 2 * functional.binary_cross_entropy_with_logits(heads.hidden, batch.hidden, reduction="none")
        absence = functional.binary_cross_entropy_with_logits(heads.absent, batch.is_absent.float())
        return {
            "mark": _softmax_loss(
                _MARK_SCALE * heads.mark @ heads.mark.T, same_mark, counts & (same_mark | ~_equal(places // VIEWS))
            ),
            "reference": 0.7 * _softmax_loss(_MARK_SCALE * to_references, is_own, rivals),
            "look": _softmax_loss(
                _LOOK_SCALE * heads.look @ heads.look.T, _equal(batch.look), counts & ~_equal(places // 2)
            ),
            "flaws": 0.4 * (flaws * is_drawn).mean() + absence,
        }


def _equal(ids: Tensor) -> Tensor:
    return ids[:, None] == ids


def _softmax_loss(logits: Tensor, is_right: Tensor, counts: Tensor) -> Tensor:
    """The mean surprise at each right cell, among the cells of its row that count."""
    is_right = is_right & counts
    surprises = -logits.masked_fill(~counts, _NEVER).log_softmax(1) * is_right
    return (surprises.sum(1) / is_right.sum(1).clamp(1)).sum() / is_right.any(1).sum().clamp(1)
