"""Time the commands that work on a data set, on a small drawn one and on ten times as much."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from pgp.datasets.demo import HEIGHT, LOOKS, WIDTH, draw_scene
from pgp.photos import write_photo

from .side_by_side import measure, pgpnet

_PHOTOS = (1000, 100)  # both use the first one's model, since the second's finds few pills


def draw_set(folder: Path, photos: int) -> None:
    """Photos of four pills, labelled as COCO's are."""
    rng, images, annotations = np.random.default_rng(31), [], []
    for number in range(photos):
        pixels, boxes, drugs = draw_scene(rng.integers(len(LOOKS), size=4), rng)
        write_photo(folder / f"photos/{number}.jpg", pixels)
        images.append({"id": number, "file_name": f"{number}.jpg", "width": WIDTH, "height": HEIGHT})
        annotations += [
            {"image_id": number, "category_id": drug, "bbox": [left, top, right - left, bottom - top]}
            for (left, top, right, bottom), drug in zip(boxes.tolist(), drugs.tolist(), strict=True)
        ]
    categories = [{"id": drug, "name": f"drug {drug}"} for drug in range(len(LOOKS))]
    (folder / "coco.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )


def time_commands(scratch: Path, photos: int) -> dict[str, float]:
    draw_set(scratch, photos)
    data, best = "runs/convert/exp", f"../{_PHOTOS[0]}/runs/train/exp/weights/best.pt"
    commands = [
        "demo",
        "convert --labels coco.json --photos photos",
        f"graphs --data {data}",
        f"compose --source {data} --scenes {photos} --img 320",
        f"train --data {data} --cfg pgp-yolov5n.yaml --weights= --img 192 --batch 8 --epochs 5",
        f"val --data {data} --weights {best} --task train",
        f"export --weights {best}",
        f"explain --weights {best} --source photos/*0.jpg",
    ]
    return {line.split()[0]: measure(pgpnet(*line.split()), scratch).seconds for line in commands}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for photos in _PHOTOS:
            seconds = time_commands(Path(scratch, str(photos)), photos)
            print(f"{photos} photos: " + ", ".join(f"{name} {value:.1f} s" for name, value in seconds.items()))


if __name__ == "__main__":
    main()
