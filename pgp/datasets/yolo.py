"""YOLO-format sets: a text file of boxes or polygons for each photo."""

import logging
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pgp.errors import UserError
from pgp.files import read_text
from pgp.photos import is_photo, photo_size

from .config import DataConfig
from .records import LabelledPhoto, Split

log = logging.getLogger(__name__)

_ROW = "A row is `class cx cy w h`, or a class and a polygon's points, in fractions of the photo."
_MOST_OVERSHOOT = 0.05


class Row(NamedTuple):
    line: int
    class_id: int
    points: np.ndarray  # (k, 2) fractions of the photo: a box's two corners, or a polygon


def read_split(config: DataConfig, name: str) -> Split:
    if name not in config.splits:
        raise UserError(f"{config.file} has no `{name}` split. Add a line such as `{name}: images/{name}`.")
    paths = sorted({path for entry in config.splits[name] for path in _photos_in(config, name, entry)})
    split, unlabelled = Split(), []
    for path in paths:
        labels = next((file for file in (label_path(path), path.with_suffix(".txt")) if file.is_file()), None)
        if labels is None:
            unlabelled.append(path)
        try:
            size = np.array(photo_size(path))
            rows = parse_labels(read_text(labels), labels) if labels else []
        except UserError as error:
            split.left_out.append(str(error))
            continue
        if unknown := next((row for row in rows if row.class_id >= len(config.names)), None):
            # This points at the wrong names, which would spoil every photo and not just this one.
            raise UserError(
                f"{labels}, line {unknown.line}: class {unknown.class_id}, but {config.file} names only "
                f"0 to {len(config.names) - 1}. Add the missing names, or correct the label."
            )
        boxes = np.array([[row.points.min(0), row.points.max(0)] for row in rows]).reshape(-1, 2, 2) * size
        outlines = [(row.class_id, row.points * size) for row in rows if len(row.points) > 2]
        classes = np.array([row.class_id for row in rows], int)
        split.photos.append(LabelledPhoto(path, boxes.reshape(-1, 4), classes, outlines))
    if not split.left_out and not any(len(photo.boxes) for photo in split.photos):
        raise UserError(
            f"The `{name}` split has no labels. For {paths[0]}, they were looked for in {label_path(paths[0])}."
        )
    if unlabelled:
        log.warning(
            f"{len(unlabelled):,} {name} photos have no label file, and count as photos without pills. "
            f"For {unlabelled[0]}, it would be {label_path(unlabelled[0])}."
        )
    return split


def label_path(photo: Path) -> Path:
    """The last `images` folder becomes `labels`; where there is none, the label lies beside the photo."""
    parts = list(photo.with_suffix(".txt").parts)
    if places := [index for index, part in enumerate(parts[:-1]) if part.lower() == "images"]:
        parts[places[-1]] = {"Images": "Labels", "IMAGES": "LABELS"}.get(parts[places[-1]], "labels")
    return Path(*parts)


def parse_labels(text: str, file: Path) -> list[Row]:
    """Each row is a box or a polygon by its own length. Headings, comments and exact repeats are passed over."""
    rows: dict[tuple[float, ...], Row] = {}
    heading = None
    for line, content in enumerate(text.splitlines(), 1):
        cells = _cells(content.partition("#")[0])
        numbers = [number for number in map(_number, cells) if number is not None]
        if not cells:
            continue
        if not rows and _number(cells[0]) is None and len(numbers) < 4:
            heading = line
            continue
        try:
            if len(numbers) < len(cells):
                raise ValueError(f"{next(cell for cell in cells if _number(cell) is None)!r} is not a number")
            rows.setdefault(tuple(numbers), _row(line, numbers))
        except ValueError as error:
            raise UserError(f"{file}, line {line}: {error}. {_ROW}") from None
    if heading and not rows:
        raise UserError(f"{file}, line {heading}: this is text, and no labels follow it. {_ROW}")
    return list(rows.values())


def _cells(line: str) -> list[str]:
    """Commas separate the cells, unless spaces or semicolons already do: then they are decimal marks."""
    cells = re.findall(r"[^\s;|\"]+", line)
    if len(cells) < 5 or any(cell.endswith(",") or cell.startswith(",") for cell in cells):
        return re.findall(r"[^\s;|\",]+", line)
    return [cell.replace(",", ".") for cell in cells]


def _number(cell: str) -> float | None:
    try:
        return number if math.isfinite(number := float(cell)) else None
    except ValueError:
        return None


def _row(line: int, numbers: list[float]) -> Row:
    class_id, *values = numbers
    if len(values) < 4 or len(values) % 2:
        raise ValueError(
            f"it has {len(numbers)} columns" + (" (is the last a confidence?)" if len(values) == 5 else "")
        )
    if class_id < 0 or not class_id.is_integer():
        raise ValueError(f"the class is {class_id:g}, not a whole number from 0")
    if wild := [value for value in values if not -_MOST_OVERSHOOT <= value <= 1 + _MOST_OVERSHOOT]:
        raise ValueError(f"{wild[0]:g} is outside 0 to 1")
    points = np.array(values).reshape(-1, 2)
    if len(points) == 2:
        centre, size = points
        points = np.array([centre - size / 2, centre + size / 2])
        if size.min() <= 0:
            raise ValueError("the box has no area")
    return Row(line, int(class_id), points)


def _photos_in(config: DataConfig, name: str, entry: str) -> list[Path]:
    # Roboflow's exports write ../train/images for a folder that lies beside their YAML.
    places = [Path(os.path.normpath(config.root / Path(e).expanduser())) for e in (entry, entry.removeprefix("../"))]
    if config.root == config.file.parent.resolve():
        places.reverse()  # or another export, unpacked one folder up, would be taken for this one
    place = next((place for place in places if place.exists()), None)
    if place is None:
        raise UserError(f"{config.file}: `{name}` is {places[0]}, which does not exist. Correct `{name}` or `path`.")
    if place.is_dir():
        photos = list(_walk(place))
    else:
        lines = [line.strip().strip('"').replace("\\", "/") for line in read_text(place).splitlines()]
        photos = [_listed_photo(line, place, config.root) for line in lines if is_photo(Path(line))]
    if not photos:
        raise UserError(f"{config.file}: `{name}` is {place}, which holds no photos.")
    return photos


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]  # such as a notebook's checkpoints
        yield from filter(is_photo, (Path(parent, name) for name in files))


def _listed_photo(line: str, listing: Path, root: Path) -> Path:
    places = [base / line for base in (listing.parent, root, Path.cwd())]
    return next((place for place in places if place.is_file()), places[0])
