"""From the trained network to the file that ships."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from pgp.datasets.epillid import EPillID, PillImage, both_sides
from pgp.embedding.batches import read_images
from pgp.embedding.export import to_onnx, with_card
from pgp.embedding.network import load_embedder_checkpoint
from pgp.files import write_bytes
from pgp.identification.description import Description
from pgp.identification.embedder import OUTPUTS, Embedder

from . import calibration
from .export import Describer
from .stock import PHOTO_SIDE, Stock, pill_boxes
from .training import crops
from .views import VIEWS, draw_views

_BATCH, _BATCHES = 96, 42
_TURNS = 2


def finish(trained: Path, data: EPillID, fold: int, stock: Stock, path: Path) -> None:
    checkpoint, photos = load_embedder_checkpoint(trained), data.folds[fold]
    side, pixels = checkpoint.card.imgsz, read_images(photos, PHOTO_SIDE)
    references = crops(stock.photos[: len(data.references)], stock.boxes, side).numpy()
    real = crops(pixels, pill_boxes(pixels), side).numpy()
    drawn, drugs = invented_crops(stock, side)

    exported = to_onnx(Describer(checkpoint.model()), side, OUTPUTS)
    write_bytes(path, with_card(exported, checkpoint.card))
    embedder = Embedder(path)
    of_drawn, of_real, of_references = (embedder(list(pictures), _TURNS) for pictures in (drawn, real, references))
    weights = calibrate(of_drawn, of_real, of_references, drugs, photos)
    write_bytes(path, with_card(exported, replace(checkpoint.card, calibration=weights, architecture=checkpoint.spec)))


def invented_crops(stock: Stock, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of new drugs, and the drug of each."""
    torch.manual_seed(0)
    drawn = (draw_views(stock, torch.arange(_BATCH // 2 // VIEWS), side) for _ in range(_BATCHES))
    halves = [(views.images[_BATCH // 2 :], views.is_absent[_BATCH // 2 :]) for views in drawn]
    images, is_absent = map(torch.cat, zip(*halves, strict=True))
    pixels = (255 * images[~is_absent]).round().byte().permute(0, 2, 3, 1)
    return pixels.contiguous().numpy(), np.flatnonzero(~is_absent) // VIEWS


def calibrate(
    drawn: Description, real: Description, references: Description, drugs: np.ndarray, photos: list[PillImage]
) -> dict[str, float]:
    rng, types = np.random.default_rng(0), np.array([photo.pill_type for photo in photos])
    singles = [
        calibration.in_small_galleries(drawn, drugs, rng),
        calibration.in_small_galleries(real, types, rng),
        calibration.among_references(real, types, references, np.arange(len(photos))[:, None]),
    ]
    return calibration.fit(singles, calibration.among_references(real, types, references, np.array(both_sides(photos))))
