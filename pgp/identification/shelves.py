"""A gallery on disk: a folder of photos for each drug. Every write is one rename, so a kill loses nothing."""

import hashlib
import json
import logging
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pgp.datasets.records import LabelledPhoto, name_key
from pgp.errors import UserError
from pgp.files import folder_name, new_run_folder, read_json, read_text, write_bytes, write_text
from pgp.inference.results import UNKNOWN
from pgp.models.card import GalleryCard
from pgp.photos import Photo, is_photo, write_photo

log = logging.getLogger(__name__)

_CARD, _NAME, _REMOVED = ".gallery.json", "name.txt", ".removed"
_MACOS_TWINS = "__MACOSX"  # a folder that its zip files leave
_LONGEST_NAME = 300
_MEASUREMENT = re.compile(r"sizes-[0-9a-f]+\.json")


@dataclass
class Drug:
    name: str
    folders: list[Path] = field(default_factory=list)  # several only if their names differ in case or spacing alone
    photos: list[Path] = field(default_factory=list)
    measurements: list[Path] = field(default_factory=list)  # a file of that name for each drug that lay beside it


def read_drugs(root: Path) -> dict[str, Drug]:
    """By the key of each name, in their order."""
    if not root.exists():
        return {}
    if not root.is_dir():
        raise UserError(f"{root} is a file. A gallery is a folder, such as my-pills.")
    if (card := root / _CARD).exists():
        try:
            GalleryCard.from_dict(read_json(card), card)
        except TypeError, KeyError:
            raise UserError(f"{card} is damaged. Delete it; the drugs are not in it.") from None
    drugs: dict[str, Drug] = {}
    for path in sorted(root.iterdir(), key=str):
        if path.name.startswith(".") or path.name == _MACOS_TWINS:
            continue
        if not path.is_dir():
            if is_photo(path):
                log.warning(f"{path} is left out: it is in no drug's folder.")
            continue
        files = sorted(path.iterdir(), key=str)
        if deeper := [file for file in files if not is_photo(file) and file.is_dir() and file.name[0] != "."]:
            log.warning(f"{deeper[0]} is left out: a drug's photos lie directly in its folder.")
        if photos := list(filter(is_photo, files)):
            name = _name_of(path) if path / _NAME in files else path.name
            drug = drugs.setdefault(name_key(name), Drug(name))
            drug.folders.append(path)
            drug.photos += photos
            drug.measurements += [file for file in files if _MEASUREMENT.fullmatch(file.name)]
    if UNKNOWN in drugs:
        raise UserError(
            f"Rename {drugs[UNKNOWN].folders[0]}: `{UNKNOWN}` is what a pill that matches no drug is called."
        )
    return dict(sorted(drugs.items()))


def checked_name(name: str) -> str:
    name = name.strip()
    if name_key(name) in ("", UNKNOWN) or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise UserError(f'{name!r} cannot be a drug\'s name. Give one line of text, such as "Metformin 500".')
    if len(name) > _LONGEST_NAME:
        raise UserError(f"That name has {len(name):,} characters, and the limit is {_LONGEST_NAME}.")
    return name


def new_shelf(root: Path, name: str) -> Path:
    """The folder for a drug that is not in the gallery. Two processes that ask at once get the same one."""
    if not (root / _CARD).exists():
        write_text(root / _CARD, json.dumps(GalleryCard().to_dict()))
    folder = root / _folder_for(name)
    if folder.name != name:
        write_text(folder / _NAME, name + "\n")
    return folder


def store_crop(folder: Path, crop: np.ndarray) -> Path:
    """It is named by its pixels, so it can replace nothing but itself."""
    path = folder / f"{hashlib.sha256(crop.tobytes()).hexdigest()[:12]}.png"
    write_photo(path, crop)
    return path


def store_measurement(drug: Drug, photo: Photo, boxes: np.ndarray) -> None:
    """Where its pills lay in a photo of several drugs. Kept with the drug, it follows a renaming or a removal."""
    name = f"sizes-{hashlib.sha256(photo.pixels.tobytes()).hexdigest()[:12]}.json"
    if len(boxes):
        write_text(drug.folders[0] / name, json.dumps(boxes.tolist()))
    else:  # an earlier naming of the same photo is being corrected
        (drug.folders[0] / name).unlink(missing_ok=True)


def read_measurements(drugs: list[Drug]) -> list[LabelledPhoto]:
    """The photos of several drugs, without their pixels."""
    rows: dict[str, list[np.ndarray]] = defaultdict(list)
    for index, drug in enumerate(drugs):
        for file in drug.measurements:
            try:
                boxes = np.array(read_json(file), float).reshape(-1, 4)
                rows[file.name].append(np.column_stack([np.asarray_chkfinite(boxes), np.full(len(boxes), index)]))
            except TypeError, ValueError:
                raise UserError(f"{file} is damaged. Delete it, and run `pgpnet enrol --together` again.") from None
    tables = {name: np.vstack(parts) for name, parts in rows.items()}
    return [LabelledPhoto(Path(name), table[:, :4], table[:, 4].astype(int)) for name, table in tables.items()]


def store_copy(folder: Path, picture: Path) -> None:
    write_bytes(folder / picture.name, picture.read_bytes())


def set_aside(root: Path, drug: Drug) -> Path:
    """Nothing is deleted: a folder that was filled by hand may hold the only copy of its photos."""
    place = new_run_folder(str(root.absolute() / _REMOVED), "drug", exist_ok=False)
    for folder in drug.folders:
        folder.rename(place / folder.name)
    return place


def _folder_for(name: str) -> str:
    safe = folder_name(name)
    return (
        name
        if safe == name and name != _MACOS_TWINS
        else f"{safe} {hashlib.sha256(name_key(name).encode()).hexdigest()[:6]}"
    )


def _name_of(folder: Path) -> str:
    """name.txt holds a name that no folder can have. Once the folder is renamed by hand, it no longer counts."""
    name = read_text(folder / _NAME).strip()
    return name if name_key(_folder_for(name)) == name_key(folder.name) else folder.name
