"""Enrol two crops of each drug of a labelled set, and name other pills: with their own drug enrolled, and without."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pgp import Detector, Gallery
from pgp.datasets.config import DataConfig, load_data_config
from pgp.datasets.holdout import original_name
from pgp.datasets.records import LabelledPhoto
from pgp.datasets.splits import read_split
from pgp.evaluation.naming import Naming, judge_naming
from pgp.identification.embedder import EMBEDDER
from pgp.inference.results import UNKNOWN
from pgp.photos import read_photo
from yolov5.boxes import grown, sizes

from .finding import predict


def first_crops(photos: list[LabelledPhoto]) -> dict[int, dict[str, np.ndarray]]:
    """Each drug's first two pills from different source photos, cropped to 1.5 times their boxes."""
    crops: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    for photo in sorted(photos, key=lambda photo: photo.path.name):
        boxes = grown(photo.boxes, sizes(photo.boxes) / 4).round().clip(0).astype(int)
        for (left, top, right, bottom), drug in zip(boxes, photo.classes.tolist(), strict=True):
            if len(crops[drug]) < 2 and original_name(photo.path) not in crops[drug]:
                crops[drug][original_name(photo.path)] = read_photo(photo.path).pixels[top:bottom, left:right]
    return crops


def enrol_set(gallery: Gallery, data: DataConfig, split: str) -> list[LabelledPhoto]:
    """Returns the split's photos that nothing was enrolled from."""
    names, crops = data.names, first_crops(read_split(data, "train").photos)
    for drug, pictures in crops.items():
        for reason in gallery.enrol(names[drug], pictures.values(), force=True).failed:
            print(f"  {names[drug]}: {reason}")
    enrolled = {source for pictures in crops.values() for source in pictures}
    return [
        photo for photo in read_split(data, split).photos if split == "val" or original_name(photo.path) not in enrolled
    ]


@contextmanager
def without(gallery: Gallery, name: str) -> Iterator[None]:
    [shelf] = gallery.remove(name).iterdir()
    yield
    shelf.rename(gallery.folder / shelf.name)
    gallery.reload()


def report(name: str, split: str, gallery: Gallery) -> None:
    data = load_data_config(name)
    names, photos = [*data.names, UNKNOWN], enrol_set(gallery, data, split)
    detector = Detector(gallery=gallery)

    def judged(chosen: list[LabelledPhoto]) -> Naming:
        return judge_naming(predict(detector, chosen, names), len(names), conf_thres=0)

    naming, unknown = judged(photos), len(data.names)
    pills, unnamed = naming.confusion[:, :-1].sum(), naming.confusion[unknown, :-1].sum()
    print(
        f"{Path(name).name}: of {pills} pills, {naming.right} ({naming.right / pills:.1%}) are found and named right, "
        f"{naming.found - naming.right - unnamed} named wrong, {unnamed} unknown and {pills - naming.found} not found; "
        f"ECE {naming.calibration_error:.3f}"
    )
    print(
        "  Confused: " + ", ".join(f"{names[true]} as {names[said]} ({n})" for true, said, n in naming.most_confused(8))
    )

    said = np.zeros(len(names) + 1, int)
    for drug in range(unknown):
        if names[drug] in gallery.names and (showing := [photo for photo in photos if drug in photo.classes]):
            with without(gallery, names[drug]):
                said += judged(showing).confusion[:, drug]
    found = said[:-1].sum()
    print(f"  Without their own drug, {said[unknown]} of the {found} found ({said[unknown] / found:.1%}) are unknown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", nargs="+", required=True, help="YOLO-format sets that the embedder was not trained on"
    )
    parser.add_argument("--split", default="val", help="train names the training photos that nothing was enrolled from")
    parser.add_argument("--embedder", default=EMBEDDER, help="by default the shipped one")
    args = parser.parse_args()
    for name in args.data:
        with tempfile.TemporaryDirectory() as folder:
            report(name, args.split, Gallery(folder, embedder=args.embedder))


if __name__ == "__main__":
    main()
