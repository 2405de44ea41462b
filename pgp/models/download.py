"""What training starts from: YOLOv5's COCO checkpoints, and timm's ImageNet weights."""

import logging
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from shutil import copyfileobj
from typing import Any

from pgp.errors import UserError
from pgp.files import atomic, cache_folder

log = logging.getLogger(__name__)

RELEASE = "https://github.com/ultralytics/yolov5/releases/download/v7.0"
_BY_WIDTH = {0.25: "yolov5n.pt", 0.5: "yolov5s.pt", 0.75: "yolov5m.pt", 1.0: "yolov5l.pt", 1.25: "yolov5x.pt"}
COCO_CHECKPOINTS = frozenset(_BY_WIDTH.values())


def coco_checkpoint_for(spec: dict[str, Any]) -> str | None:
    """The one whose tensors fit this model."""
    return _BY_WIDTH.get(spec.get("width_multiple", 1))


def fetch_coco_checkpoint(name: str) -> Path | None:
    """The file in the working folder or the cache, downloaded if it is in neither. None, said loudly, on failure."""
    cached = cache_folder() / name
    for path in (Path(name), cached):
        if path.is_file():
            return path
    log.info(f"Downloading {RELEASE}/{name} (by Ultralytics, GPL-3.0) to {cached}")
    try:
        with atomic(cached) as temporary:
            with urllib.request.urlopen(f"{RELEASE}/{name}", timeout=15) as response, temporary.open("wb") as file:
                copyfileobj(response, file)
            if not zipfile.is_zipfile(temporary):  # a cut connection, or a proxy's login page
                raise OSError("what came was not a checkpoint")
    except (OSError, HTTPException) as error:
        rule = "!" * 100
        log.warning(
            f"{name} could not be downloaded: {error}\n{rule}\n"
            "TRAINING FROM SCRATCH, which needs many more epochs for the same accuracy.\n"
            f"To start from COCO, put {name} in the working folder, or give its path to --weights.\n{rule}"
        )
        return None
    return cached


@contextmanager
def fetching_imagenet(name: str) -> Iterator[None]:
    """Announce timm's download, and explain its failure."""
    log.info(f"Starting from timm's ImageNet weights for {name}, downloaded from Hugging Face unless they are cached")
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"The weights of {name} could not be had: {error} To start from scratch: --weights ''"
        ) from None
