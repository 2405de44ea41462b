"""Batches of look-alikes: rendered views, and pairs of real pictures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from pgp.embedding.augment import chance, degraded, recoloured

from .imprints import FAMILY
from .photos import restaged, two_views
from .stock import Stock
from .views import VIEWS, Views, draw_views

_NEIGHBOURS = 24
_PHOTOGRAPHED_ODDS = 5  # of drawing a type that has consumer images


class Batch(NamedTuple):
    views: Views
    pairs: Tensor  # images, two of each face
    faces: Tensor  # the reference of each
    is_consumers: Tensor


@dataclass
class LookAlikeBatches:
    """They draw on torch's generator, which the training loop seeds for each epoch and process."""

    stock: Stock
    marks: Callable[[], Tensor]  # of each reference, as the model now sees them
    side: int
    size: int  # rendered views in a batch, a multiple of 32; it has three quarters as many real pictures
    count: int
    uses: int  # of each rendered view. Rendering takes a CPU three times as long as learning does.

    def __len__(self) -> int:
        return self.count

    def epoch(self, epoch: int) -> Iterator[Batch]:
        marks, drawn = self.marks(), []
        for step in range(self.count):
            if step % self.uses == 0:
                faces = self._look_alikes(marks, self.size // 2 // VIEWS // FAMILY, FAMILY)
                views = draw_views(self.stock, faces // 2, self.side)
                drawn += [views._replace(images=views.images.half())] * (self.uses > 1)
            else:
                views = _varied(drawn[int(torch.randint(len(drawn), ()))])
            faces = self._look_alikes(marks, self.size // 16, 6)
            pairs, is_consumers = two_views(self.stock, faces, self.side)
            is_restaged = chance(
                pairs, torch.tensor([0.25, 1], device=pairs.device).repeat(len(faces)).view(-1, 1, 1, 1)
            )
            is_restaged = is_restaged.flatten() & ~is_consumers
            pairs[is_restaged] = restaged(pairs[is_restaged])
            pairs = recoloured(_as_other_drugs(pairs), 0.9)
            pairs = torch.where(chance(pairs, 0.5), degraded(pairs), pairs)  # a crop's black edge has no noise
            yield Batch(views, pairs, faces.repeat_interleave(2), is_consumers)

    def _look_alikes(self, marks: Tensor, families: int, members: int) -> Tensor:
        """Faces, in families that are each drawn from the neighbours of one."""
        odds = (
            torch.where(self.stock.is_photographed, _PHOTOGRAPHED_ODDS, ~self.stock.is_copy)
            .repeat_interleave(2)
            .float()
        )
        likeness = (marks[odds.multinomial(families)] @ marks.T).masked_fill(odds == 0, -2)
        nearest = likeness.topk(min(_NEIGHBOURS, len(marks))).indices
        return nearest.gather(1, odds[nearest].multinomial(members)).flatten()


def _as_other_drugs(pairs: Tensor) -> Tensor:
    """Sometimes all in a mirror, or in swapped colours: a long run would learn the few real photos by heart."""
    is_mirrored, is_swapped = (torch.rand(2) < 1 / 3).tolist()
    pairs = pairs.flip(3) if is_mirrored else pairs
    return pairs[:, torch.randperm(3)] if is_swapped else pairs


def _varied(views: Views) -> Views:
    """Each turned by some quarters, and in slightly other colours."""
    turns = torch.randint(4, (len(views.images),)).tolist()
    images, maps = (
        torch.stack([picture.rot90(turn, (1, 2)) for picture, turn in zip(pictures, turns, strict=True)])
        for pictures in (views.images, views.maps)
    )
    return views._replace(images=recoloured(images.float(), 0.2), maps=maps)
