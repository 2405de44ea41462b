"""What scenes are made from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .chance import pick
from .cutouts import Cutout


class Backdrop(NamedTuple):
    """A real photo to lay pills on. Those that it already shows stay, and stay labelled."""

    pixels: np.ndarray
    outlines: list[np.ndarray]
    classes: list[int]


@dataclass(frozen=True)
class Stock:
    """With `any_pill`, there is one class, and pills are recoloured and invented. The empty stock only invents."""

    any_pill: bool = True
    cutouts: dict[int, list[Cutout]] = field(default_factory=dict)  # by class or, with `any_pill`, by source
    backdrops: dict[int, list[Backdrop]] = field(default_factory=dict)  # by source
    textures: dict[int, list[np.ndarray]] = field(default_factory=dict)  # the backdrops with their pills painted out


def from_any_group[Item](rng: Generator, groups: dict[int, list[Item]]) -> Item:
    """A group counts by the square root of its size, so that a large one does not crowd out the small ones."""
    return one_of(rng, groups[pick(rng, {key: math.sqrt(len(items)) for key, items in groups.items()})])


def one_of[Item](rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]
