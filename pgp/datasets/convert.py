"""`pgpnet convert`."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import yaml

from pgp.errors import UserError
from pgp.files import new_run_folder, read_json, write_bytes, write_text
from pgp.inference.outputs import FileNames, yolo_text
from pgp.photos import photo_size

from .holdout import held_out_paths
from .options import ConvertOptions
from .records import LabelledPhoto, name_key

log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    file: str
    size: tuple[int, ...]  # as the labelling tool saw the photo
    boxes: list[list[float]]
    names: list[str]


def run(options: ConvertOptions) -> Path:
    labels, root = Path(options.labels).expanduser(), Path(options.photos).expanduser()
    if Path(options.project, options.name).expanduser().resolve().is_relative_to(root.resolve()):
        raise UserError(f"The copy would lie inside {root}. Give --project a folder outside it.")
    entries = list(_read_voc(labels) if labels.is_dir() else _read_coco(labels))
    names = dict(sorted({name_key(name): name.strip() for entry in entries for name in entry.names}.items()))
    ids, photos, sizes = {key: index for index, key in enumerate(names)}, [], {}
    for file, size, boxes, drugs in entries:
        path = _photo_in(root, file)
        try:
            if (upright := photo_size(path)) != size and all(size):
                raise UserError(f"{path} is {upright} when upright, and was labelled as {size}. Label it upright.")
        except UserError as error:
            log.warning(f"{error} It is left out.")
            continue
        sizes[path], classes = upright, np.array([ids[name_key(drug)] for drug in drugs], int)
        photos.append(LabelledPhoto(path, np.array(boxes).reshape(-1, 4), classes))
    held = held_out_paths(photos, options.val_fraction)
    if not names or len(held) == len(sizes):
        raise UserError(f"{labels} labels too few photos of {root}. It takes two or more, with a pill between them.")

    folder, stems = new_run_folder(options.project, options.name, options.exist_ok), FileNames()
    if (folder / "images").exists():
        raise UserError(f"{folder} already holds a data set, which must not mix with a new one. Use another --name.")
    for photo in photos:
        name = f"{'val' if photo.path in held else 'train'}/{stems.claim(photo.path.stem)}"
        write_bytes(folder / f"images/{name}{photo.path.suffix}", photo.path.read_bytes())
        write_text(folder / f"labels/{name}.txt", yolo_text(photo.boxes, photo.classes, None, *sizes[photo.path]))
    settings = {"train": "images/train", "val": "images/val", "names": dict(enumerate(names.values()))}
    write_text(folder / "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False))
    log.info(f"{len(photos):,} photos of {len(names):,} drugs. Train on them with: pgpnet train --data {folder}")
    return folder


def _photo_in(root: Path, file: str) -> Path:
    """Labels often give a path of the machine that they were made on."""
    parts = [part for part in re.split(r"[\\/:]", file) if part != ".."]
    places = [root.joinpath(*parts[start:]) for start in range(len(parts))]
    return next(filter(Path.is_file, places), root.joinpath(*parts[-1:]))


def _read_coco(path: Path) -> list[_Entry]:
    try:
        contents, pills = read_json(path), defaultdict(list)
        names = {category["id"]: str(category["name"]) for category in contents["categories"]}
        for pill in contents["annotations"]:
            left, top, width, height = map(float, pill["bbox"])
            pills[pill["image_id"]].append(([left, top, left + width, top + height], names[pill["category_id"]]))
        return [
            _Entry(
                image["file_name"].strip(),
                (int(image.get("width", 0)), int(image.get("height", 0))),
                [box for box, _ in pills[image["id"]]],
                [name for _, name in pills[image["id"]]],
            )
            for image in contents["images"]
        ]
    except TypeError, KeyError, ValueError, AttributeError:
        raise UserError(f"{path} is not COCO's format, with images, categories and annotations' bbox.") from None


def _read_voc(folder: Path) -> Iterator[_Entry]:
    for path in sorted(folder.glob("[!.]*.[xX][mM][lL]")):
        try:
            tree = ElementTree.parse(path)
            pills, corners = tree.findall("object"), ("xmin", "ymin", "xmax", "ymax")
            yield _Entry(
                tree.findtext("filename", "").strip(),
                tuple(int(tree.findtext(f"size/{side}", "0")) for side in ("width", "height")),
                [[float(pill.findtext(f"bndbox/{corner}", "")) for corner in corners] for pill in pills],
                [pill.findtext("name", "") for pill in pills],
            )
        except ElementTree.ParseError, ValueError:
            log.warning(f"{path} is not Pascal VOC's format, with a bndbox for each object. It is left out.")
