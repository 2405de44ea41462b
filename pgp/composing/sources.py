"""Read the user's photos into a stock of cut-outs and backdrops."""

import logging
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pgp.datasets.config import is_vaipe, load_data_config
from pgp.datasets.records import UNNAMED, LabelledPhoto, name_key
from pgp.datasets.splits import read_split
from pgp.errors import UserError
from pgp.identification.shelves import read_drugs
from pgp.inference.detector import Detector
from pgp.inference.sources import list_items
from pgp.parallel import in_parallel
from pgp.photos import is_photo

from .parts import take_apart
from .stock import Stock

log = logging.getLogger(__name__)

# The least IoU of a traced outline with its box. People draw boxes much looser than the finder does.
_FOUND_OVERLAP, _LABELLED_OVERLAP = 0.7, 0.3


class Source(NamedTuple):
    photos: list[LabelledPhoto]
    names: list[str]
    least_overlap: float = _FOUND_OVERLAP


class Gathered(NamedTuple):
    stock: Stock
    names: list[str]
    photos: list[Path]


def gather(sources: list[str], surfaces: list[str], any_pill: bool) -> Gathered:
    """A drug that several sources name alike is one class."""
    read = [_read_source(Path(name).expanduser()) for name in sources] + [_read_surfaces(surfaces)]
    spellings: dict[str, str] = {}
    for source in read:
        for name in source.names:
            spellings.setdefault(name_key(name), name)
    ids = {key: 0 if any_pill else index for index, key in enumerate(spellings)}

    stock = Stock(any_pill, defaultdict(list), defaultdict(list), defaultdict(list))
    for number, source in enumerate(read):
        class_ids = dict(enumerate(ids[name_key(name)] for name in source.names)) | {
            UNNAMED: 0 if any_pill else UNNAMED
        }
        for parts in in_parallel(partial(take_apart, least_overlap=source.least_overlap), source.photos):
            for own, cutout in parts.cutouts:
                if class_ids[own] != UNNAMED:
                    stock.cutouts[number if any_pill else class_ids[own]].append(cutout)
            if parts.texture is not None:
                stock.textures[number].append(parts.texture)
            if parts.backdrop and UNNAMED not in (classes := [class_ids[own] for own in parts.backdrop.classes]):
                stock.backdrops[number].append(parts.backdrop._replace(classes=classes))

    names = ["pill"] if any_pill else list(spellings.values())
    stocked = {0 if any_pill else group for group in stock.cutouts}
    if missing := [name for class_id, name in enumerate(names) if class_id not in stocked]:
        raise UserError(
            f"No pill could be cut out for {', '.join(missing)}. Add a sharp, close photo of one pill on a plain "
            "surface of another colour."
        )
    pills, photos = (sum(map(len, groups.values())) for groups in (stock.cutouts, stock.textures))
    log.info(f"Cut out {pills:,} pills, and kept {photos:,} photos to lay them on")
    return Gathered(stock, names, [photo.path for source in read for photo in source.photos])


def _read_source(path: Path) -> Source:
    if is_photo(path) or not (path.exists() or path.suffix):
        fault = "is one photo" if path.exists() else "does not exist"
        raise UserError(f"{path} {fault}. Give --source a folder that holds a folder of photos for each drug.")
    if path.is_dir() and not any(path.glob("*.y*ml")) and not is_vaipe(path):
        return _read_drug_folders(path)
    data = load_data_config(str(path))
    split = read_split(data, "train")
    for reason in split.left_out:
        log.warning(reason)
    return Source(split.photos, data.names, _LABELLED_OVERLAP)


def _read_drug_folders(root: Path) -> Source:
    """Every pill that the finder sees in a folder's photos is taken to be that folder's drug."""
    drugs = {" ".join(drug.name.split()): drug.photos for drug in read_drugs(root).values()}
    if not drugs:
        raise UserError(f"{root} holds no folders of photos. Give each drug one, such as {root / 'Aspirin'}.")
    finder, labelled = Detector(), []
    for class_id, photos in enumerate(drugs.values()):
        for result in finder.stream(photos):
            if result.pills:
                classes = np.full(len(result.pills), class_id)
                labelled.append(LabelledPhoto(Path(result.source), result.xyxy[:, :4], classes))
            else:
                log.warning(result.error or f"{result.source} is left out: no pill was found in it.")
    return Source(labelled, list(drugs))


def _read_surfaces(names: list[str]) -> Source:
    if missing := [name for name in names if not Path(name).expanduser().exists()]:
        raise UserError(f"{missing[0]} does not exist. Give --surfaces a folder of photos without pills.")
    paths = [item for item in list_items(names) if isinstance(item, Path)]
    return Source([LabelledPhoto(path, np.empty((0, 4)), np.empty(0, int)) for path in paths], [])
