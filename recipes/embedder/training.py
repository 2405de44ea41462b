"""Train the shipped embedder, in the loop that trains every model."""

from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pgp.datasets.epillid import EPillID
from pgp.devices import half_precision
from pgp.embedding.batches import read_images
from pgp.embedding.network import EmbedderCheckpoint, load_embedder_checkpoint
from pgp.embedding.options import TrainEmbedderOptions
from pgp.embedding.training import METRICS, adamw, starting_network, validation_row
from pgp.identification.crops import square
from pgp.models.card import EmbedderCard
from pgp.models.torch_runner import place
from pgp.training.launch import Launch
from pgp.training.loop import Row, Trainer

from .batches import LookAlikeBatches
from .objective import MarkAndLook, architecture
from .stock import PHOTO_SIDE, Stock, pill_boxes
from .validation import Seen, rank

_LOSSES = "mark pair strokes pair_strokes look flaws face imprint".split()
_COLUMNS = ["epoch", *(f"train/{name}_loss" for name in _LOSSES), *METRICS, "x/lr0"]
_CPU_USES = 4


def train(options: TrainEmbedderOptions, steps: int, data: EPillID, stock: Stock) -> Path:
    """`steps` make an epoch. Returns the last checkpoint."""
    launch = Launch.of(options, load_embedder_checkpoint)
    options, team, device = launch.options, launch.team, launch.device
    shape, side = architecture(options.backbone), options.imgsz
    model = launch.resumed.model() if launch.resumed else starting_network(shape, options.weights, options.seed)
    objective = place(MarkAndLook(model, half_precision(device, training=True), stock.is_photographed), device)
    queries, query_pixels = data.folds[options.fold], read_images(data.folds[options.fold], PHOTO_SIDE)
    query_crops = crops(query_pixels, pill_boxes(query_pixels), side)
    reference_crops = crops(stock.photos[: len(data.references)], stock.boxes, side)

    @lru_cache(maxsize=1)
    def references_after(updates: int) -> Seen:  # a validation and the next epoch need the same
        return Seen.by(trainer.average.model, reference_crops, shifts=slice(1))

    def reference_marks() -> Tensor:
        return references_after(trainer.average.updates).marks

    def validate(averaged: MarkAndLook) -> Row:
        return validation_row(rank(queries, Seen.by(averaged, query_crops), references_after(trainer.average.updates)))

    with team.joined(device):
        on_device, uses = Stock(*(tensor.to(device) for tensor in stock)), _CPU_USES if device.type == "cpu" else 1
        batches = LookAlikeBatches(on_device, reference_marks, side, options.batch_size // team.size, steps, uses)
        hyp = replace(adamw(options.lr0, options.batch_size), ema_ramp=steps * options.epochs / 5)
        trainer = Trainer(objective, batches, hyp, options, team, fp16=objective.dtype == torch.float16)
        blank = EmbedderCheckpoint(EmbedderCard(options.imgsz), asdict(shape), {})
        folder = launch.folder(trainer, blank, _COLUMNS, len(stock.photos))
        if team.leads:
            folder.begin()
        trainer.fit(validate, folder.save_epoch)
    return folder.last


def crops(pictures: Tensor, boxes: Tensor, side: int) -> Tensor:
    return torch.from_numpy(
        np.stack([square(*pair, side) for pair in zip(pictures.numpy(), boxes.numpy(), strict=False)])
    )
