"""A gallery in memory, as it stood when it was read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pgp.priors.sizes import KnownSizes

from .cache import describe_photos
from .description import Description
from .evidence import Calibration
from .observer import Observer
from .shelves import Drug, read_measurements

SHORTLIST = 20  # photos


@dataclass(frozen=True)
class Catalogue:
    drugs: list[Drug]
    photos: list[Path]  # drug by drug
    starts: np.ndarray  # the place of each drug's first photo
    described: Description  # of each photo
    calibration: Calibration

    @classmethod
    def of(cls, drugs: list[Drug], observer: Observer) -> "Catalogue":
        """A drug with no usable photo is left out."""
        owners = {photo: index for index, drug in enumerate(drugs) for photo in drug.photos}
        photos, described = describe_photos(observer, list(owners))
        kept, starts = np.unique(np.array([owners[photo] for photo in photos], int), return_index=True)
        return cls([drugs[index] for index in kept], photos, starts, described, observer.embedder.calibration)

    @cached_property
    def names(self) -> list[str]:
        return [drug.name for drug in self.drugs]

    @cached_property
    def sizes(self) -> KnownSizes:
        return KnownSizes.of(read_measurements(self.drugs), len(self.drugs))

    def photos_of(self, drug: int) -> slice:
        return slice(self.starts[drug], self.starts[drug + 1] if drug + 1 < len(self.starts) else len(self.photos))

    def by_photo(self, pills: Description, are_sides: bool = False) -> np.ndarray:
        """The evidence, (pills, photos). Imprints are aligned only with the photos of the likeliest drugs."""
        evidence = self.calibration.of_vectors(pills, self.described)
        drugs = self.by_drug(evidence)
        if are_sides:  # a blank side cannot tell which drugs are worth a closer look
            drugs = np.broadcast_to(drugs.mean(0), drugs.shape)
        promise = drugs.repeat(np.diff(self.starts, append=len(self.photos)), 1) + evidence / 100
        for index, row in enumerate(promise):
            best = np.argpartition(-row, min(SHORTLIST, len(row)) - 1)[:SHORTLIST]
            evidence[index, best] += self.calibration.of_imprints(pills.only([index]), self.described.only(best))[0]
        return evidence

    def by_drug(self, by_photo: np.ndarray) -> np.ndarray:
        """The evidence of each drug's best photo, (pills, drugs)."""
        return np.maximum.reduceat(by_photo, self.starts, axis=1)
