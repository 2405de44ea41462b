"""Batches for training and validation."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from pgp import machine
from yolov5.assign import Targets
from yolov5.augment import MOST_SOURCES, Scene, augmented
from yolov5.hyperparameters import Hyperparameters
from yolov5.letterbox import Letterbox

from .photo_set import Example, PhotoSet


class Batch(NamedTuple):
    images: Tensor  # (B, H, W, 3) RGB bytes
    targets: Targets


def collate(scenes: Sequence[Scene]) -> Batch:
    image = np.repeat(np.arange(len(scenes)), [len(scene.boxes) for scene in scenes])
    boxes = np.concatenate([scene.boxes for scene in scenes], dtype=np.float32)
    classes = np.concatenate([scene.classes for scene in scenes], dtype=np.int64)
    source = image * MOST_SOURCES + np.concatenate([scene.sources for scene in scenes])
    images = np.stack([scene.pixels for scene in scenes])
    return Batch(torch.from_numpy(images), Targets(*map(torch.from_numpy, (image, boxes, classes, source))))


@dataclass
class TrainingBatches(Dataset[Batch]):
    """One process's share of each epoch. A batch depends only on the seed, the epoch and its place in the epoch."""

    photos: PhotoSet
    hyp: Hyperparameters
    batch_size: int  # for this process
    seed: int
    rank: int = 0
    world_size: int = 1
    workers: int = 0
    on_gpu: bool = False

    def __len__(self) -> int:
        return math.ceil(len(self.photos) / (self.batch_size * self.world_size))

    def epoch(self, epoch: int) -> Iterator[Batch]:
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.photos))
        # Every process gets as many photos, and no batch is a stub: one photo alone would unsettle batch norm.
        order = np.resize(order, math.ceil(len(order) / self.world_size) * self.world_size)
        plan = [(epoch, batch.tolist()) for batch in np.array_split(order[self.rank :: self.world_size], len(self))]
        # Forked workers share the cached photos. Spawned ones would each copy them, and on a CPU either kind
        # would only take cores from the network, so there the batch is made by threads between steps.
        workers = min(self.workers, machine.cores(), len(self)) if self.on_gpu and sys.platform == "linux" else 0
        if workers:
            cv2.setNumThreads(0)  # its thread pool does not survive a fork
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=plan,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            pin_memory=self.on_gpu and torch.cuda.is_available(),
        )
        return iter(loader)

    def __getitem__(self, key: tuple[int, list[int]]) -> Batch:
        epoch, indices = key
        threads = 1 if torch.utils.data.get_worker_info() else min(max(self.workers, 1), machine.cores())
        with ThreadPoolExecutor(threads) as pool:
            return collate(list(pool.map(lambda index: self._scene(epoch, index), indices)))

    def _scene(self, epoch: int, index: int) -> Scene:
        rng = np.random.default_rng([self.seed, epoch, index + 1])

        def draw_another() -> Scene:
            return self.photos.scene(int(rng.integers(len(self.photos))))

        return augmented(self.photos.scene(index), draw_another, self.photos.size, self.hyp, rng)


class ValidationBatch(NamedTuple):
    batch: Batch
    examples: list[Example]
    letterboxes: list[Letterbox]


def validation_batches(photos: PhotoSet, batch_size: int, stride: int) -> Iterator[ValidationBatch]:
    """Only photos of one shape share a batch, so each meets the network exactly as it does in `detect`."""
    letterboxes = [Letterbox.fit(e.width, e.height, (photos.size, photos.size), stride) for e in photos.examples]
    by_shape = defaultdict(list)
    for index, letterbox in enumerate(letterboxes):
        by_shape[letterbox.shape].append(index)

    def scene(index: int) -> Scene:
        photo, letterbox = photos.examples[index].photo, letterboxes[index]
        pixels = letterbox.apply(photos.pixels(index))
        return Scene(pixels, letterbox.to_network(photo.boxes), photo.classes, np.zeros_like(photo.classes))

    with ThreadPoolExecutor(machine.cores()) as pool:
        for group in by_shape.values():
            for start in range(0, len(group), batch_size):
                chosen = group[start : start + batch_size]
                batch = collate(list(pool.map(scene, chosen)))
                yield ValidationBatch(batch, [photos.examples[i] for i in chosen], [letterboxes[i] for i in chosen])
