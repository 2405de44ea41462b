"""The labelled pills of a split, each in a crop of its own."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from pgp.datasets.records import UNNAMED, LabelledPhoto
from pgp.embedding.augment import axes, log_uniform, normal, sample, turned, uniform
from pgp.embedding.batches import as_floats
from pgp.identification.crops import FILL, squares
from pgp.inference.sources import Picture
from pgp.parallel import in_parallel

ROOMY_FILL = 0.8  # leaves room to turn and shift


def some_pills(photos: Sequence[LabelledPhoto], most_of_drug: int, most: int) -> list[LabelledPhoto]:
    """Photos at random, each with those of its pills that are still wanted."""
    chosen, taken = [], Counter[int]()
    for index in np.random.default_rng(0).permutation(len(photos)).tolist():
        photo = photos[index]
        wanted = np.array([drug != UNNAMED and taken[drug] < most_of_drug for drug in photo.classes], bool)
        if wanted.any() and taken.total() < most:
            chosen.append(replace(photo, boxes=photo.boxes[wanted], classes=photo.classes[wanted]))
            taken.update(photo.classes[wanted].tolist())
    return chosen


def read_crops(photos: Sequence[LabelledPhoto], side: int, fill: float = FILL) -> tuple[Tensor, Tensor]:
    """RGB bytes (n, side, side, 3), and their drugs."""

    def crops_of(photo: LabelledPhoto) -> np.ndarray:
        picture = Picture(str(photo.path), photo.path)
        return np.stack(list(squares(picture, picture.read(4 * side), photo.boxes, side, fill)))

    crops, drugs = np.concatenate(list(in_parallel(crops_of, photos))), np.concatenate([p.classes for p in photos])
    return torch.from_numpy(crops), torch.from_numpy(drugs)


@dataclass
class CropBatches:
    crops: Tensor  # roomy ones
    drugs: Tensor
    size: int
    count: int
    device: torch.device

    def __len__(self) -> int:
        return self.count

    def epoch(self, epoch: int) -> Iterator[tuple[Tensor, Tensor]]:
        odds = self.drugs.bincount()[self.drugs] ** -0.5  # a rare drug must be learned too
        for _ in range(self.count):
            chosen = odds.multinomial(self.size, replacement=True)
            yield _varied(as_floats(self.crops[chosen], self.device)), self.drugs[chosen].to(self.device)


def _varied(images: Tensor) -> Tensor:
    """Only mildly: the labelled photos show how much a drug really varies."""
    x, y = axes(images.shape[-1], images.device)
    x, y = x * normal(images, 0.04).exp() + normal(images, 0.03), y + normal(images, 0.03)
    x, y = turned(x, y, uniform(images, 0, math.tau))
    reach = ROOMY_FILL / FILL * log_uniform(images, 0.9, 1.1)
    lit = sample(images, reach * x, reach * y) * (normal(images, 0.12) + normal(images, 0.04, 3)).exp()
    return (lit + uniform(images, 0, 0.012) * torch.randn_like(lit[:, :1])).clamp(0, 1)
