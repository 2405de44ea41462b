"""Time each task through each interface, on a small photo, a 12 MP one, and ten times as much."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from pgp import Detector, Gallery
from pgp.composing.plan import Plan
from pgp.composing.scene import compose_scene
from pgp.composing.stock import Stock
from pgp.photos import write_photo

from .serving import served
from .side_by_side import measure, pgpnet

# The width and height of a photo, its pills and their length, and the drugs of the gallery.
_SIZES = {"small": (640, 480, 3, 110, 3), "usual": (4032, 3024, 6, 400, 10), "tenfold": (12648, 9486, 60, 600, 100)}


def median_ms(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    return statistics.median([once() for _ in range(4)][1:])


def draw(path: Path, seed: int, width: int, height: int, pills: int, length: int) -> Path:
    """Large ones are drawn at 3 MP and enlarged, which saves minutes."""
    shrink = max(width / 2016, 1)
    size, plan = (round(width / shrink), round(height / shrink)), Plan(pills, length / shrink, 0, 0)
    pixels = compose_scene(Stock(), np.random.default_rng([31, seed]), *size, plan).pixels
    write_photo(path, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC))
    return path


def time_tasks(scratch: Path, width: int, height: int, pills: int, length: int, drugs: int) -> dict[str, float]:
    dose, one = draw(scratch / "dose.jpg", 1, width, height, pills, length), scratch / "one.jpg"
    draw(one, 2, width, height, 1, width // 5)
    gallery = Gallery(scratch / "pills")
    for drug in range(drugs):
        gallery.enrol(str(drug), draw(scratch / "drug.jpg", 100 + drug, 320, 320, 1, 200), force=True)
    (scratch / "dose.csv").write_text(f"drug,count\n{gallery.names[0]},{pills}")
    counts, finder, namer = {gallery.names[0]: pills}, Detector(), Detector(gallery=gallery)
    detect = ("detect", "--source", dose, "--nosave")
    commands = {
        "count": detect,
        "name": (*detect, "--gallery", "pills"),
        "check": (*detect, "--gallery", "pills", "--prescription", "dose.csv"),
        "identify": ("identify", one, "--gallery", "pills"),
        "enrol": ("enrol", "pills", "new", one, "--force"),
    }
    with served("--gallery", gallery.folder) as (client, _):
        client.put("/api/doses", json={"name": "dose", "counts": counts}).raise_for_status()

        def post(route: str, field: str, photo: Path, **data: str) -> None:
            client.post(f"/api/{route}", files={field: photo.read_bytes()}, data=data).raise_for_status()

        calls: dict[str, Callable[[], object]] = {
            "count, Python": partial(finder, dose),
            "count, HTTP": partial(post, "count", "photo", dose),
            "name, Python": partial(namer, dose),
            "check, Python": partial(namer.check, dose, counts),
            "check, HTTP": partial(post, "check", "photo", dose, dose="dose"),
            "identify, Python": partial(gallery.identify, one),
            "enrol, Python": partial(gallery.enrol, "new", one, force=True),
            "enrol, HTTP": partial(post, "drugs", "photos", one, name="new", force="true"),
        }
        calls |= {f"{task}, command": partial(measure, pgpnet(*line), scratch) for task, line in commands.items()}
        return {name: median_ms(call) for name, call in calls.items()}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    columns = []
    for size in _SIZES.values():
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(time_tasks(Path(scratch), *size))
    print(f"{'ms':20}" + "".join(f"{name:>10}" for name in _SIZES))
    for task in sorted(columns[0]):
        print(f"{task:20}" + "".join(f"{column[task]:10.0f}" for column in columns))


if __name__ == "__main__":
    main()
