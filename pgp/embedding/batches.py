"""ePillID's images in memory, and batches of whole pill types."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from pgp.datasets.epillid import PillImage
from pgp.parallel import in_parallel
from pgp.photos import read_photo
from pgp.training.distributed import Team

from .augment import degraded, recoloured, warped

_REPEATS = 3  # in an epoch, of a type with consumer images: only those give pairs of one class


def read_images(images: Sequence[PillImage], side: int) -> Tensor:
    """RGB bytes, (N, side, side, 3)."""

    def read(image: PillImage) -> np.ndarray:
        return cv2.resize(read_photo(image.path).pixels, (side, side), interpolation=cv2.INTER_AREA)

    return torch.from_numpy(np.fromiter(in_parallel(read, images), np.dtype((np.uint8, (side, side, 3))), len(images)))


def as_floats(pixels: Tensor, device: torch.device) -> Tensor:
    return pixels.to(device, non_blocking=True).permute(0, 3, 1, 2) / 255


class TypeBatches:
    """One process's share of each epoch. The types are shuffled, and each one's images stay together."""

    def __init__(
        self, images: list[PillImage], pixels: Tensor, batch_size: int, seed: int, team: Team, device: torch.device
    ) -> None:
        self.pixels, self.seed, self.team, self.device = pixels, seed, team, device
        self.classes = torch.tensor([image.side_class for image in images])
        by_type = defaultdict(list)
        for index, image in enumerate(images):
            by_type[image.pill_type].append(index)
        self.types = [group for group in by_type.values() for _ in range(_REPEATS if len(group) > 2 else 1)]
        self.shape = (max(sum(map(len, self.types)) // batch_size, 1), team.size, batch_size // team.size)

    def __len__(self) -> int:
        return self.shape[0]

    def epoch(self, epoch: int) -> Iterator[tuple[Tensor, Tensor]]:
        shuffled = np.random.default_rng([self.seed, epoch]).permutation(len(self.types))
        order = np.resize(np.concatenate([self.types[index] for index in shuffled]), self.shape)
        for chosen in torch.from_numpy(order[:, self.team.rank]):
            images = as_floats(self.pixels[chosen], self.device)
            yield degraded(recoloured(warped(images, images.shape[-1]))), self.classes[chosen].to(self.device)
