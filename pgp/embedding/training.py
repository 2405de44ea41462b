"""`pgpnet train-embedder`."""

import logging
from dataclasses import asdict, replace
from pathlib import Path

import torch

from pgp.datasets.epillid import read_epillid
from pgp.devices import half_precision
from pgp.errors import UserError
from pgp.evaluation.retrieval import Retrieval, by_protocol
from pgp.models.card import EmbedderCard
from pgp.models.download import fetching_imagenet
from pgp.models.torch_runner import place
from pgp.training.launch import Launch
from pgp.training.loop import Row, Trainer
from pgp.training.run_folder import RunFolder
from yolov5.hyperparameters import Optimisation

from .batches import TypeBatches, read_images
from .export import from_onnx
from .network import Architecture, EmbedderCheckpoint, EmbeddingNetwork, load_embedder_checkpoint
from .objective import EmbeddingObjective, MultiHeadMetricLearning, PlainClassification
from .options import TrainEmbedderOptions
from .scoring import type_scores

log = logging.getLogger(__name__)

METRICS = [f"metrics/{name}" for name in Retrieval._fields]
_COLUMNS = ["epoch", *(f"train/{n}_loss" for n in ("softmax", "arcface", "triplet", "contrastive")), *METRICS, "x/lr0"]


def run(options: TrainEmbedderOptions) -> RunFolder:
    launch = Launch.of(options, load_embedder_checkpoint)
    team, device = launch.team, launch.device
    options = replace(launch.options, data=str(Path(launch.options.data).expanduser().resolve()))
    if options.batch_size < 2 * team.size:
        raise UserError(f"--batch-size must be at least {2 * team.size}: two images for each process.")
    data = read_epillid(options.data)
    shape = Architecture(
        options.backbone, options.pooling, classes=len(data.references), classifies=options.loss == "plain"
    )
    if launch.resumed and launch.resumed.spec != asdict(shape):
        raise UserError(f"The pill types in {options.data} are not those that the run began with. Start a new run.")
    model = launch.resumed.model() if launch.resumed else starting_network(shape, options.weights, options.seed)
    try:
        model.fit_to(options.imgsz)
    except (AssertionError, RuntimeError) as error:
        raise UserError(f"{options.backbone} cannot take --imgsz {options.imgsz}: {error}") from None
    dtype = None if options.noamp else half_precision(device, training=True)
    objective = place((PlainClassification if shape.classifies else MultiHeadMetricLearning)(model, dtype), device)

    images, queries = data.references + data.training_photos(options.fold), data.folds[options.fold]
    pixels, query_pixels = read_images(images, options.imgsz), read_images(queries, options.imgsz)

    def validate(averaged: EmbeddingObjective) -> Row:
        scores = type_scores(averaged, query_pixels, pixels[: len(data.references)])
        both_sides_among_all, *_ = by_protocol(data, queries, scores).values()
        return validation_row(both_sides_among_all)

    with team.joined(device):
        batches = TypeBatches(images, pixels, options.batch_size, options.seed, team, device)
        hyp = adamw(options.lr0, options.batch_size)
        trainer = Trainer(objective, batches, hyp, options, team, fp16=dtype == torch.float16)
        blank = EmbedderCheckpoint(EmbedderCard(options.imgsz), asdict(shape), {})
        folder = launch.folder(trainer, blank, _COLUMNS, len(images))
        if team.leads and folder.begin():
            log.info(f"Training in {folder.path} on {device}: {len(images):,} images of {len(data.types):,} pill types")
        trainer.fit(validate, folder.save_epoch)
    if team.leads:
        folder.end()
        log.info(
            f"Results are in {folder.path}. For the holdout's: pgpnet val-embedder --weights {folder.best} --data ..."
        )
    return folder


def starting_network(shape: Architecture, weights: str | None, seed: int) -> EmbeddingNetwork:
    torch.manual_seed(seed)
    try:
        if weights is None:
            with fetching_imagenet(shape.backbone):
                return EmbeddingNetwork(shape, pretrained=True)
        model = EmbeddingNetwork(shape)
    except (ValueError, RuntimeError) as error:
        raise UserError(f"--backbone: {str(error).rstrip('.')}. Give a name such as resnet18.a1_in1k.") from None
    if weights:
        path = Path(weights).expanduser()
        load = from_onnx if path.suffix == ".onnx" and path.is_file() else load_embedder_checkpoint
        own, given = model.state_dict(), load(path).weights
        fitting = {name: tensor for name, tensor in given.items() if name in own and own[name].shape == tensor.shape}
        model.load_state_dict(fitting, strict=False)
        say = log.info if len(fitting) > len(own) / 2 else log.warning
        say(f"Started from {weights}: {len(fitting)} of {len(own)} tensors fit")
    return model


def adamw(rate: float, batch_size: int) -> Optimisation:
    return Optimisation(
        optimizer="AdamW",
        nominal_batch=batch_size,
        lr0=rate,
        lrf=0.01,
        momentum=0.9,
        weight_decay=0.05 * 64 / batch_size,  # the optimiser scales it back
        warmup_epochs=0,
        warmup_steps=100,
        warmup_momentum=0,
        warmup_bias_lr=0,
        ema_ramp=2000,
    )


def validation_row(scores: Retrieval) -> Row:
    log.info(f"  val  top-1 {scores.top1:.3f}  MAP {scores.map:.3f}  GAP {scores.gap:.3f}  GAP@1 {scores.gap1:.3f}")
    return dict(zip(METRICS, scores, strict=True)) | {"fitness": scores.gap}
