"""What the page can ask for, over the same `Detector` and `Gallery` as the command line. Any thread may call."""

import threading
from functools import cached_property
from pathlib import Path

from pgp import machine
from pgp.checking.dose import read_dose
from pgp.errors import UserError
from pgp.identification.enrolment import Enrolment
from pgp.identification.gallery import Gallery
from pgp.inference.detector import Detector
from pgp.inference.results import Result
from pgp.models.card import DoseCard
from pgp.photos import Upload, encoded, read_photo

from .doses import SavedDoses

_FOLDER = "my-pills"
_PICTURE_SIDE, _PREVIEW_SIDE = 320, 1500


class Desk:
    def __init__(self, gallery: str | None, weights: str | None) -> None:
        self._weights = weights
        self.gallery = None if weights and gallery is None else Gallery(_FOLDER if gallery is None else gallery)
        self.doses = SavedDoses((self.gallery.folder if self.gallery else Path(_FOLDER)) / ".doses")
        self._finder = Detector()
        self._changing = threading.Lock()
        self._decoding = threading.Semaphore(machine.cores())  # more photos at once would only take more memory
        # A mistake in either flag should end the command, and not meet the first user.
        if self.drugs():
            self._namer.checker.opinion()
        elif weights:
            Detector(weights)

    @cached_property
    def _namer(self) -> Detector:
        return Detector(self._weights, gallery=self.gallery)

    def drugs(self) -> list[str]:
        """It takes in what `pgpnet enrol` has changed meanwhile."""
        with self._changing:
            return self.gallery.reload().names if self.gallery else self._namer.names

    def count(self, photo: Upload) -> Result:
        with self._decoding:
            return self._finder(photo)

    def check(self, photo: Upload, dose: str, boxes: list[tuple[float, float, float, float]] | None) -> Result:
        with self._decoding:
            return self._namer.check(photo, self.doses.get(dose).counts, boxes)

    def preview(self, photo: Upload) -> bytes:
        with self._decoding:
            return encoded(read_photo(photo, _PREVIEW_SIDE).pixels)

    def enrol(self, name: str, photos: list[Upload], force: bool) -> Enrolment:
        with self._changing, self._decoding:
            return self._own_gallery().enrol(name, photos, force)

    def remove(self, name: str) -> None:
        with self._changing:
            self._own_gallery().remove(name)
            self._own_gallery().reload()

    def picture(self, name: str, number: int) -> bytes | None:
        sighting = self.gallery.photo_of(name, number) if self.gallery else None
        return encoded(sighting.crop(_PICTURE_SIDE, fill=0.75)) if sighting else None

    def save_dose(self, name: str, counts: dict[str, float]) -> DoseCard:
        owner = "the gallery" if self.gallery else "the model"
        dose = read_dose(counts, self.drugs(), owner)
        self.doses.save(saved := DoseCard(name, {drug: float(count or 0) for drug, count in dose.items()}))
        return saved

    def _own_gallery(self) -> Gallery:
        if not self.gallery:
            raise UserError("The drugs are those that the model was trained on. To add your own, serve with --gallery.")
        return self.gallery
