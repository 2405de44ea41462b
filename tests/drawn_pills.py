"""Fixtures: photos of drawn pills, and a gallery of them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pgp import Gallery
from pgp.composing.cutouts import Cutout
from pgp.composing.inventions import engraved, stamp, to_bytes
from pgp.composing.outlines import bounds, oval, stadium
from pgp.composing.solids import Solid, View, cast_shadows, paint, pose
from pgp.photos import write_photo

# The colours of each half, the width against a length of 192, and the imprint.
DRUGS = {
    "Amoxicillin 500": ((0.75, 0.1, 0.1), (0.95, 0.8, 0.2), 70, "AX"),
    "Hoạt huyết": ((0.15, 0.55, 0.25), (0.15, 0.55, 0.25), 192, "H7"),
    "Vitamin B1/B6 250mg": ((0.95, 0.55, 0.2), (0.95, 0.55, 0.2), 110, "250"),
    "stranger": ((0.2, 0.35, 0.85), (0.2, 0.35, 0.85), 120, "V"),
}


def photograph(names, seed=0, size=(900, 700), length=170, scales=(1, 1, 1, 1)):
    """Drawn pills in a row, the first of them in the middle. Returns the pixels and the boxes."""
    rng, (width, height) = np.random.default_rng(seed), size
    canvas = np.full((height, width, 3), rng.uniform(0.55, 0.8), np.float32)
    view, things = View(0.15, np.array([0, -1], np.float32), np.array([0.3, 0.3, 0.9], np.float32), 0.4, 0.1, 0.4), []
    for place, name in enumerate(names):
        left, right, rows, imprint = DRUGS[name]
        face, marks = np.tile(np.float32(left), (rows, 192, 1)), np.zeros((rows, 192), np.uint8)
        face[:, 96:] = right
        stamp(marks, imprint, 0.3 * rows)
        cutout = Cutout(to_bytes(engraved(face, marks, 0.3)), (stadium if rows < 80 else oval)(192, rows))
        posed = pose(Solid.of(cutout, length * scales[place], np.random.default_rng(rows)), view, rng.uniform(0, 6.3))
        things.append((posed, np.array([width / 2 + 1.3 * length * (0, 1, -1, 2)[place], height / 2])))
    if things:
        cast_shadows(canvas, things, view, rng)
    for posed, at in things:
        paint(canvas, posed, at, view)
    pixels = to_bytes(canvas + 0.008 * rng.standard_normal((height, width, 1), np.float32))
    return pixels, np.array([bounds(posed.silhouette + at) for posed, at in things])


@pytest.fixture(scope="session")
def scene():
    return photograph


@pytest.fixture
def shoot():
    def save(path, *names, **options):
        write_photo(Path(path), photograph(names, **options)[0])
        return path

    return save


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gallery")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for name in list(DRUGS)[:3]:
            outcome = Gallery(folder).enrol(name, [photograph([name], seed)[0] for seed in (1, 2)])
            assert (len(outcome.stored), outcome.failed, outcome.warnings) == (2, [], [])
    return folder


@pytest.fixture
def gallery(enrolled):
    """`pills`, with every drug but the stranger."""
    return Gallery(shutil.copytree(enrolled, "pills"))
