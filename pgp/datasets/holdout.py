"""Keep photos out of training. Near-identical ones stay together, and the choice is the same at every run."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from .records import UNNAMED, LabelledPhoto, Split

LEAST_PILLS = 300  # fewer would not show how often a model errs
_MOST_SHARE = 0.08  # of all the pills
_MOST_SHARE_OF_DRUG = 0.25  # so that a rare drug keeps the photos that it has


def original_name(photo: Path) -> str:
    """The same for all of Roboflow's copies of one photo."""
    return photo.stem.partition(".rf.")[0]


def related_photos(photos: Iterable[LabelledPhoto], by_prescription: bool = True) -> list[list[LabelledPhoto]]:
    """The photos of one prescription, or Roboflow's copies of one photo, in an order that is random but fixed."""
    groups = defaultdict(list)
    for photo in photos:
        groups[(by_prescription and photo.prescription) or original_name(photo.path)].append(photo)
    return [groups[name] for name in sorted(groups, key=lambda name: (zlib.crc32(name.encode()), name))]


def held_out_paths(photos: list[LabelledPhoto], share: float, by_prescription: bool = True) -> set[Path]:
    held: set[Path] = set()
    for group in related_photos(photos, by_prescription):
        if len(held) < share * len(photos):
            held.update(photo.path for photo in group)
    return held


def hold_out_for_calibration(train: Split, most_pills: int) -> tuple[Split, Split | None]:
    """What is left to train and build graphs on, and the held-out photos: None if the set cannot spare enough."""
    totals = _pills(train.photos)
    wanted = min(most_pills, _MOST_SHARE * totals.total())
    held: list[LabelledPhoto] = []
    taken: Counter[int] = Counter()
    for group in related_photos(train.photos):
        pills = _pills(group)
        spared = all(taken[drug] + count <= _MOST_SHARE_OF_DRUG * totals[drug] for drug, count in pills.items())
        if spared and UNNAMED not in pills and taken.total() < wanted:
            held += group
            taken += pills
    if taken.total() < LEAST_PILLS:
        return train, None
    paths = {photo.path for photo in held}
    names = {photo.prescription for photo in held} - {None}
    photos = [photo for photo in train.photos if photo.path not in paths]
    prescriptions = [prescription for prescription in train.prescriptions if prescription.name not in names]
    return Split(photos, prescriptions, train.left_out), Split(held)


def _pills(photos: Iterable[LabelledPhoto]) -> Counter[int]:
    return Counter(drug for photo in photos for drug in photo.classes.tolist())
