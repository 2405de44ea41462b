"""`pgpnet demo`: a first result, with no data and no network."""

import logging
from pathlib import Path

import numpy as np

from pgp.files import new_run_folder
from pgp.inference.detector import Detector
from pgp.photos import write_photo

from .options import DemoOptions
from .plan import Plan
from .scene import compose_scene
from .stock import Stock

log = logging.getLogger(__name__)

_SIZE = 1280, 800
_PLAN = Plan(pills=16, length=105, touching=0.5, piled=0)


def run(options: DemoOptions) -> Path:
    scene = compose_scene(Stock(), np.random.default_rng(options.seed), *_SIZE, _PLAN)
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    write_photo(folder / "scene.jpg", scene.pixels)
    result = Detector()(folder / "scene.jpg")
    picture = result.save(folder / "found.jpg")
    log.info(f"Drew a scene with {len(scene.boxes)} pills, and found {len(result.pills)}. The picture is {picture}")
    log.info("For your own photos: pgpnet detect --source photos/")
    return picture
