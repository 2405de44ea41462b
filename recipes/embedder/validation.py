"""Rank ePillID's types about as a gallery would, before there is a calibration."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pgp.datasets.epillid import PillImage, both_sides
from pgp.embedding.batches import as_floats
from pgp.evaluation.retrieval import Retrieval

from .alignment import agreements
from .objective import Heads, MarkAndLook

_BATCH, _SHORTLIST = 96, 30


class Seen(NamedTuple):
    marks: Tensor
    rings: Tensor

    @classmethod
    @torch.no_grad()
    def by(cls, objective: MarkAndLook, crops: Tensor, shifts: slice = slice(None)) -> Seen:
        device = objective.is_photographed.device
        parts = (objective.see(as_floats(batch, device)) for batch in crops.split(_BATCH))
        marks, rings = zip(*((Heads.of(out).mark, rings[:, shifts].clone()) for out, _, rings in parts), strict=True)
        return cls(torch.cat(marks), torch.cat(rings))


def rank(photos: list[PillImage], queries: Seen, references: Seen, weight: float = 1) -> Retrieval:
    """With both sides. `weight` is that of the strokes, beside the marks."""
    pairs, rows = both_sides(photos), []
    for pair in map(list, pairs):
        scores = (queries.marks[pair] @ references.marks.T).view(2, -1, 2)
        best = scores.amax(2).mean(0).topk(min(_SHORTLIST, scores.shape[1])).indices
        rivals = references.rings.unflatten(0, (-1, 2))[best].flatten(0, 1)
        scores[:, best] += weight * agreements(queries.rings[pair], rivals).view(2, -1, 2)
        rows.append(scores.amax(2).mean(0))
    return Retrieval.of(torch.stack(rows).cpu().numpy(), np.array([photos[front].pill_type for front, _ in pairs]))
