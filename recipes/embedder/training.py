"""Train the shipped embedder, in the loop that trains every model."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pgp.datasets.epillid import EPillID
from pgp.devices import half_precision
from pgp.embedding.batches import read_images
from pgp.embedding.network import EmbedderCheckpoint, load_embedder_checkpoint
from pgp.embedding.options import TrainEmbedderOptions
from pgp.embedding.scoring import embed_all
from pgp.embedding.training import METRICS, adamw, starting_network, validation_row
from pgp.evaluation.retrieval import by_protocol
from pgp.identification.crops import square
from pgp.models.card import EmbedderCard
from pgp.models.torch_runner import place
from pgp.training.launch import Launch
from pgp.training.loop import Row, Trainer

from .batches import RenderedBatches
from .objective import ARCHITECTURE, Heads, MarkAndLook
from .stock import PHOTO_SIDE, Stock, pill_boxes

_COLUMNS = ["epoch", *(f"train/{name}_loss" for name in ("mark", "reference", "look", "flaws")), *METRICS, "x/lr0"]


def train(options: TrainEmbedderOptions, steps: int, data: EPillID, stock: Stock) -> Path:
    """`steps` make an epoch. Returns the last checkpoint."""
    launch = Launch.of(options, load_embedder_checkpoint)
    options, team, device = launch.options, launch.team, launch.device
    model = launch.resumed.model() if launch.resumed else starting_network(ARCHITECTURE, options.weights, options.seed)
    on_device = Stock(*(tensor.to(device) for tensor in stock))
    objective = place(MarkAndLook(model, half_precision(device, training=True), stock.is_photographed), device)
    batches = RenderedBatches(on_device, objective.references, options.imgsz, options.batch_size // team.size, steps)

    queries, query_pixels = data.folds[options.fold], read_images(data.folds[options.fold], PHOTO_SIDE)
    reference_crops = crops(stock.photos[: len(data.references)], stock.boxes, options.imgsz)
    query_crops = crops(query_pixels, pill_boxes(query_pixels), options.imgsz)

    if options.weights and not launch.resumed:  # a checkpoint holds only the network
        objective.references.data.copy_(0.5 * Heads.of(embed_all(objective.eval(), reference_crops)).mark)

    def validate(averaged: MarkAndLook) -> Row:
        asked, known = (Heads.of(embed_all(averaged, pixels)).mark for pixels in (query_crops, reference_crops))
        scores = (asked @ known.T).view(len(asked), -1, 2).amax(2).cpu().numpy()
        return validation_row(next(iter(by_protocol(data, queries, scores).values())))

    with team.joined(device):
        hyp = adamw(options.lr0, options.batch_size)
        trainer = Trainer(objective, batches, hyp, options, team, fp16=objective.dtype == torch.float16)
        if device.type == "cuda":
            model.compile(dynamic=False)
        blank = EmbedderCheckpoint(EmbedderCard(options.imgsz), asdict(ARCHITECTURE), {})
        folder = launch.folder(trainer, blank, _COLUMNS, len(stock.photos))
        if team.leads:
            folder.begin()
        trainer.fit(validate, folder.save_epoch)
    return folder.last


def crops(pictures: Tensor, boxes: Tensor, side: int) -> Tensor:
    return torch.from_numpy(
        np.stack([square(*pair, side) for pair in zip(pictures.numpy(), boxes.numpy(), strict=False)])
    )
