"""A gallery in memory, as it stood when it was read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pgp.priors.sizes import KnownSizes

from .cache import describe_photos
from .description import Description
from .evidence import Calibration, aligned, sharpened
from .observer import Observer
from .shelves import Drug, read_measurements

SHORTLIST = 30  # photos


@dataclass(frozen=True)
class Catalogue:
    drugs: list[Drug]
    photos: list[Path]  # drug by drug
    starts: np.ndarray  # the place of each drug's first photo
    described: Description  # of each photo
    calibration: Calibration

    @classmethod
    def of(cls, drugs: list[Drug], observer: Observer) -> Catalogue:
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

    def by_photo(self, pills: Description) -> np.ndarray:
        """The evidence, (pills, photos)."""
        evidence = self.calibration.of_vectors(pills, self.described)
        agreements = self._agreements(pills, evidence, self.by_drug(evidence))
        return evidence + self.calibration.of_imprints(agreements, pills, self.described)

    def by_side(self, sides: Description) -> tuple[np.ndarray, np.ndarray]:
        """For the sides of one pill: the evidence, and the scores that rank look-alikes. (sides, photos) each."""
        evidence, marks = self.calibration.of_vectors(sides, self.described), sides.mark @ self.described.mark.T
        promise = sharpened(evidence, marks, sides)
        # A blank side cannot tell which drugs are worth a closer look.
        agreements = self._agreements(sides, promise, self.by_drug(promise).mean(0, keepdims=True))
        evidence += self.calibration.of_imprints(agreements, sides, self.described)
        return evidence, sharpened(evidence, marks + agreements, sides)

    def by_drug(self, by_photo: np.ndarray) -> np.ndarray:
        """The evidence of each drug's best photo, (pills, drugs)."""
        return np.maximum.reduceat(by_photo, self.starts, axis=1)

    def _agreements(self, pills: Description, by_photo: np.ndarray, by_drug: np.ndarray) -> np.ndarray:
        """Imprints are aligned only with the photos of the likeliest drugs."""
        promise = by_drug.repeat(np.diff(self.starts, append=len(self.photos)), 1) + by_photo / 100
        agreements = np.zeros_like(by_photo)
        for row, imprint, scores in zip(agreements, pills.imprint, promise, strict=True):
            best = np.argpartition(-scores, min(SHORTLIST, len(row)) - 1)[:SHORTLIST]
            row[best] = aligned(imprint, self.described.imprint[best])
        return agreements
