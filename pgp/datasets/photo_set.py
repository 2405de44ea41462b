"""A split's usable photos at network size: checked once with the real decoder, and cached where there is room."""

import hashlib
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pgp import machine
from pgp.errors import UserError
from pgp.files import atomic, cache_folder, write_text
from pgp.photos import photo_size, read_photo
from yolov5.augment import Scene
from yolov5.boxes import clip, sizes
from yolov5.letterbox import fitted_size, resize

from .records import LabelledPhoto, Split

log = logging.getLogger(__name__)

_LEAST_SHARE_INSIDE = 0.75  # of a box; less is a wrong label, and more is an overshoot to clip
_SHOWN_PROBLEMS = 5


@dataclass(frozen=True)
class Example:
    photo: LabelledPhoto  # with its boxes clipped to the frame
    width: int
    height: int
    cached: np.ndarray | Path | None
    fingerprint: int  # of its pixels


class PhotoSet:
    """`cache` is `auto` or `ram` (as many photos as fit in half of the free memory), `disk` or `none`."""

    def __init__(self, split: Split, name: str, size: int, cache: str) -> None:
        self.name, self.size, self.cache = name, size, cache
        self.examples: list[Example] = []
        self.left_out = list(split.left_out)
        room = machine.free_memory() // 2
        in_memory = room // (3 * size * size) if cache in ("auto", "ram") else 0
        clipped = 0
        pool = ThreadPoolExecutor(machine.cores())
        try:
            checked = pool.map(self._check, split.photos, (i < in_memory for i in range(len(split.photos))))
            bar = tqdm(checked, f"Reading {name} photos", len(split.photos), leave=False, disable=None)
            for photo, example in zip(split.photos, bar, strict=True):
                if isinstance(example, Example):
                    self.examples.append(example)
                    clipped += int((np.abs(example.photo.boxes - photo.boxes) > 0.5).any(1).sum())
                else:
                    self.left_out.append(example)
        finally:
            pool.shutdown(cancel_futures=True)
        self._report(clipped, split.has_labels)

    def __len__(self) -> int:
        return len(self.examples)

    def only(self, is_wanted: Callable[[LabelledPhoto], bool]) -> PhotoSet:
        part = copy(self)
        part.examples = [example for example in self.examples if is_wanted(example.photo)]
        return part

    def pixels(self, index: int) -> np.ndarray:
        """The photo with its long side at the network's size."""
        example = self.examples[index]
        if isinstance(example.cached, Path):
            return np.load(example.cached)
        return self._decode(example.photo.path)[0] if example.cached is None else example.cached

    def scene(self, index: int) -> Scene:
        example, pixels = self.examples[index], self.pixels(index)
        photo, scale = example.photo, np.array([pixels.shape[1] / example.width, pixels.shape[0] / example.height])
        outlines = [(label, outline * scale) for label, outline in photo.outlines]
        return Scene(pixels, photo.boxes * np.tile(scale, 2), photo.classes, np.zeros_like(photo.classes), outlines)

    def box_sizes(self) -> np.ndarray:
        """The width and height of every box at network size."""
        return np.concatenate([sizes(e.photo.boxes) * self.size / max(e.width, e.height) for e in self.examples])

    def shared_with(self, other: PhotoSet) -> int:
        """How many of the other's photos are here too, under any name."""
        own = {example.fingerprint for example in self.examples}
        return sum(example.fingerprint in own for example in other.examples)

    def list_left_out(self, folder: Path) -> None:
        if self.left_out:
            write_text(folder / f"left_out_{self.name}.txt", "".join(f"{reason}\n" for reason in self.left_out))

    def _decode(self, path: Path) -> tuple[np.ndarray, int, int]:
        photo = read_photo(path, self.size)
        pixels = resize(photo.pixels, *fitted_size(photo.width, photo.height, (self.size, self.size)))
        return pixels, photo.width, photo.height

    def _check(self, photo: LabelledPhoto, keep: bool) -> Example | str:
        """The example, or why the photo is left out."""
        cached: np.ndarray | Path | None
        try:
            if self.cache == "disk":
                width, height = photo_size(photo.path)
                cached = self._cache_on_disk(photo.path)
                pixels = np.load(cached)
            else:
                pixels, width, height = self._decode(photo.path)
                cached = pixels if keep else None
        except UserError as error:
            return str(error)
        boxes = clip(photo.boxes, width, height)
        sound = (sizes(boxes) > 0).all(1) & (sizes(boxes).prod(1) >= _LEAST_SHARE_INSIDE * sizes(photo.boxes).prod(1))
        if not sound.all():
            return (
                f"{photo.path}: box {sound.argmin() + 1} is empty or lies well outside the upright photo, which is "
                f"{width}x{height}. Correct its label."
            )
        return Example(replace(photo, boxes=boxes), width, height, cached, hash(pixels[::4, ::4].tobytes()))

    def _cache_on_disk(self, path: Path) -> Path:
        status = path.stat()
        key = repr((path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns, self.size))
        file = cache_folder() / "photos" / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"
        if not file.exists():
            with atomic(file) as temporary:
                np.save(temporary, self._decode(path)[0])
        return file

    def _report(self, clipped: int, has_labels: bool) -> None:
        problems = "".join(f"\n  {reason}" for reason in self.left_out[:_SHOWN_PROBLEMS])
        pills = sum(len(example.photo.boxes) for example in self.examples)
        if not (pills if has_labels else self.examples):
            raise UserError(f"The {self.name} split has no usable photo with a labelled pill.{problems}")
        notes = [f"{len(self):,} photos", f"{pills:,} pills" if has_labels else "no labels"]
        if has_labels and (empty := sum(not len(example.photo.boxes) for example in self.examples)):
            notes.append(f"{empty:,} photos without a pill")
        if clipped:
            notes.append(f"{clipped:,} boxes clipped to the frame")
        if self.cache in ("auto", "ram") and (uncached := sum(example.cached is None for example in self.examples)):
            notes.append(f"{uncached:,} photos that do not fit in memory (--cache disk would be faster)")
        log.info(f"{self.name}: {', '.join(notes)}")
        if self.left_out:
            log.warning(
                f"{len(self.left_out):,} {self.name} photos are left out; left_out_{self.name}.txt in the run's "
                f"folder lists them.{problems}"
            )
