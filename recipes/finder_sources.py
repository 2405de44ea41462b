"""Prepare the public sets that the finder is made from, each as a data set that `pgpnet compose` reads."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np

from pgp.composing.cutouts import largest_outline, trace_outline
from pgp.datasets.config import load_data_config
from pgp.datasets.epillid import HOLDOUT, read_epillid
from pgp.datasets.holdout import original_name
from pgp.datasets.yolo import label_path
from pgp.files import read_text, write_text
from pgp.parallel import in_parallel
from pgp.photos import read_photo

# Photos of `surfaces` that show pills with no label.
_UNLABELLED = ("pic139_jpg.", "pic158_jpg.", "pic34_jpg.")
_BLACK = 12


def prepare(data: Path, work: Path) -> list[Path]:
    """The data YAMLs. Validation splits are left out, and so is ePillID's holdout, fold 4."""
    crops = data / "epillid/classification_data"
    held_out = {
        original_name(p) for split in ("valid", "test") for p in (data / "polygons" / split / "images").iterdir()
    }
    polygons = [p for p in sorted((data / "polygons/train/images").iterdir()) if original_name(p) not in held_out]
    # Most of these show the same few pills on grey paper. The crowded ones are the only real heaps there are.
    polygons = [p for i, p in enumerate(polygons) if i % 5 == 0 or len(read_text(label_path(p)).splitlines()) > 4]
    return [
        _outlined(work / "references", sorted((crops / "segmented_nih_pills_224").iterdir()), _on_black),
        _outlined(work / "consumer", _consumer_images(data, range(HOLDOUT))[::2], _in_padded_crop),
        prepare_surfaces(data, work),
        _listed(work / "polygons", data / "polygons", polygons),
        _listed(work / "rig30", data / "rig30", sorted((data / "rig30/images/train").iterdir())[::18]),
        _listed(work / "palms", data / "palms", sorted((data / "palms/images/train").iterdir())[::3]),  # 3 warps each
        data / "pouches/data.yaml",
    ]


def prepare_surfaces(data: Path, work: Path) -> Path:
    photos = [p for p in sorted((data / "surfaces/images/train").iterdir()) if not p.name.startswith(_UNLABELLED)]
    return _listed(work / "surfaces", data / "surfaces", photos)


def prepare_held_out(data: Path, work: Path) -> Path:
    """Pills of ePillID's holdout, for composing scenes to score on."""
    return _outlined(work / "held-out", _consumer_images(data, [HOLDOUT])[::2], _in_padded_crop)


def _consumer_images(data: Path, folds: Iterable[int]) -> list[Path]:
    consumers = read_epillid(data / "epillid").folds
    return [image.path for fold in folds for image in consumers[fold]]


def _on_black(pixels: np.ndarray) -> np.ndarray | None:
    lit = (pixels.max(2) > _BLACK).astype(np.uint8)
    return largest_outline(cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)), least_symmetry=0)


def _in_padded_crop(pixels: np.ndarray) -> np.ndarray | None:
    """The crop has a narrow margin, and black bars beyond it."""
    x, y, width, height = cv2.boundingRect((pixels.max(2) > _BLACK).astype(np.uint8))
    margin = np.array([width, height]) * 0.05
    box = np.concatenate([margin, (width - 4, height - 4) - margin])
    outline = trace_outline(pixels[y + 2 : y + height - 2, x + 2 : x + width - 2], box)
    return None if outline is None else outline + (x + 2, y + 2)


def _outlined(folder: Path, photos: list[Path], trace: Callable[[np.ndarray], np.ndarray | None]) -> Path:
    def label(photo: Path) -> None:
        pixels = read_photo(photo).pixels
        if (outline := trace(pixels)) is not None and np.ptp(outline, axis=0).max() > 0.72 * len(pixels):
            points = " ".join(f"{value:.4f}" for value in (outline / pixels.shape[1::-1]).flat)
            write_text(folder / "labels" / f"{photo.stem}.txt", f"0 {points}\n")
            shutil.copyfile(photo, folder / "images" / photo.name)

    if not (folder / "data.yaml").exists():
        (folder / "images").mkdir(parents=True, exist_ok=True)
        list(in_parallel(label, photos))
        write_text(folder / "data.yaml", "train: images\nnames: [pill]\n")
    return folder / "data.yaml"


def _listed(folder: Path, original: Path, photos: Iterable[Path]) -> Path:
    write_text(folder / "train.txt", "".join(f"{photo.resolve()}\n" for photo in photos))
    write_text(folder / "data.yaml", f"train: train.txt\nnames: {load_data_config(str(original)).names}\n")
    return folder / "data.yaml"
