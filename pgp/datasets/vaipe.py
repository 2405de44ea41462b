"""VAIPE's two releases, read as downloaded. Labels are read without opening a photo."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pgp.errors import UserError, did_you_mean
from pgp.files import read_json
from pgp.photos import is_photo
from pgp.tables import read_table

from .config import DataConfig
from .holdout import held_out_paths
from .prescriptions import read_prescription_list, read_scanned_prescription
from .records import UNNAMED, LabelledPhoto, Prescription, Split, name_key

log = logging.getLogger(__name__)

OFF_PRESCRIPTION = 107  # any drug, even a known one, that is not on the photo's prescription
_TRUTH_COLUMNS = ("image_name", "class_id", "x_min", "y_min", "x_max", "y_max")


def read_split(config: DataConfig, name: str) -> Split:
    """`train`, `val` or `test`. Where the download has no validation labels, `val` is held out of `train`."""
    if not (config.root / "public_train").is_dir():
        if name == "test":
            raise UserError("The paper's release of VAIPE has no test split. Use --task val.")
        return _hold_out(_read_paper_release(config), config, name)

    def folder(split: str) -> Path:
        if split in config.splits and not (config.root / config.splits[split][0] / "pill").is_dir():
            raise UserError(f"{config.file}: `{split}` should name a folder of {config.root} that holds pill/.")
        return config.root / config.splits.get(split, [f"public_{split}"])[0]

    holding_out = name != "test" and not _is_labelled(folder("val"))
    source = folder("train" if holding_out else name)
    if not _is_labelled(source) and not (name == "test" and _json_files(source / "prescription/label")):
        raise UserError(f"{source} has no labels: neither pill/label/*.json nor groundtruth.csv.")
    split = _read_challenge_photos(source, config)
    if holding_out:
        split = _hold_out(split, config, name)
    split.prescriptions = _read_challenge_prescriptions(source, config, split if holding_out else None)
    return split


def _truth_table(folder: Path) -> Path | None:
    places = [folder, folder / "pill", *([folder.parent] if folder.name == "public_val" else [])]
    return next((path for place in places if (path := place / "groundtruth.csv").is_file()), None)


def _is_labelled(folder: Path) -> bool:
    return any((folder / "pill/label").glob("*.json")) or _truth_table(folder) is not None


def _stem(name: str) -> str:
    path = Path(name)
    return path.stem if is_photo(path) or path.suffix == ".json" else path.name


def _photo_finder(folder: Path) -> Callable[[str], Path]:
    """Labels name their photos with another suffix, or with none."""
    photos = {path.stem: path for path in sorted(folder.glob("*")) if is_photo(path)}
    return lambda name: photos.get(_stem(name), folder / f"{_stem(name)}.jpg")


def _json_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.json") if not path.name.startswith("."))


def _read_label_files(folder: Path, read: Callable[[Path, Any], LabelledPhoto]) -> Split:
    split = Split()
    for path in _json_files(folder):
        try:
            split.photos.append(read(path, read_json(path)))
        except UserError as error:
            split.left_out.append(str(error))
        except TypeError, KeyError, ValueError, AttributeError:
            split.left_out.append(f"{path} does not hold boxes with `x`, `y`, `w`, `h` and `label`.")
    return split


def _corners(boxes: Iterable[dict[str, Any]]) -> np.ndarray:
    left_top_size = np.array([[float(box[key]) for key in "xywh"] for box in boxes]).reshape(-1, 4)
    return np.hstack([left_top_size[:, :2], left_top_size[:, :2] + left_top_size[:, 2:]])


def _class_ids(labels: Iterable[Any], config: DataConfig, file: Path) -> np.ndarray:
    ids = np.array([int(label) for label in labels], int)
    if (unknown := ids[((ids < 0) | (ids >= len(config.names))) & (ids != OFF_PRESCRIPTION)]).size:
        raise UserError(f"{file}: class {unknown[0]} is not among the names of {config.file}.")
    return np.where(ids == OFF_PRESCRIPTION, UNNAMED, ids)


def _read_challenge_photos(folder: Path, config: DataConfig) -> Split:
    find_photo, prescription_of = _photo_finder(folder / "pill/image"), _prescription_map(folder)

    def labelled(name: str, boxes: np.ndarray, labels: Iterable[Any], file: Path) -> LabelledPhoto:
        classes = _class_ids(labels, config, file)
        return LabelledPhoto(find_photo(name), boxes, classes, prescription=prescription_of.get(_stem(name)))

    if not _is_labelled(folder):
        photos = sorted(filter(is_photo, (folder / "pill/image").glob("*")))
        return Split([labelled(path.name, _corners([]), [], path) for path in photos], has_labels=False)
    table = _truth_table(folder)
    if table is None or _json_files(folder / "pill/label"):
        return _read_label_files(
            folder / "pill/label",
            lambda path, boxes: labelled(path.name, _corners(boxes), (b["label"] for b in boxes), path),
        )
    truth = _read_truth_table(table)
    return Split([labelled(name, rows[:, 1:], rows[:, 0], table) for name, rows in sorted(truth.items())])


def _read_truth_table(path: Path) -> dict[str, np.ndarray]:
    """Each photo's rows of class and corners. The table's photo sizes are from before rotation, so they go unused."""
    truth = defaultdict(list)
    for place, cells in read_table(path, _TRUTH_COLUMNS):
        try:
            name, *numbers = (cells[column] for column in _TRUTH_COLUMNS)
            truth[name].append([_pixels(number) for number in numbers])
        except KeyError, ValueError:
            raise UserError(
                f"{place}: expected the columns {', '.join(_TRUTH_COLUMNS)}, with plain numbers and no thousands "
                "separators."
            ) from None
    return {name: np.array(rows) for name, rows in truth.items()}


def _pixels(cell: str) -> float:
    if re.fullmatch(r"[1-9][.,]\d{3}", cell):
        raise ValueError("2.345 may be two pixels or two thousand")
    return float(cell.replace(",", "."))


def _prescription_map(folder: Path) -> dict[str, str]:
    """From a photo's stem to its prescription's."""
    path = folder / "pill_pres_map.json"
    listing = read_json(path) if path.is_file() else {}
    try:
        pairs = listing.items() if isinstance(listing, dict) else [(entry["pres"], entry["pill"]) for entry in listing]
        return {_stem(photo): _stem(prescription) for prescription, photos in pairs for photo in photos}
    except TypeError, KeyError:
        raise UserError(f"{path} should map each prescription to its photos. Download it again.") from None


def _read_challenge_prescriptions(folder: Path, config: DataConfig, only_of: Split | None) -> list[Prescription]:
    wanted = {photo.prescription for photo in only_of.photos} if only_of else None
    prescriptions = []
    for path in _json_files(folder / "prescription/label"):
        if wanted is None or path.stem in wanted:
            try:
                prescriptions.append(read_scanned_prescription(path, len(config.names)))
            except UserError as error:
                log.warning(f"{error} It is passed over.")
    return prescriptions


def _read_paper_release(config: DataConfig) -> Split:
    find_photo = _photo_finder(config.root / "pills/images")
    ids = {name_key(name): index for index, name in enumerate(config.names)}

    def labelled(path: Path, contents: Any) -> LabelledPhoto:
        drugs = [name_key(box["label"]) for box in contents["boxes"]]
        if unknown := [drug for drug in drugs if drug not in ids]:
            raise UserError(f"{path}: {unknown[0]!r} is not a name in {config.file}.{did_you_mean(unknown[0], ids)}")
        classes = np.array([ids[drug] for drug in drugs], int)
        return LabelledPhoto(find_photo(contents["path"]), _corners(contents["boxes"]), classes)

    split = _read_label_files(config.root / "pills/labels", labelled)
    found = sorted(path for pattern in ("*pres*.json", "pres*/*pres*.json") for path in config.root.glob(pattern))
    if found and not config.prescriptions:
        split.prescriptions = read_prescription_list(found[0], config.names)
    return split


def _hold_out(split: Split, config: DataConfig, name: str) -> Split:
    """One side of a fixed division."""
    held = held_out_paths(split.photos, config.val_fraction, config.split_by == "prescription")
    if name == "val":
        log.info(f"No validation labels: {len(held):,} training photos are held out for it")
        return Split([photo for photo in split.photos if photo.path in held])
    return Split([photo for photo in split.photos if photo.path not in held], split.prescriptions, split.left_out)
