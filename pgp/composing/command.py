"""Compose a data set, and write it as `train.py` reads it."""

import logging
import math
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import yaml
from tqdm import tqdm

from pgp import machine
from pgp.errors import UserError
from pgp.files import new_run_folder, write_text
from pgp.inference.outputs import protect_sources, yolo_text
from pgp.photos import write_photo

from .options import ComposeOptions
from .scene import compose_scene
from .sheet import contact_sheet
from .sources import gather
from .stock import Stock

log = logging.getLogger(__name__)

_SPLITS = ("train", "val")
_shared: tuple[Stock, ComposeOptions, Path]  # set once in each worker, since the stock is large


def run(options: ComposeOptions) -> Path:
    stock, names, photos = gather(options.source, options.surfaces or [], options.single_cls)
    folder = new_run_folder(options.project, options.name, options.exist_ok)
    protect_sources(photos, folder)
    if (folder / "images").exists():
        raise UserError(f"{folder} already holds a data set, which must not mix with a new one. Use another --name.")
    if not options.single_cls:
        write_photo(folder / "cutouts.jpg", contact_sheet(stock.cutouts, names))
        log.info(f"Check that each pill in {folder / 'cutouts.jpg'} is whole, and the drug that its row says")
    counts = options.scenes, math.ceil(options.scenes / 20)
    jobs = [(split, number) for split, count in enumerate(counts) for number in range(count)]
    cv2.setNumThreads(0)  # its thread pool does not survive a fork
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)  # forks share the stock
    pool = ProcessPoolExecutor(machine.cores(), context, _start_worker, (stock, options, folder))
    try:
        pills = sum(tqdm(pool.map(_write_scene, jobs, chunksize=8), "Composing", len(jobs), leave=False, disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    # Written last, so that a set that was cut short cannot be trained on.
    settings = {split: f"images/{split}" for split in _SPLITS} | {"names": dict(enumerate(names))}
    write_text(folder / "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False))
    log.info(f"{len(jobs):,} scenes with {pills:,} pills. Train on them with: pgpnet train --data {folder}")
    return folder


def _start_worker(stock: Stock, options: ComposeOptions, folder: Path) -> None:
    global _shared
    _shared = stock, options, folder
    machine.keep_freed_memory()


def _write_scene(job: tuple[int, int]) -> int:
    stock, options, folder = _shared
    split, number = job
    side = options.imgsz
    pixels, boxes, classes = compose_scene(stock, np.random.default_rng([options.seed, split, number]), side, side)
    name = f"{_SPLITS[split]}/{number:06}"
    write_photo(folder / f"images/{name}.jpg", pixels, quality=92)
    write_text(folder / f"labels/{name}.txt", yolo_text(boxes, classes, None, side, side))
    return len(boxes)
