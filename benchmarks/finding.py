"""How well the finder counts at its default settings: on labelled photos, on their pill-free parts, and on trays."""

import argparse
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pgp import Detector
from pgp.composing.plan import Plan
from pgp.composing.scene import compose_scene
from pgp.composing.sources import gather
from pgp.datasets.config import load_data_config
from pgp.datasets.photo_set import Example
from pgp.datasets.records import LabelledPhoto
from pgp.datasets.splits import read_split
from pgp.evaluation.predictions import Prediction
from pgp.evaluation.scores import score
from pgp.photos import read_photo, write_photo

_TWELVE_MEGAPIXELS = 4032, 3024


def predict(detector: Detector, photos: list[LabelledPhoto], names: list[str]) -> list[Prediction]:
    """What the user would be told, with classes numbered as in `names`."""
    predictions = []
    for photo, result in zip(photos, detector.stream([photo.path for photo in photos]), strict=True):
        rows, classes = result.xyxy, np.array([names.index(pill.label) for pill in result.pills], int)
        example = Example(photo, 0, 0, None, 0)
        predictions.append(Prediction(example, rows[:, :4], classes, rows[:, 4], classes >= 0, classes))
    return predictions


def report(title: str, detector: Detector, photos: list[LabelledPhoto]) -> None:
    """AP50 is over the pills that are reported, so one below the threshold is a miss."""
    predictions = predict(detector, [replace(photo, classes=0 * photo.classes) for photo in photos], ["pill"])
    found, true = np.array([(len(p.boxes), len(p.example.photo.boxes)) for p in predictions]).T
    errors, ap50 = np.abs(found - true) / true.clip(1), score(predictions, 1).overall.ap50
    print(
        f"{title:24}{true.sum():6} pills, exact on {(found == true).sum()} of {len(photos)} photos, "
        f"count off by {errors.mean():.1%} (worst {errors.max():.1%}), AP50 {100 * ap50:.1f}",
        flush=True,
    )


def largest_clear_strip(photo: LabelledPhoto) -> np.ndarray:
    """What lies above, below, left or right of all the pills."""
    pixels = read_photo(photo.path).pixels
    (left, top), (right, bottom) = (
        photo.boxes[:, :2].min(0).clip(0).astype(int),
        np.ceil(photo.boxes[:, 2:].max(0)).astype(int),
    )
    return max(pixels[:top], pixels[bottom:], pixels[:, :left], pixels[:, right:], key=np.size)


def composed(cutouts: list[str], plans: Iterable[Plan], folder: Path) -> list[LabelledPhoto]:
    stock, photos = gather(cutouts, [], any_pill=True).stock, []
    for number, plan in enumerate(plans):
        scene = compose_scene(stock, np.random.default_rng([2027, number]), *_TWELVE_MEGAPIXELS, plan)
        write_photo(path := folder / f"{number}.jpg", scene.pixels)
        photos.append(LabelledPhoto(path, scene.boxes, scene.classes))
    return photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", help="by default the shipped finder")
    parser.add_argument("--data", nargs="*", default=[], help="data sets, whose val split is scored folder by folder")
    parser.add_argument("--cutouts", nargs="*", help="sets that the finder never saw, to compose 12 MP scenes from")
    parser.add_argument("--scenes", type=int, default=20, help="of each kind")
    args = parser.parse_args()
    detector = Detector(args.weights)
    for name in args.data:
        photos = read_split(load_data_config(name), "val").photos
        for folder in sorted({photo.path.parent for photo in photos}):
            report(f"{Path(name).name}/{folder.name}", detector, [p for p in photos if p.path.parent == folder])
        strips = (strip for photo in photos if len(photo.boxes) and (strip := largest_clear_strip(photo)).size)
        alarms = [bool(detector(strip).pills) for strip in strips]
        print(f"{'':24}a pill in {sum(alarms)} of {len(alarms)} pill-free strips", flush=True)
    if args.cutouts:
        rng = np.random.default_rng(0)
        trays = [Plan(int(rng.integers(100, 201)), rng.uniform(70, 150), 1, 0) for _ in range(args.scenes)]
        far = [Plan(int(rng.integers(1, 13)), rng.uniform(35, 80), 0.5, 0) for _ in range(args.scenes)]
        with tempfile.TemporaryDirectory() as scratch:
            photos = composed(args.cutouts, trays + far, Path(scratch))
            report("Trays of touching pills", detector, photos[: args.scenes])
            report("Small pills", detector, photos[args.scenes :])


if __name__ == "__main__":
    main()
