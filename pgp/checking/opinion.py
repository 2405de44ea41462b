"""Which drug a pill's own crop shows. Nothing else may confirm one: the graphs make a wrong pill look expected."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from pgp.identification.catalogue import Catalogue
from pgp.identification.description import Description
from pgp.identification.embedder import EMBEDDER, Embedder
from pgp.models.card import OpinionCard
from pgp.models.onnx_runner import open_model
from pgp.priors.sizes import KnownSizes

SURE = 0.9  # the confidence that confirms a pill
MOST_BLUR = 0.013
_SURE_LOG_ODDS = math.log(SURE / (1 - SURE))
_BAR = 3.0  # the evidence at which a gallery confirms a pill that has no rival

Crops = Callable[[int], Iterator[np.ndarray]]  # of the pills, with this side


class Opinion(Protocol):
    """A gallery's, or a trained detector's."""

    @property
    def names(self) -> list[str]: ...
    @property
    def embedder(self) -> Embedder: ...
    @property
    def sizes(self) -> KnownSizes: ...
    @property
    def most_blur(self) -> float: ...

    def log_odds(self, pills: Description, crops: Crops) -> np.ndarray:
        """Of each drug against a stranger that looks much like it, (pills, drugs)."""


@dataclass(frozen=True)
class GalleryOpinion:
    catalogue: Catalogue
    embedder: Embedder
    most_blur: float = MOST_BLUR

    @property
    def names(self) -> list[str]:
        return self.catalogue.names

    @property
    def sizes(self) -> KnownSizes:
        return self.catalogue.sizes

    def log_odds(self, pills: Description, crops: Crops) -> np.ndarray:
        """A drug whose own photo passes for the one that a pill matches best cannot be ruled out."""
        catalogue = self.catalogue
        by_photo = catalogue.by_photo(pills)
        matched, which = np.unique(by_photo.argmax(1), return_inverse=True)
        twins = np.minimum(catalogue.by_photo(catalogue.described.only(matched))[which], by_photo.max(1, keepdims=True))
        return catalogue.by_drug(np.maximum(by_photo, twins)) - _BAR + _SURE_LOG_ODDS


class TrainedOpinion:
    """The network of `pgp.training.opinion`. The shipped embedder still judges whether a crop can be read."""

    def __init__(self, weights: Path, stored: bytes, names: list[str]) -> None:
        self._session, card = open_model(weights, "cpu", OpinionCard, stored)
        self.names, self.embedder, self.most_blur, self._card = names, Embedder(EMBEDDER), card.most_blur, card
        self.sizes = KnownSizes(np.array(card.log_size), np.array(card.size_component), card.size_spread)

    def log_odds(self, pills: Description, crops: Crops) -> np.ndarray:
        logits = [self._session.run(None, {"crops": crop[None]})[0] for crop in crops(self._card.imgsz)]
        return np.vstack(logits) - self._card.bar + _SURE_LOG_ODDS
