"""Everything that training draws on, as tensors."""

import hashlib
import multiprocessing
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from pgp import machine
from pgp.composing import stock as composing
from pgp.composing.inventions import coating, to_bytes
from pgp.composing.plan import Plan
from pgp.composing.setting import set_scene
from pgp.composing.sources import gather
from pgp.datasets.epillid import EPillID, PillImage
from pgp.embedding.batches import read_images
from pgp.files import atomic
from pgp.identification.crops import glance
from pgp.inference.locating import FINDER
from pgp.models.runner import load_runner
from pgp.parallel import in_parallel
from recipes.finder_sources import prepare_surfaces

from .faces import read_face
from .imprints import draw_family

PHOTO_SIDE = _SURFACE_SIDE = 224
_SURFACES, _FAMILIES, _COATINGS = 6000, 6000, 20_000


class Stock(NamedTuple):
    colours: Tensor  # these five are the fields of a Face, for each reference
    grooves: Tensor
    coats: Tensor
    distances: Tensor
    outlines: Tensor
    is_copy: Tensor  # for each type: whether an earlier one has the very same pictures
    photos: Tensor  # (N, side, side, 3): the references, and then the consumer images
    boxes: Tensor  # of their pills, as the gallery would find them
    classes: Tensor  # each photo's reference
    surfaces: Tensor  # (N, side, side, 3)
    imprints: Tensor  # (2, families, 4, side, side): for round pills and for long ones
    coatings: Tensor  # (N, 3)

    @property
    def is_photographed(self) -> Tensor:
        """For each type: whether it has consumer images."""
        return (self.classes // 2).bincount() > 2


def load_stock(data: EPillID, photos: list[PillImage], sets: Path, work: Path) -> Stock:
    """It is made once, and kept in `work`. That must come before CUDA starts, since it forks."""
    if not (path := work / "stock.pt").exists():
        with atomic(path) as temporary:
            torch.save(tuple(_prepare(data, data.references + photos, sets, work)), temporary)
    return Stock(*torch.load(path, mmap=True))


def pill_boxes(pixels: Tensor) -> Tensor:
    finder = load_runner(FINDER, "cpu")

    def box(picture: np.ndarray) -> np.ndarray:
        return np.array([0.0, 0, PHOTO_SIDE, PHOTO_SIDE]) if (found := glance(finder, picture)) is None else found

    return torch.from_numpy(np.stack(list(in_parallel(box, pixels.numpy())))).float()


def _prepare(data: EPillID, images: list[PillImage], sets: Path, work: Path) -> Stock:
    textures = gather([str(prepare_surfaces(sets, work))], [], any_pill=True).stock.textures
    surfaces = _on_every_core(partial(_surfaces, composing.Stock(textures=textures)), range(_SURFACES // 200))
    faces = _on_every_core(read_face, [image.path for image in data.references])
    imprints = [
        np.stack(_on_every_core(partial(draw_family, is_long=long), range(_FAMILIES))) for long in (False, True)
    ]
    fronts = [hashlib.sha256(image.path.read_bytes()).digest() for image in data.references[::2]]
    is_copy = np.ones(len(fronts), bool)
    is_copy[np.unique(fronts, return_index=True)[1]] = False
    pixels, rng = read_images(images, PHOTO_SIDE), np.random.default_rng(0)
    arrays = [
        *map(np.stack, zip(*faces, strict=True)),
        is_copy,
        pixels,
        pill_boxes(pixels),
        [image.side_class for image in images],
        np.concatenate(surfaces),
        np.stack(imprints),
        np.stack([coating(rng) for _ in range(_COATINGS)]),
    ]
    return Stock(*map(torch.as_tensor, arrays))


def _surfaces(stock: composing.Stock, seed: int) -> np.ndarray:
    rng, side = np.random.default_rng(seed), _SURFACE_SIDE
    plan, centre = Plan(pills=1, length=side / 5, touching=0, piled=0), np.full(2, side / 2)
    return np.stack([to_bytes(set_scene(stock, rng, side, side, plan, centre).pixels) for _ in range(200)])


def _on_every_core(work: Callable[[Any], Any], jobs: Iterable[Any]) -> list[Any]:
    cv2.setNumThreads(0)  # its thread pool does not survive a fork
    with multiprocessing.get_context("fork").Pool(machine.cores()) as pool:
        return pool.map(work, jobs)
