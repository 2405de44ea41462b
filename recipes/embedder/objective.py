"""What the shipped embedder learns: two vectors, strokes to align, and three things about the crop itself."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pgp.devices import autocast
from pgp.embedding.network import Architecture, EmbeddingNetwork
from pgp.embedding.objective import EmbeddingObjective
from pgp.identification.imprints import CHANNELS

from .alignment import agreements, face_and_strokes, on_rings
from .batches import Batch
from .views import VIEWS, Views

_WIDTHS = (320, 64, 1, 1, 1)
_MARK_SCALE, _LOOK_SCALE, _STROKE_SCALE = 20, 16, 16
_HINT = 0.3  # how much of the marks' opinion the strokes are given, so that they learn what the marks leave open
_USUAL_BLUR = 0.01
_NEVER = -1e4


def architecture(backbone: str) -> Architecture:
    return Architecture(backbone, channels=1024, hidden=0, width=sum(_WIDTHS), maps=2 + CHANNELS)


class Heads(NamedTuple):
    """As in a Description, but `absent` and `hidden` are logits."""

    mark: Tensor
    look: Tensor
    absent: Tensor
    blur: Tensor
    hidden: Tensor

    @classmethod
    def of(cls, outputs: Tensor) -> Heads:
        mark, look, absent, blur, hidden = outputs.split(_WIDTHS, 1)
        unit = functional.normalize
        return cls(unit(mark), unit(look), absent[:, 0] - 3, _USUAL_BLUR * blur[:, 0].exp(), hidden[:, 0] - 3)


class MarkAndLook(EmbeddingObjective):
    """A mark is compared with the other view of the same side, and a look with the views of the opposite side."""

    is_photographed: Tensor

    def __init__(self, model: EmbeddingNetwork, dtype: torch.dtype | None, is_photographed: Tensor) -> None:
        super().__init__(model, dtype)
        self.register_buffer("is_photographed", is_photographed.repeat_interleave(2))

    def see(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The network's outputs, its maps, and their strokes on rings."""
        with autocast(images.device, self.dtype):
            outputs, maps = self.model.with_maps(images.contiguous(memory_format=torch.channels_last))
        return outputs.float(), maps.float(), on_rings(*face_and_strokes(maps.float()))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        views, count = batch.views, len(batch.views.images)
        outputs, maps, rings = self.see(torch.cat([views.images, batch.pairs]))
        heads, pairs = (Heads.of(part) for part in (outputs[:count], outputs[count:]))
        places = torch.arange(count, device=maps.device)
        counts = self._comparable(views.mark, views.is_consumers) & ~views.is_absent[:, None] & ~views.is_absent
        same_mark, same_face = _equal(views.mark), _equal(batch.faces)
        # Two sides of one drug may well be alike, so neither is held against the other.
        rivals = counts & (same_mark | ~_equal(places // VIEWS))
        pair_rivals = self._comparable(batch.faces, batch.is_consumers) & (same_face | ~_equal(batch.faces // 2))
        marks, pair_marks = (_MARK_SCALE * part.mark @ part.mark.T for part in (heads, pairs))
        looks = _LOOK_SCALE * heads.look @ heads.look.T
        of_real, of_invented, pair_strokes = (
            _STROKE_SCALE * agreements(part, part) for part in rings.tensor_split([count // 2, count])
        )
        strokes, is_aligned = torch.block_diag(of_real, of_invented), _equal(places < count // 2)
        return {
            "mark": _softmax_loss(marks, same_mark, rivals),
            "pair": 1.5 * _softmax_loss(pair_marks, same_face, pair_rivals),
            "strokes": _softmax_loss(strokes + _HINT * marks.detach(), same_mark, rivals & is_aligned),
            "pair_strokes": 2 * _softmax_loss(pair_strokes + _HINT * pair_marks.detach(), same_face, pair_rivals),
            "look": _softmax_loss(looks, _equal(views.look), counts & ~_equal(places // 2)),
            **_drawing_losses(heads, maps[:count, :2], views),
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
    face, imprint = is_drawn * surprise(maps, views.maps, reduction="none").mean((2, 3)).T
    return {
        "flaws": 0.4 * (flaws * is_drawn).mean() + surprise(heads.absent, views.is_absent.float()),
        "face": 8 * face.mean(),
        "imprint": 15 * imprint[len(maps) // 2 :].mean(),  # only those of invented pills are known
    }


def _equal(ids: Tensor) -> Tensor:
    return ids[:, None] == ids


def _softmax_loss(logits: Tensor, is_right: Tensor, counts: Tensor) -> Tensor:
    """The mean surprise at each right pair, among the pairs of its row that count."""
    is_right = is_right & counts
    surprises = -logits.masked_fill(~counts, _NEVER).log_softmax(1) * is_right
    return (surprises.sum(1) / is_right.sum(1).clamp(1)).sum() / is_right.any(1).sum().clamp(1)
