"""The Python API of galleries."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from pgp.datasets.records import name_key
from pgp.errors import UserError, did_you_mean
from pgp.inference.sources import Picture, Source, one_picture, stills
from pgp.parallel import in_parallel
from pgp.photos import Photo

from . import enrolment, shelves
from .catalogue import Catalogue
from .embedder import EMBEDDER
from .enrolment import Enrolment, Offered
from .evidence import probabilities, softmax
from .lineup import Lineup, line_up
from .observer import Observer, Sighting
from .ranking import Ranking

log = logging.getLogger(__name__)

_UNKNOWN = 0.5  # the prior of a pill that is not in the gallery: a wrong name does more harm than none
_DETECT_TURNS, _IDENTIFY_TURNS = 2, 1


class Gallery:
    """A folder that holds a folder of photos for each drug. It is read when it is first needed.

    >>> gallery = Gallery("my-pills")
    >>> gallery.enrol("Metformin 500", ["front.jpg", "back.jpg"])
    >>> best = gallery.identify("found-front.jpg", "found-back.jpg")[0]
    >>> best.name, best.confidence
    ('Metformin 500', 0.98)
    """

    def __init__(self, folder: str | os.PathLike[str], *, embedder: str | os.PathLike[str] = EMBEDDER) -> None:
        if not os.fspath(folder).strip():
            raise UserError("The gallery's name is empty. Give a folder, such as my-pills.")
        self.folder = Path(folder).expanduser()
        self.observer = Observer(Path(embedder).expanduser())
        self._catalogue: Catalogue | None = None

    @property
    def catalogue(self) -> Catalogue:
        return self._catalogue or self.reload()

    @property
    def names(self) -> list[str]:
        return self.catalogue.names

    def reload(self) -> Catalogue:
        """Take in what has been changed by hand, or by another program."""
        self._catalogue = catalogue = Catalogue.of(list(shelves.read_drugs(self.folder).values()), self.observer)
        return catalogue

    def enrol(self, name: str, photos: Source | Iterable[Source], force: bool = False) -> Enrolment:
        """Store the central pill of each photo that can be trusted. The outcome says what was wrong with any."""
        name, offered = shelves.checked_name(name), []
        drug = shelves.read_drugs(self.folder).get(name_key(name))
        outcome = Enrolment(drug.name if drug else name)
        for picture in stills(photos):
            try:
                offered.append(enrolment.examine(self.observer, picture, force))
            except UserError as error:
                outcome.failed.append(str(error))
        if offered and not force:
            offered = self._that_agree(offered, drug, outcome)
        if offered:
            shelf = drug.folders[0] if drug else shelves.new_shelf(self.folder, name)
            outcome.stored = list(dict.fromkeys(shelves.store_crop(shelf, photo.crop) for photo in offered))
            outcome.warnings = [flaw for photo in offered for flaw in enrolment.flaws(photo)]
            self.reload()
            if outcome.name in self.names and (twins := self.look_alikes(outcome.name)):
                outcome.warnings.append(
                    f"{outcome.name} looks too much like {' and '.join(twins[:3])} to tell them apart. "
                    "If their imprints differ, add sharp photos of those."
                )
        return outcome

    def line_up(self, photo: Source, names: Sequence[str] | None = None) -> Lineup:
        """The pills of a photo of several drugs, from left to right, under these names or else the likeliest."""
        return line_up(self.observer, self.require_drugs(), one_picture(photo), names)

    def learn_sizes(self, lineup: Lineup) -> list[str]:
        """Once a person has seen that its names are right. Returns the drugs that were measured."""
        if len(measured := sorted(set(filter(None, lineup.names)))) < 2:
            raise UserError(f"{lineup.picture.source} shows fewer than two enrolled drugs. Lay several side by side.")
        for drug in self.reload().drugs:
            shelves.store_measurement(drug, lineup.photo, lineup.boxes[[name == drug.name for name in lineup.names]])
        self.reload()
        return measured

    def remove(self, name: str) -> Path:
        """Returns the hidden folder that the drug's photos were moved to."""
        drugs = shelves.read_drugs(self.folder)
        if name_key(name) not in drugs:
            raise UserError(f"{self.folder} has no drug {name}.{did_you_mean(name, (d.name for d in drugs.values()))}")
        self._catalogue = None
        return shelves.set_aside(self.folder, drugs[name_key(name)])

    def photo_of(self, name: str, number: int) -> Sighting | None:
        catalogue = self.catalogue
        photos = catalogue.photos[catalogue.photos_of(catalogue.names.index(name))] if name in catalogue.names else []
        return self._pill_in(photos[number]) if number in range(len(photos)) else None

    def look_alikes(self, name: str) -> list[str]:
        """The other drugs that one of this drug's photos could pass for, the likest first."""
        catalogue = self.catalogue
        own = catalogue.names.index(name)
        evidence = catalogue.by_drug(catalogue.by_photo(catalogue.described.only(catalogue.photos_of(own)))).max(0)
        return [catalogue.names[d] for d in np.argsort(-evidence) if d != own and evidence[d] > enrolment.TOO_ALIKE]

    def identify(self, front: Source, back: Source | None = None) -> Ranking:
        """Each is a path, an RGB array or a Pillow image. Which side is which does not matter."""
        catalogue, observer = self.require_drugs(), self.observer
        given = [front] if back is None else [front, back]
        if len(photos := stills(given)) != len(given):
            raise UserError("Give one photo of the pill, or one of each side. To name many: pgpnet detect --gallery")
        sides = list(in_parallel(partial(observer.central_pill, trust_crops=True), photos))
        described = observer.embedder([side.crop(observer.embedder.card.imgsz) for side in sides], _IDENTIFY_TURNS)
        for index in np.flatnonzero(~described.shows_pill):
            log.warning(f"{photos[index].source} seems to show no pill. Photograph one from close by.")
        by_photo, finer = catalogue.by_side(described.only(described.shows_pill | ~described.shows_pill.any()))
        evidence, scores = (catalogue.calibration.of_sides(catalogue.by_drug(each)) for each in (by_photo, finer))
        [overall] = probabilities(evidence[None], _UNKNOWN)
        confidences = overall[:-1].sum() * softmax(scores)

        def likest(drug: int) -> list[Sighting]:
            own = catalogue.photos_of(drug)
            order = dict.fromkeys([*by_photo[:, own].argmax(1), *np.argsort(-by_photo[:, own].max(0))])
            return [self._pill_in(catalogue.photos[own][index]) for index in list(order)[:2]]

        order = np.argsort(-scores, kind="stable")
        return Ranking(float(overall[-1]), confidences, catalogue.names, order, sides, likest)

    def name_pills(self, picture: Picture, photo: Photo, boxes: np.ndarray) -> tuple[list[str | None], np.ndarray]:
        """The drugs' names and then None, and for each box the probability of each."""
        catalogue = self.require_drugs()
        names = [*catalogue.names, None]
        if not len(boxes):
            return names, np.empty((0, len(names)))
        described = self.observer.describe(picture, photo, boxes, _DETECT_TURNS)
        return names, probabilities(catalogue.by_drug(catalogue.by_photo(described)), _UNKNOWN)

    def require_drugs(self) -> Catalogue:
        if not (catalogue := self.catalogue).names:
            fault = "holds no drugs" if self.folder.exists() else "does not exist"
            raise UserError(f'{self.folder} {fault}. Add one: pgpnet enrol "{self.folder}" NAME front.jpg back.jpg')
        return catalogue

    def refuse_results(self, *place: str) -> None:
        """A run's folder in the gallery would be read as a drug."""
        if (folder := Path(*place).expanduser()).resolve().is_relative_to(self.folder.resolve()):
            raise UserError(f"{folder} is inside the gallery. Give --project a folder outside it.")

    def _pill_in(self, path: Path) -> Sighting:
        return self.observer.central_pill(Picture(str(path), path), trust_crops=True)

    def _that_agree(self, offered: list[Offered], drug: shelves.Drug | None, outcome: Enrolment) -> list[Offered]:
        known = Catalogue.of([drug], self.observer) if drug else None
        agrees = enrolment.agreeing(self.observer, offered, known.described if known and known.photos else None)
        outcome.failed += [
            f"{photo.source} does not look like the other photos of {outcome.name}. If it is that drug, add --force."
            for photo, is_alike in zip(offered, agrees, strict=True)
            if not is_alike
        ]
        return [photo for photo, is_alike in zip(offered, agrees, strict=True) if is_alike]
